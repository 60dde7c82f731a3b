// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ad/list_checks.hpp"

#include "ad/node_at.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/bounds_check.hpp"
#include "indexing/offsets.hpp"

#include <sstream>

namespace sporos::detail::ad {
namespace {

/// The entries of an array of integers, which may be absent.
struct Integers {
  Scalars entries;
  Index row_stride;
  Index column_stride;
  Index mask;

  explicit Integers(Array const& array, Index bits = -1)
      : entries(array), row_stride(array.stride[0]), column_stride(array.stride[1]), mask(bits) {}

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index row, Index column = 0) const {
    return entries.integer((row * row_stride) + (column * column_stride)) & mask;
  }
};

/// The term at each place, or -1 if it is beyond the limit.
struct TermAt {
  Integers numbers;
  AxisRule rule;
  bool is_listed;

  explicit TermAt(TermList const& terms)
      : numbers(terms.numbers), rule(terms.limit, terms.origin), is_listed(terms.numbers) {}

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index place) const {
    return is_listed ? rule(numbers(place)) : place;
  }
};

Index term_at(Context const& context, TermList const& terms, Index place) {
  return terms.numbers ? offset_at(context, terms.numbers, place) - terms.origin : place;
}

[[noreturn]] void fail_listed(Context const& context, Array const& source, Lists const& lists,
                              Index row, Index column = -1) {
  std::ostringstream place;
  place << " at position ";
  if (column < 0) {
    place << row;
  } else {
    place << '(' << row << ", " << column << ')';
  }
  place << " of " << lists.indices.name;
  Array const indices = column < 0 ? lists.indices : lists.indices.slice(1, column, 1);
  fail_outside(context.function(), offset_at(context, indices, row) & lists.mask, indices.type,
               place.str(), source, 0, lists.origin);
}

void check_padded(Context const& context, TermList const& terms, Array const& source,
                  Lists const& lists, AxisRule const& rule) {
  TermAt const number(terms);
  Integers const counts(lists.counts);
  Integers const indices(lists.indices, lists.mask);
  bool const is_full = !lists.counts;
  Index const width = lists.indices.shape.extent[1];
  // Column `width` stands for a bad count.
  Index const bad = reduce<Kokkos::Min>(
      context, "check_lists", terms.count, KOKKOS_LAMBDA(Index place, Index & first) {
        Index const k = number(place);
        Index const count = is_full ? width : counts(k);
        Index column = count < 0 || count > width ? width : -1;
        for (Index j = 0; column < 0 && j < count; ++j) {
          if (rule.bounds == Bounds::check && !rule.is_inside(indices(k, j))) column = j;
        }
        if (column >= 0) first = Kokkos::min(first, (place * (width + 1)) + column);
      });
  if (bad / (width + 1) >= terms.count) return;
  Index const term = term_at(context, terms, bad / (width + 1));
  if (bad % (width + 1) < width) fail_listed(context, source, lists, term, bad % (width + 1));
  fail<IndexError>(context.function(), "count ", offset_at(context, lists.counts, term),
                   " at position ", term, " of ", lists.counts.name, " does not fit the ", width,
                   " columns of ", lists.indices.name);
}

/// The lists of the first terms lie one after another.
void check_consecutive(Context const& context, Index terms, Array const& source, Lists const& lists,
                       AxisRule const& rule) {
  check_offsets(context, lists.offsets.slice(0, 0, terms + 1),
                lists.indices ? lists.indices : source, 0);
  if (!lists.indices || rule.bounds != Bounds::check) return;
  Integers const indices(lists.indices, lists.mask);
  Index const begin = offset_at(context, lists.offsets, 0);
  Index const end = offset_at(context, lists.offsets, terms);
  Index const bad = reduce<Kokkos::Min>(
      context, "check_lists", end - begin, KOKKOS_LAMBDA(Index i, Index & first) {
        if (!rule.is_inside(indices(begin + i))) first = Kokkos::min(first, begin + i);
      });
  if (bad < end) fail_listed(context, source, lists, bad);
}

/// All offsets up to the last listed term's must ascend, so that no two lists overlap.
void check_scattered(Context const& context, TermList const& terms, Array const& source,
                     Lists const& lists, AxisRule const& rule) {
  TermAt const number(terms);
  Index const last = reduce<Kokkos::Max>(
      context, "check_lists", terms.count,
      KOKKOS_LAMBDA(Index place, Index & most) { most = Kokkos::max(most, number(place)); });
  check_offsets(context, lists.offsets.slice(0, 0, last + 2),
                lists.indices ? lists.indices : source, 0);
  if (!lists.indices || rule.bounds != Bounds::check) return;
  Integers const offsets(lists.offsets);
  Integers const indices(lists.indices, lists.mask);
  Index const bad = reduce<Kokkos::Min>(
      context, "check_lists", terms.count, KOKKOS_LAMBDA(Index place, Index & first) {
        Index const k = number(place);
        for (Index edge = offsets(k), end = offsets(k + 1); edge < end; ++edge) {
          if (!rule.is_inside(indices(edge))) first = Kokkos::min(first, edge);
        }
      });
  if (bad < lists.indices.shape.extent[0]) fail_listed(context, source, lists, bad);
}

} // namespace

void check_terms(Context const& context, TermList const& terms) {
  TermAt const number(terms);
  Index const bad = reduce<Kokkos::Min>(
      context, "check_terms", terms.count, KOKKOS_LAMBDA(Index place, Index & first) {
        if (number(place) < 0) first = Kokkos::min(first, place);
      });
  if (bad >= terms.count) return;
  std::ostringstream reason;
  if (terms.shortest.view != nullptr)
    reason << terms.shortest << " serves " << terms.limit << " terms; ";
  fail<IndexError>(context.function(), "entry ", offset_at(context, terms.numbers, bad),
                   " at position ", bad, " of ", terms.numbers.name, " is no term (", reason.str(),
                   "numbers start at ", terms.origin, ")");
}

void check_distinct(Context& context, TermList const& terms) {
  Context::Scope const scope(context);
  TermAt const number(terms);
  auto* const earliest = context.take<Index>(terms.limit);
  fill(context, {earliest, Type::int64, {1, {terms.limit}}, {1}, {}}, terms.count);
  for_each(
      context, "mark_terms", terms.count,
      KOKKOS_LAMBDA(Index place) { DeviceAtomics::min(earliest + number(place), place); });
  Index const bad = reduce<Kokkos::Min>(
      context, "check_terms", terms.count, KOKKOS_LAMBDA(Index place, Index & first) {
        if (earliest[number(place)] < place) first = Kokkos::min(first, place);
      });
  if (bad >= terms.count) return;
  fail<IndexError>(context.function(), "entry ", offset_at(context, terms.numbers, bad),
                   " at position ", bad, " of ", terms.numbers.name,
                   " is a repeat, but a term that replaces its own input can run only once");
}

void check_lists(Context const& context, TermList const& terms, Array const& source,
                 Lists const& lists, AxisRule const& rule) {
  if (!lists.offsets) return check_padded(context, terms, source, lists, rule);
  if (terms.numbers) return check_scattered(context, terms, source, lists, rule);
  check_consecutive(context, terms.count, source, lists, rule);
}

void copy_listed_rows(Context const& context, TermList const& terms, IndexReader const& table,
                      int corners, Index* rows) {
  TermAt const number(terms);
  NodeAt const node_at(table);
  for_each(
      context, "list_corners", terms.count,
      KOKKOS_LAMBDA(Index place) {
        Index const k = number(place);
        for (int c = 0; c < corners; ++c) rows[(place * corners) + c] = k < 0 ? -1 : node_at(k, c);
      },
      corners);
}

} // namespace sporos::detail::ad

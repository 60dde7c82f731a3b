// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Finds the places of the terms' blocks, so that the kernel which adds them need not search.
//
// A plan keeps the places, with a fingerprint of the graph that they were found in. Each call takes
// the fingerprint anew, and searches only if it differs. So a matrix that is sorted in place, or
// another at the same address, gets its own places, and the host need not know.

#include "sparse/locate.hpp"

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/detail/divisor.hpp>
#include <sporos/core/detail/launcher.hpp>

#include "ad/node_at.hpp"
#include "ad/tuning.hpp"
#include "core/checksum.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/plan_data.hpp"
#include "sparse/search.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

namespace sporos::detail::sparse {
namespace {

void list_corners(ad::SumDriver const& sum, Search const& search, NumberedSide const& side,
                  std::uint32_t* firsts) {
  for (NumberedField const& field : side.fields()) {
    bool const is_place = field.is_own && !sum.runs_over_list();
    ad::NodeAt const node_at(field.is_own && !is_place ? sum.term_reader() : field.table);
    Divisor const corners(field.corners);
    Before const before = field.before;
    int const block = field.block;
    int const all = side.corners();
    for_each_if_needed(
        sum.context(), "corners", search, sum.terms() * field.corners, KOKKOS_LAMBDA(Index i) {
          Index const term = corners.quotient(i);
          auto const corner = static_cast<int>(i - (term * corners.value()));
          Index const node = is_place ? term : node_at(term, corner);
          firsts[(term * all) + before.corners + corner] =
              node < 0 ? Places::skipped
                       : static_cast<std::uint32_t>(before.lines + (node * block));
        });
  }
}

/// The matrix's row or column for one of a term's.
Index line_of(Context const& context, NumberedSide const& side, std::uint32_t const* firsts,
              Index term, int leaf) {
  NumberedField const& field =
      *std::find_if(side.fields().rbegin(), side.fields().rend(),
                    [&](NumberedField const& each) { return each.before.leaves <= leaf; });
  leaf -= field.before.leaves;
  std::uint32_t first = 0;
  context.download(&first,
                   firsts + (term * side.corners()) + field.before.corners + (leaf / field.block),
                   sizeof(first));
  return Index{first} + (leaf % field.block);
}

void require_all_found(Context const& context, Findings const* findings, MatrixArrays const& matrix,
                       Places const& places, NumberedSide const& rows,
                       NumberedSide const& columns) {
  Findings found{};
  context.download(&found, findings, sizeof(found));
  if (found.missing == nothing_missing) return;
  Index const line = found.missing / columns.leaves();
  Index const term = line / rows.leaves();
  fail<IndexError>(
      context.function(), "term ", term, " needs entry (",
      line_of(context, rows, places.rows, term, static_cast<int>(line % rows.leaves())), ", ",
      line_of(context, columns, places.columns, term,
              static_cast<int>(found.missing % columns.leaves())),
      "), which the matrix with the columns ", matrix.columns.name, " lacks");
}

/// What tells places apart, besides the graph's numbers. Empty unless plans stand for all indices.
std::vector<std::uint64_t> key_for(MatrixArrays const& matrix, NumberedSide const& rows,
                                   NumberedSide const& columns, Index terms) {
  std::vector<std::uint64_t> key{reinterpret_cast<std::uintptr_t>(matrix.columns.data),
                                 rows.fields().size(), static_cast<std::uint64_t>(terms)};
  for (NumberedSide const* side : {&rows, &columns}) {
    for (Field const& field : side->fields()) {
      if (!field.is_own && field.plan == nullptr) return {};
      key.insert(key.end(),
                 {field.is_own ? 0 : field.plan->number, static_cast<std::uint64_t>(field.nodes),
                  static_cast<std::uint64_t>(field.block)});
    }
  }
  return key;
}

PlanData const* first_plan(NumberedSide const& rows, NumberedSide const& columns) {
  for (NumberedSide const* side : {&columns, &rows}) {
    for (Field const& field : side->fields()) {
      if (field.plan != nullptr) return field.plan;
    }
  }
  return nullptr;
}

/// The memory that `plan` has for `key`. New memory starts with `Findings` that match no graph.
std::shared_ptr<void> kept_by(Context const& context, PlanData const& plan,
                              std::vector<std::uint64_t> const& key, Index bytes) {
  std::scoped_lock const lock(plan.mutex);
  auto const found = std::ranges::find(plan.places, key, &PlacesInMatrix::key);
  if (found != plan.places.end()) {
    plan.places.splice(plan.places.begin(), plan.places, found);
  } else {
    if (plan.places.size() == ad::tuning::most_kept_places) plan.places.pop_back();
    Buffer const storage =
        plan.allocator(context, "sporos::Plan::places", static_cast<std::size_t>(bytes));
    Findings const none{};
    context.upload(storage.memory.get(), &none, sizeof(none));
    plan.places.push_front({key, storage});
  }
  return plan.places.front().storage.memory;
}

bool are_same(NumberedSide const& a, NumberedSide const& b) {
  return std::ranges::equal(a.fields(), b.fields(), [](Field const& x, Field const& y) {
    auto const facts = [](Field const& f) {
      return std::tie(f.nodes, f.corners, f.block, f.is_own, f.table.data, f.table.type,
                      f.table.stride, f.table.column_stride, f.table.rule.origin);
    };
    return facts(x) == facts(y);
  });
}

/// `array` itself if it is packed, with entries from 32 bits to those of `widest`.
Array packed_integers(Context& context, Array const& array, Type widest) {
  bool const fits = size_of(array.type) >= 4 && size_of(array.type) <= size_of(widest);
  return fits && (array.stride[0] == 1 || array.shape.size() < 2)
             ? array
             : converted(context, widest, array);
}

void start(Context const& context, Search const& search, bool takes_all_rows) {
  for_each(
      context, "start_search", 1,
      KOKKOS_LAMBDA(Index) { *search.now = {1, nothing_missing, takes_all_rows ? 1 : 0}; });
}

/// Two words at a time where it can, which halves the hashing.
void add_words(Context const& context, std::uint64_t* sum, void const* data, Index words) {
  auto* const first = const_cast<std::uint32_t*>(static_cast<std::uint32_t const*>(data));
  Index const pairs = holds_packs<std::uint32_t, 2>(data) ? words / 2 : 0;
  for (Array const& part :
       {Array{first, Type::uint64, {1, {pairs}}, {1}, {}},
        Array{first + (2 * pairs), Type::uint32, {1, {words - (2 * pairs)}}, {1}, {}}}) {
    if (part.shape.size() > 0) add_checksum(context, sum, part, part.data);
  }
}

void keep_findings(Context const& context, Search const& search) {
  for_each(
      context, "keep_findings", 1, KOKKOS_LAMBDA(Index) {
        if (search.is_needed()) *search.kept = *search.now;
      });
}

} // namespace

void list_corners(ad::SumDriver const& sum, NumberedSide const& side, std::uint32_t* firsts) {
  list_corners(sum, {}, side, firsts);
}

Graph graph_of(Context& context, MatrixArrays const& matrix) {
  Array const offsets = packed_integers(context, matrix.offsets, Type::int64);
  return {{offsets.data, size_of(offsets.type) == 8},
          packed_integers(context, matrix.columns, Type::uint32).as<std::uint32_t const>()};
}

Places locate(ad::SumDriver const& sum, MatrixArrays const& matrix, Graph const& graph,
              NumberedSide const& rows, NumberedSide const& columns, std::shared_ptr<void>& kept) {
  Context& context = sum.context();
  Index const terms = sum.terms();
  if (terms == 0) return {};
  bool const is_square = are_same(rows, columns);
  Index const corners = terms * (rows.corners() + (is_square ? 0 : columns.corners()));
  Index const blocks = matrix.offsets ? terms * rows.corners() * columns.corners() : 0;
  Index const bytes = Index{sizeof(Findings)} + (4 * corners) + (2 * blocks);

  // Few terms, as on a boundary, are found sooner than the whole graph is read.
  Index const entries = matrix.columns.shape.extent[0];
  bool const are_few =
      terms * rows.leaves() * columns.leaves() < entries / ad::tuning::entries_per_search;
  PlanData const* const plan = first_plan(rows, columns);
  auto const key = key_for(matrix, rows, columns, terms);
  if (blocks > 0 && plan != nullptr && !key.empty() && !are_few && !sum.runs_over_list())
    kept = kept_by(context, *plan, key, bytes);

  auto* const findings = static_cast<Findings*>(kept ? kept.get() : context.take<std::byte>(bytes));
  auto* const firsts = reinterpret_cast<std::uint32_t*>(findings + 1);
  Places const places{firsts, firsts + (is_square ? 0 : terms * rows.corners()),
                      reinterpret_cast<std::uint16_t*>(firsts + corners)};
  Search const search = kept ? Search{context.take<Findings>(1), findings} : Search{findings};
  if (blocks > 0) start(context, search, are_few);
  if (kept) {
    std::uint64_t* const fingerprint = &search.now->fingerprint;
    add_words(context, fingerprint, graph.offsets.data,
              (matrix.row_count + 1) * (graph.offsets.are_wide ? 2 : 1));
    add_words(context, fingerprint, graph.columns, entries);
  }
  list_corners(sum, search, rows, places.rows);
  if (!is_square) list_corners(sum, search, columns, places.columns);
  if (blocks == 0) return places;

  if (!are_few) compare_rows(context, search, graph, rows);
  find_blocks(context, search, graph, places, rows, columns, terms);
  if (kept) keep_findings(context, search);
  if (sum.bounds() != Bounds::skip)
    require_all_found(context, findings, matrix, places, rows, columns);
  return places;
}

} // namespace sporos::detail::sparse

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Finds the places of the terms' blocks, so that the kernel which adds them need not search.
//
// A plan keeps the places, with a fingerprint of the graph that they were found in. Each call takes
// the fingerprint anew, and searches only if it differs. So a matrix that is sorted in place, or
// another at the same address, gets its own places, and the host need not know.

#include "sparse/locate.hpp"

#include <sporos/core/detail/atomics.hpp>
#include <sporos/core/detail/divisor.hpp>
#include <sporos/core/detail/launcher.hpp>

#include "ad/node_at.hpp"
#include "ad/tuning.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/plan_data.hpp"
#include "sparse/fingerprint.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <tuple>

namespace sporos::detail::sparse {
namespace {

constexpr Index nothing_missing = std::numeric_limits<Index>::max();

/// What a search has found out about a graph.
struct Findings {
  std::uint64_t fingerprint;
  Index missing;       ///< the first entry that it lacks, counted by term, row and column
  int has_unlike_rows; ///< among those of one node
};

/// The findings of this call, and those that came with the places, if a plan keeps them.
struct Search {
  Findings* now = nullptr;
  Findings* kept = nullptr;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_needed() const {
    return kept == nullptr || kept->fingerprint != now->fingerprint;
  }
};

/// Calls `f(i)` for each i below `count`, if `search` is needed. Otherwise it costs only a launch.
template <class F>
void for_each_if_needed(Context const& context, char const* step, Search const& search, Index count,
                        F const& f) {
  if (!context.limits().is_gpu) {
    if (search.is_needed()) for_each(context, step, count, f, 8);
    return;
  }
  Index const threads =
      std::min(count, ad::tuning::searching_threads * context.limits().multiprocessors);
  for_each_on_gpu(
      context, step, threads, KOKKOS_LAMBDA(Index first) {
        if (!search.is_needed()) return;
        for (Index i = first; i < count; i += threads) f(i);
      });
}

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

/// If the rows of each node have the same columns, the first can stand for them in a search.
void compare_rows(Context const& context, Search const& search, Graph const& graph,
                  NumberedField const& field) {
  int const shift = context.limits().is_gpu ? 3 : 0; // a few lanes share a node
  Index const first_row = field.before.lines;
  int const block = field.block;
  for_each_if_needed(
      context, "compare_rows", search, block > 1 ? field.nodes << shift : 0,
      KOKKOS_LAMBDA(Index i) {
        Index const row = first_row + ((i >> shift) * block);
        Index const begin = graph.offsets[row];
        Index const length = graph.offsets[row + 1] - begin;
        bool differ = false;
        for (int c = 2; c <= block; ++c) differ |= graph.offsets[row + c] != begin + (c * length);
        for (Index at = begin + (i & ((1 << shift) - 1)); !differ && at < begin + length;
             at += 1 << shift) {
          Index const column = graph.columns[at];
          for (int c = 1; c < block; ++c) differ |= graph.columns[at + (c * length)] != column;
        }
        if (differ) DeviceAtomics::max(&search.now->has_unlike_rows, 1);
      });
}

/// Finds the blocks of one field of rows with one of columns.
struct FindBlocks {
  Graph graph;
  Places places;
  Findings* findings;
  Divisor row_corners;
  Divisor column_corners;
  int height;
  int width;
  Before rows_before;
  Before columns_before;
  Before all_rows;
  Before all_columns;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    Index const rest = row_corners.quotient(i);
    Index const term = column_corners.quotient(rest);
    auto const a = static_cast<int>(i - (rest * row_corners.value()));
    auto const b = static_cast<int>(rest - (term * column_corners.value()));
    Index const own = (term * all_columns.corners) + columns_before.corners + b;
    std::uint32_t const row = places.rows[(term * all_rows.corners) + rows_before.corners + a];
    std::uint32_t const column = places.columns[own];
    std::uint16_t const place = row == Places::skipped || column == Places::skipped
                                    ? Places::absent
                                    : place_of(row, column);
    places.within[(own * all_rows.corners) + rows_before.corners + a] = place;
    if (place != Places::apart) return;
    for (int r = 0; r < height; ++r) {
      for (int c = 0; c < width; ++c) {
        if (graph.find(row + r, column + c) >= 0) continue;
        Index const line = (term * all_rows.leaves) + rows_before.leaves + (a * height) + r;
        DeviceAtomics::min(&findings->missing,
                           (line * all_columns.leaves) + columns_before.leaves + (b * width) + c);
      }
    }
  }

private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint16_t place_of(Index row, Index column) const {
    Index const first = graph.find(row, column);
    Index const place = first - graph.offsets[row];
    bool is_whole = first >= 0 && place < Places::apart;
    for (int r = 0; is_whole && r < (findings->has_unlike_rows != 0 ? height : 1); ++r) {
      Index const at = graph.offsets[row + r] + place;
      is_whole = at + width <= graph.offsets[row + r + 1];
      for (int c = r == 0 ? 1 : 0; is_whole && c < width; ++c)
        is_whole = graph.columns[at + c] == column + c;
    }
    return is_whole ? static_cast<std::uint16_t>(place) : Places::apart;
  }
};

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
    Buffer const storage = plan.allocator("sporos::Plan::places", static_cast<std::size_t>(bytes));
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

Numbers numbers_of(Context& context, Array const& array) {
  bool const is_readable =
      size_of(array.type) >= 4 && (array.stride[0] == 1 || array.shape.size() < 2);
  Array const packed = is_readable ? array : converted(context, Type::int64, array);
  return {packed.data, size_of(packed.type) == 8};
}

void start(Context const& context, Search const& search, bool takes_all_rows) {
  for_each(
      context, "start_search", 1,
      KOKKOS_LAMBDA(Index) { *search.now = {1, nothing_missing, takes_all_rows ? 1 : 0}; });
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
  return {numbers_of(context, matrix.offsets), numbers_of(context, matrix.columns)};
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
  if (kept) add_fingerprint(context, graph, matrix.row_count, entries, &search.now->fingerprint);
  list_corners(sum, search, rows, places.rows);
  if (!is_square) list_corners(sum, search, columns, places.columns);
  if (blocks == 0) return places;

  for (NumberedField const& field : rows.fields()) {
    if (!are_few) compare_rows(context, search, graph, field);
    for (NumberedField const& other : columns.fields()) {
      for_each_if_needed(context, "find_blocks", search, terms * field.corners * other.corners,
                         FindBlocks{graph, places, search.now, Divisor(field.corners),
                                    Divisor(other.corners), field.block, other.block, field.before,
                                    other.before, rows.all(), columns.all()});
    }
  }
  if (kept) keep_findings(context, search);
  if (sum.bounds() != Bounds::skip)
    require_all_found(context, findings, matrix, places, rows, columns);
  return places;
}

} // namespace sporos::detail::sparse

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/sparse/detail/assembly.hpp>

#include <sporos/core/detail/divisor.hpp>
#include <sporos/core/detail/launcher.hpp>
#include <sporos/sparse/detail/find.hpp>
#include <sporos/sparse/detail/stored_hessians.hpp>

#include "ad/node_at.hpp"
#include "ad/tuning.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "sparse/projection.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace sporos::detail::sparse {
namespace {

/// The part of a term's Hessian that one thread takes: one column of the block of two corners.
/// Neighbouring threads so have neighbouring entries of the matrix.
struct Strip {
  Index term;
  int corner;
  int column; ///< of the term's Hessian
  Index node; ///< at `corner`; negative if either node is skipped
  Index matrix_column;
};

class Strips {
public:
  explicit Strips(Cells const& cells)
      : node_at_(cells.table), block_(cells.block), corners_(cells.corners),
        leaves_(cells.block * cells.corners) {}

  KOKKOS_FORCEINLINE_FUNCTION Strip operator()(Index first_term, std::uint32_t number) const {
    std::uint32_t const rest = leaves_.quotient(number);
    std::uint32_t const column = number - (rest * leaves());
    std::uint32_t const term = corners_.quotient(rest);
    std::uint32_t const other = block_.quotient(column);
    auto const corner = static_cast<int>(rest - (term * corners_.value()));
    Index const other_node = node_at_(first_term + term, static_cast<int>(other));
    return {term, corner, static_cast<int>(column),
            other_node < 0 ? -1 : node_at_(first_term + term, corner),
            (other_node * block()) + (column - (other * block()))};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int block() const { return block_.value(); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int leaves() const { return leaves_.value(); }
  [[nodiscard]] Index per_term() const { return Index{leaves()} * corners_.value(); }

private:
  ad::NodeAt node_at_;
  Divisor block_;
  Divisor corners_;
  Divisor leaves_;
};

struct Integers {
  Scalars entries;

  KOKKOS_FORCEINLINE_FUNCTION Index operator[](Index i) const { return entries.integer(i); }
};

using AnyFinder = Finder<Integers, Integers>;

AnyFinder finder_in(MatrixArrays const& matrix) {
  return {{Scalars(matrix.offsets)}, {Scalars(matrix.columns)}};
}

/// Calls `use(finder)`. Knowing the usual types saves a tenth of the time that adding takes.
template <class Use>
void with_finder(MatrixArrays const& matrix, Use const& use) {
  auto const use_typed = [&]<class Offset>(Offset const* offsets) {
    use(Finder<Offset const*, int const*>{offsets, matrix.columns.as<int const>()});
  };
  Index const offset_bytes =
      matrix.offsets && matrix.columns.type == Type::int32 ? size_of(matrix.offsets.type) : 0;
  if (offset_bytes == 4) return use_typed(matrix.offsets.as<std::uint32_t const>());
  if (offset_bytes == 8) return use_typed(matrix.offsets.as<std::uint64_t const>());
  use(finder_in(matrix));
}

template <class Real, class Find>
struct AddStrips {
  Strips strips;
  Find find;
  bool is_diagonal;
  Real const* hessians;
  Index first_term;
  RowWriter to;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(WriterThread const& worker, Index number) const {
    Strip const strip = strips(first_term, static_cast<std::uint32_t>(number));
    if (strip.node < 0) return;
    Real const* const hessian = hessians + start_of_hessian(strip.term, strips.leaves());
    int guess = -1;
    for (int c = 0; c < strips.block(); ++c) {
      int const row = (strip.corner * strips.block()) + c;
      Index const matrix_row = (strip.node * strips.block()) + c;
      Real const term = hessian[place_in_triangle(row, strip.column) * interleaved_terms];
      if (is_diagonal) {
        if (matrix_row == strip.matrix_column)
          to.add<shared_ways<>, true>(worker, strip.node, c, term);
      } else if (Index const at = find(matrix_row, strip.matrix_column, guess); at >= 0) {
        to.add<shared_ways<>, true>(worker, at, 0, term);
      }
    }
  }
};

/// The first term of a batch that has an entry which the matrix lacks, as the number of a strip
/// times the block's size plus the row within it.
Index first_missing(Context const& context, Strips const& strips, AnyFinder const& find,
                    Index first_term, Index terms) {
  return reduce<Kokkos::Min>(
      context, "check_pattern", terms * strips.per_term(), KOKKOS_LAMBDA(Index i, Index & first) {
        Strip const strip = strips(first_term, static_cast<std::uint32_t>(i));
        int guess = -1;
        for (int c = 0; c < strips.block() && strip.node >= 0; ++c) {
          if (find((strip.node * strips.block()) + c, strip.matrix_column, guess) < 0)
            first = Kokkos::min(first, (i * strips.block()) + c);
        }
      });
}

Strip fetch_strip(Context& context, Strips const& strips, Index first_term, std::uint32_t number) {
  auto* const found = context.take<Strip>(1);
  for_each(
      context, "find_missing", 1, KOKKOS_LAMBDA(Index) { *found = strips(first_term, number); });
  Strip strip{};
  context.download(&strip, found, sizeof(strip));
  return strip;
}

[[noreturn]] void fail_missing(Context& context, Strips const& strips, MatrixArrays const& matrix,
                               Index first_term, Index missing) {
  Strip const strip = fetch_strip(context, strips, first_term, missing / strips.block());
  fail<IndexError>(context.function(), "term ", first_term + strip.term, " needs entry (",
                   (strip.node * strips.block()) + (missing % strips.block()), ", ",
                   strip.matrix_column, "), which the matrix with the columns ",
                   matrix.columns.name, " lacks");
}

/// A diagonal with a row for each node.
Array by_nodes(char const* function, Array diagonal, Index nodes, int block) {
  Index const leaves = diagonal.shape.extent[diagonal.shape.rank()];
  if (diagonal.shape.size() != nodes * block ||
      (diagonal.shape.extent[0] != nodes && (diagonal.shape.rank() > 1 || leaves > 1))) {
    fail<ShapeError>(function, diagonal.name, " has shape ", diagonal.shape, ", but there are ",
                     nodes, " nodes of ", block, " numbers");
  }
  if (diagonal.shape.extent[0] == nodes) return diagonal;
  diagonal.shape = {3, {nodes, block, 1}};
  diagonal.stride = {diagonal.stride[0] * block, diagonal.stride[0], 1};
  return diagonal;
}

} // namespace

Assembly::Assembly(ad::SumDriver& sum, MatrixArrays const& target, Cells const& cells,
                   bool projects)
    : sum_(sum), target_(target), cells_(cells), projects_(projects) {
  char const* const function = sum.context().function();
  Index const nodes = cells.table.rule.extent;
  Index const rows = nodes * cells.block;
  if (!target.offsets) {
    target_.values = by_nodes(function, target.values, nodes, cells.block);
  } else if (target.row_count != rows || target.column_count != rows) {
    fail<ShapeError>(function, "the matrix with the values ", target.values.name, " has shape (",
                     target.row_count, ", ", target.column_count, "), but ", nodes, " nodes of ",
                     cells.block, " numbers need (", rows, ", ", rows, ")");
  } else {
    sum.check_later([this] { check_pattern(); });
  }
  sum.adds_to(target_.values);
}

void Assembly::check_pattern() const {
  Strips const strips(cells_);
  Index const step = std::max<Index>(INT32_MAX / strips.per_term(), 1);
  for (Index first = 0; first < sum_.terms(); first += step) {
    Index const terms = std::min(step, sum_.terms() - first);
    Index const missing = first_missing(sum_.context(), strips, finder_in(target_), first, terms);
    if (missing < terms * strips.per_term() * strips.block())
      fail_missing(sum_.context(), strips, target_, first, missing);
  }
}

RowWriter Assembly::open() {
  Index const leaves = Index{cells_.corners} * cells_.block;
  sum_.expect(target_.values, {.terms = sum_.terms() * leaves * leaves, .skips_cache = true});
  return to_ = sum_.open(target_.values);
}

void* Assembly::start_batches() {
  Context& context = sum_.context();
  Index const entries = triangle_size(cells_.corners * cells_.block);
  Index const on_gpu =
      projects_ ? ad::tuning::projected_batch_bytes : ad::tuning::hessian_batch_bytes;
  Index const bytes = context.limits().is_gpu
                          ? on_gpu
                          : ad::tuning::hessian_bytes_per_thread * context.limits().multiprocessors;
  auto const fitting = std::max<Index>(bytes / (entries * size_of(sum_.real())), 1);
  batch_ = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(fitting)));
  Index const terms = std::min(batch_, sum_.terms());
  Shape const shape{1, {ceil_div(terms, interleaved_terms) * interleaved_terms * entries}};
  hessians_ = temporary(context, sum_.real(), shape, row_major_order(shape));
  if (projects_) projection_ = take_projection_memory(context, cells_, terms);
  return hessians_.data;
}

void Assembly::add(Pass pass, Index first_term, Index terms) {
  Context const& context = sum_.context();
  Strips const strips(cells_);
  if (projects_) project(context, cells_, hessians_, terms, projection_);
  auto const add_as = [&]<class Real>(Real* hessians) {
    with_finder(target_, [&]<class Find>(Find const& find) {
      for_each_adding(
          context, "assemble", sum_.destinations(), pass, terms * strips.per_term(),
          AddStrips<Real, Find>{strips, find, !target_.offsets, hessians, first_term, to_});
    });
  };
  sum_.real() == Type::float32 ? add_as(hessians_.as<float>()) : add_as(hessians_.as<double>());
}

} // namespace sporos::detail::sparse

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/sparse/detail/assembly.hpp>

#include <sporos/core/detail/launcher.hpp>
#include <sporos/sparse/detail/stored_hessians.hpp>

#include "ad/marks.hpp"
#include "ad/tuning.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "sparse/locate.hpp"
#include "sparse/projection.hpp"
#include "sparse/strips.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

namespace sporos::detail::sparse {
namespace {

template <class Real>
struct StoredEntry {
  Real const* hessians;
  int leaves;

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(Index term, int row, int column) const {
    return hessians[start_of_hessian(term, leaves) +
                    (place_in_triangle(row, column) * interleaved_terms)];
  }
};

template <class Real>
struct GivenEntry {
  Real const* first;
  Index stride[3];

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(Index term, int row, int column) const {
    return first[(term * stride[0]) + (row * stride[1]) + (column * stride[2])];
  }
};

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

Index first_fixed_without_diagonal(Context const& context, MatrixWriter const& matrix, Index rows) {
  return reduce<Kokkos::Min>(
      context, "check_diagonal", rows, KOKKOS_LAMBDA(Index row, Index & first) {
        if (matrix.is_fixed(row) && matrix.graph.find(row, row) < 0)
          first = Kokkos::min(first, row);
      });
}

void set_fixed_diagonal(Context const& context, MatrixWriter const& matrix, Array const& values,
                        Index rows) {
  Scalars const entries(values);
  Index const stride = values.stride[0];
  for_each(
      context, "fixed_diagonal", rows, KOKKOS_LAMBDA(Index row) {
        Index const at = matrix.is_fixed(row) ? matrix.graph.find(row, row) : -1;
        if (at >= 0) entries.set(at * stride, 1.0);
      });
}

void set_marked(Context const& context, Array const& diagonal, Array const& marks) {
  Scalars const entries(diagonal);
  bool const* const is_marked = marks.as<bool const>();
  for_each_element(
      context, "fixed_diagonal",
      KOKKOS_LAMBDA(Offsets<2> const& at) {
        if (is_marked[at[0]]) entries.set(at[1], 1.0);
      },
      marks, diagonal);
}

} // namespace

Assembly::Assembly(ad::SumDriver& sum, MatrixArrays const& target, Side rows, Side columns,
                   Array const& mask)
    : sum_(sum), target_(target), rows_(std::move(rows)), columns_(std::move(columns)),
      mask_(mask) {
  check_shape();
  sum.reads(target_.offsets);
  sum.reads(target_.columns);
  sum.adds_to(target_.values, true);
}

void Assembly::check_shape() {
  char const* const function = sum_.context().function();
  Name const& name = target_.values.name;
  Index const rows = NumberedSide(rows_).lines();
  Index const columns = NumberedSide(columns_).lines();
  if (std::max(rows, columns) >= Places::skipped)
    fail<LimitError>(function, "a matrix has fewer than 2^32 - 1 rows and columns, unlike that of ",
                     name);
  if ((mask_ || !target_.offsets) && rows != columns) {
    fail<ShapeError>(function, mask_ ? "sporos::fixed" : "sporos::diagonal",
                     " needs a square matrix, but the terms have ", rows, " rows and ", columns,
                     " columns");
  }
  if (mask_) ad::require_mark_for_each_row(function, mask_, rows);
  if (!target_.offsets) {
    int const block = rows_.size() == 1 ? rows_[0].block : 1;
    target_.values = by_nodes(function, target_.values, rows / block, block);
    return;
  }
  if (target_.row_count != rows || target_.column_count != columns) {
    fail<ShapeError>(function, "the matrix of ", name, " has shape (", target_.row_count, ", ",
                     target_.column_count, "), but the terms need (", rows, ", ", columns, ")");
  }
  if ((rows > 0 && target_.offsets.shape.extent[0] <= rows) ||
      target_.values.shape.size() < target_.columns.shape.size()) {
    fail<ShapeError>(function, "the matrix of ", name, " has ", rows, " rows, ",
                     target_.offsets.shape.size(), " offsets, ", target_.columns.shape.size(),
                     " columns of entries and ", target_.values.shape.size(), " values");
  }
}

void Assembly::check_fixed_diagonal() const {
  Index const row = first_fixed_without_diagonal(sum_.context(), writer_, target_.row_count);
  if (row >= target_.row_count) return;
  fail<IndexError>(sum_.context().function(), mask_.name, " fixes row ", row,
                   ", but the matrix with the columns ", target_.columns.name, " lacks entry (",
                   row, ", ", row, ")");
}

MatrixWriter const& Assembly::open() {
  NumberedSide const rows(rows_);
  NumberedSide const columns(columns_);
  if (target_.offsets) writer_.graph = graph_of(sum_.context(), target_);
  writer_.is_fixed = {mask_.as<bool const>(), mask_.stride[0]};
  writer_.places = locate(sum_, target_, writer_.graph, rows, columns, kept_);
  if (mask_ && target_.offsets && sum_.bounds() != Bounds::skip) check_fixed_diagonal();
  sum_.expect(target_.values,
              {.terms = sum_.terms() * rows.leaves() * columns.leaves(), .skips_cache = true});
  writer_.to = sum_.open(target_.values);
  return writer_;
}

Batch Assembly::start_batches(bool projects) {
  Context& context = sum_.context();
  NumberedSide const side(rows_);
  Index const entries = triangle_size(side.leaves());
  Index const on_gpu =
      projects ? ad::tuning::projected_batch_bytes : ad::tuning::hessian_batch_bytes;
  Index const bytes = context.limits().is_gpu
                          ? on_gpu
                          : ad::tuning::hessian_bytes_per_thread * context.limits().multiprocessors;
  auto const fitting = std::max<Index>(bytes / (entries * size_of(sum_.real())), 1);
  auto const batch = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(fitting)));
  Index const terms = std::min(batch, sum_.terms());
  Shape const shape{1, {ceil_div(terms, interleaved_terms) * interleaved_terms * entries}};
  Array const hessians = temporary(context, sum_.real(), shape, row_major_order(shape));

  // Several fields have no translations in common, and count as one corner.
  Cells const cells =
      rows_.size() == 1 ? Cells{rows_[0].corners, rows_[0].block} : Cells{1, side.leaves()};
  ProjectionMemory const memory =
      projects ? take_projection_memory(context, cells, terms) : ProjectionMemory{};
  sum_.run_in_batches(batch, [=, this](Pass pass, Index first, Index count) {
    if (projects) project(sum_.context(), cells, hessians, count, memory);
    auto const add_as = [&]<class Real>(Real const* stored) {
      add_strips(sum_, pass, writer_, side, first, count, StoredEntry<Real>{stored, side.leaves()});
    };
    hessians.type == Type::float32 ? add_as(hessians.as<float const>())
                                   : add_as(hessians.as<double const>());
  });
  return {hessians.data, batch};
}

void Assembly::add(Pass pass, Array const& matrices) const {
  NumberedSide const side(rows_);
  PerAxis const& stride = matrices.stride;
  Index const step = std::max<Index>(INT32_MAX / (Index{side.corners()} * side.leaves()), 1);
  auto const add_as = [&]<class Real>(Real const* given) {
    for (Index first = 0; first < sum_.terms(); first += step) {
      add_strips(sum_, pass, writer_, side, first, std::min(step, sum_.terms() - first),
                 GivenEntry<Real>{given + (first * stride[0]), {stride[0], stride[1], stride[2]}});
    }
  };
  matrices.type == Type::float32 ? add_as(matrices.as<float const>())
                                 : add_as(matrices.as<double const>());
}

void Assembly::close() const {
  if (!mask_) return;
  if (target_.offsets)
    return set_fixed_diagonal(sum_.context(), writer_, target_.values, target_.row_count);
  set_marked(sum_.context(), target_.values, ad::marks_for(target_.values, mask_, 0));
}

} // namespace sporos::detail::sparse

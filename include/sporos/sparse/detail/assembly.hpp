// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/driver.hpp>

#include <cstdint>

// The compiled side of sparse matrices.

namespace sporos::detail::sparse {

/// A matrix in compressed rows, or without `offsets` its diagonal.
struct MatrixArrays {
  Array values;
  Array offsets;
  Array columns;
  Index row_count = 0;
  Index column_count = 0;
};

/// The nodes of each term. A node has `block` rows of the matrix.
struct Cells {
  IndexReader table;
  int corners = 0;
  int block = 0;
};

struct ProjectionMemory {
  bool* is_left = nullptr;
  double* work = nullptr;
};

/// Adds the Hessians of a sum's terms to a matrix. Those that are projected or summed reproducibly
/// are stored first, a batch at a time.
class Assembly {
public:
  /// Announces the matrix to `sum`, with the checks that it needs.
  Assembly(ad::SumDriver& sum, MatrixArrays const& target, Cells const& cells, bool projects);

  /// After the checks: where the terms go, by position among the values or by node and leaf.
  RowWriter open();

  /// Takes the memory for a batch, and returns that for its Hessians.
  void* start_batches();

  [[nodiscard]] Index batch() const { return batch_; }

  void add(Pass pass, Index first_term, Index terms);

private:
  void check_pattern() const;

  ad::SumDriver& sum_;
  MatrixArrays target_;
  Cells cells_;
  bool projects_;
  Index batch_ = 0;
  RowWriter to_;
  Array hessians_;
  ProjectionMemory projection_;
};

/// The pairs of nodes that share a cell, in temporaries. Making it fences.
class NodePairs {
public:
  NodePairs(Context& context, Array const& nodes, Selectors const& cells, int block, Bounds bounds);

  [[nodiscard]] Index rows() const { return nodes_ * block_; }
  [[nodiscard]] Index entries() const { return pairs_ * block_ * block_; }

  /// Throws `LimitError` unless `offsets` of that type can hold `entries()`.
  void require_fit(Type offsets) const;

  void write(Array const& offsets, Array const& columns) const;

private:
  Context& context_;
  Index nodes_;
  int block_;
  Index pairs_ = 0;
  std::uint32_t const* first_ = nullptr;  ///< of each pair, in ascending order
  std::uint32_t const* second_ = nullptr; ///< ascending among the pairs with one first node
};

} // namespace sporos::detail::sparse

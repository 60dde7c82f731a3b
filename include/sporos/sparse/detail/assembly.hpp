// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/driver.hpp>
#include <sporos/sparse/detail/places.hpp>

#include <cstdint>
#include <memory>
#include <vector>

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

/// Each term has `corners` of the `nodes`, and a node has `block` rows or columns of the matrix.
struct Field {
  Index nodes = 0;
  int corners = 1;
  int block = 1;
  bool is_own = false; ///< the node of a term is its number, and there is no `table`
  IndexReader table{};
  PlanData const* plan = nullptr; ///< if the table is a plan's
};

/// The fields of a matrix's rows, or of its columns.
using Side = std::vector<Field>;

/// What a kernel needs to add to a matrix. `to` goes by position among the values, or for a
/// diagonal by node and leaf.
struct MatrixWriter {
  Places places;
  Graph graph;
  Marks is_fixed;
  RowWriter to;
};

/// Room for the Hessians of `terms` terms, a power of two.
struct Batch {
  void* hessians = nullptr;
  Index terms = 0;
};

/// The matrix of one call over terms.
class Assembly {
public:
  /// Announces the matrix to `sum`. `mask` is that of `sporos::fixed`, and may be absent.
  Assembly(ad::SumDriver& sum, MatrixArrays const& target, Side rows, Side columns,
           Array const& mask);

  /// After the checks of the indices. Throws if the matrix lacks an entry.
  MatrixWriter const& open();

  /// For Hessians that are projected or summed reproducibly. Those are stored first, and are added
  /// after each batch of terms.
  Batch start_batches(bool projects);

  /// Adds the matrices of all terms, by term, row and column.
  void add(Pass pass, Array const& matrices) const;

  /// Sets the diagonal of the fixed rows, once all is added.
  void close() const;

private:
  void check_shape();
  void check_fixed_diagonal() const;

  ad::SumDriver& sum_;
  MatrixArrays target_;
  Side rows_;
  Side columns_;
  Array mask_;
  MatrixWriter writer_;
  std::shared_ptr<void> kept_; ///< the places, if a plan keeps them
};

/// `sporos::add_matrices`. `settings` has its options.
void add_matrices(Context& context, MatrixArrays const& target, Selectors const& cells,
                  Array const& matrices, Array const& mask, ad::SumSettings settings);

/// The terms that an index array or a plan has rows for.
Index terms_of(Selectors const& cells);

/// The blocks that the terms of `sum` need, in temporaries. Making it fences.
class Pattern {
public:
  Pattern(ad::SumDriver& sum, Side rows, Side const& columns);

  [[nodiscard]] Index rows() const { return row_count_; }
  [[nodiscard]] Index columns() const { return column_count_; }
  [[nodiscard]] Index entries() const { return entries_; }

  /// Throws `LimitError` unless `offsets` of that type can hold `entries()`.
  void require_fit(Type offsets) const;

  void write(Array const& offsets, Array const& columns) const;

  /// In ascending order of their first rows, and then of their first columns.
  struct Blocks {
    Index count = 0;
    std::uint32_t* rows = nullptr;
    std::uint32_t* columns = nullptr;
    Index* entries_before = nullptr; ///< with one more, for the end
  };

private:
  Context& context_;
  Side rows_;
  Index row_count_;
  Index column_count_;
  Index entries_ = 0;
  Blocks blocks_;
};

/// The one field of `make_matrix<Block>`.
Field field_of(ad::SumDriver& sum, Array const& nodes, Selectors const& cells, int block);

} // namespace sporos::detail::sparse

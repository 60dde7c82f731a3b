// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/source.hpp>
#include <sporos/sparse/detail/assembly.hpp>
#include <sporos/sparse/detail/stored_hessians.hpp>

// Where a kernel puts one column of a term's matrix. On a GPU the next thread has the next column,
// and so mostly the next entry. `Rows` and `Columns` are each a `SideOf`.

namespace sporos::detail::sparse {

/// Keeps a term's Hessian among those of its batch.
template <class Mode, int Leaves>
struct IntoBatch : ad::Argument {
  Batch batch;

  SPOROS_INLINE void store(ad::Term<Mode> const& term, int column,
                           typename Mode::T const* line) const {
    auto* const first = static_cast<typename Mode::Real*>(batch.hessians) +
                        start_of_hessian(term.place() & (batch.terms - 1), Leaves) +
                        (column * interleaved_terms);
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Leaves; ++i) {
      if (i >= column) first[triangle_size(i) * interleaved_terms] = term.share(line[i]);
    }
  }
};

template <class Mode, class Rows, class Columns>
struct IntoDiagonal : ad::Argument {
  MatrixWriter matrix;

  SPOROS_INLINE void store(ad::Term<Mode> const& term, int column,
                           typename Mode::T const* line) const {
    auto const [corner, leaf] = Columns::line(column);
    std::uint32_t const first = matrix.places.columns[(term.place() * Columns::corners) + corner];
    std::uint32_t const wanted = first + leaf;
    if (first == Places::skipped || matrix.is_fixed(wanted)) return;
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Rows::leaves; ++i) {
      std::uint32_t const row =
          matrix.places.rows[(term.place() * Rows::corners) + Rows::line(i).corner];
      if (row != Places::skipped && row + Rows::line(i).leaf == wanted)
        term.template add<shared_ways<>>(matrix.to, wanted / Rows::block, wanted % Rows::block,
                                         term.share(line[i]));
    }
  }
};

template <class Mode, class Rows, class Columns, bool HasMask>
struct IntoMatrix : ad::Argument {
  MatrixWriter matrix;

  SPOROS_INLINE void store(ad::Term<Mode> const& term, int column,
                           typename Mode::T const* line) const {
    auto const [corner, leaf] = Columns::line(column);
    Index const own = (term.place() * Columns::corners) + corner;
    std::uint32_t const* const rows = matrix.places.rows + (term.place() * Rows::corners);
    std::uint16_t const* const within = matrix.places.within + (own * Rows::corners);
    if constexpr (HasMask) {
      std::uint32_t const first = matrix.places.columns[own];
      if (first == Places::skipped || matrix.is_fixed(first + leaf)) return;
    }
    bool is_usual = true;
    SPOROS_UNROLL_SMALL
    for (int a = 0; a < Rows::corners; ++a) is_usual &= within[a] < Places::apart;
    if (!is_usual) return store_by_search(term, own, leaf, line);

    // All loads come before the first addition, which none could pass.
    Index positions[Rows::leaves];
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Rows::leaves; ++i) {
      Index const row = rows[Rows::line(i).corner] + Rows::line(i).leaf;
      positions[i] = matrix.graph.offsets[row] + (within[Rows::line(i).corner] + leaf);
      if (HasMask && matrix.is_fixed(row)) positions[i] = -1;
    }
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Rows::leaves; ++i) {
      if (!HasMask || positions[i] >= 0) add(term, positions[i], term.share(line[i]));
    }
  }

private:
  SPOROS_INLINE void add(ad::Term<Mode> const& term, Index position,
                         typename Mode::Real share) const {
    term.template add<shared_ways<>>(matrix.to, position, 0, share);
  }

  SPOROS_INLINE void store_by_search(ad::Term<Mode> const& term, Index own, int leaf,
                                     typename Mode::T const* line) const {
    std::uint32_t const column = matrix.places.columns[own];
    SPOROS_NO_UNROLL
    for (int i = 0; i < Rows::leaves && column != Places::skipped; ++i) {
      std::uint32_t const first =
          matrix.places.rows[(term.place() * Rows::corners) + Rows::line(i).corner];
      Index const row = Index{first} + Rows::line(i).leaf;
      if (first == Places::skipped || matrix.is_fixed(row)) continue;
      auto share = term.share(line[on_device ? 0 : i]);
      if constexpr (on_device) { // a subscript would keep all of `line` in memory
        SPOROS_UNROLL_SMALL
        for (int k = 1; k < Rows::leaves; ++k) share = k == i ? term.share(line[k]) : share;
      }
      if (Index const at = matrix.graph.find(row, column + leaf); at >= 0) add(term, at, share);
    }
  }
};

} // namespace sporos::detail::sparse

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/divisor.hpp>
#include <sporos/core/detail/team_shape.hpp>
#include <sporos/core/launch.hpp>
#include <sporos/expr/detail/axis_map.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

// The host orders and merges the variables of a loop, by rewriting the steps of its readers.

namespace sporos::detail::expr {

/// The affine functions of some readers.
class Forms {
public:
  struct Form {
    Index* step;
    int variables;
    std::uintptr_t address; ///< at the loop's first position
    int bytes;              ///< of an element; 0 if this is no offset into memory
    Index lowest;           ///< the ends of its values where the loop's own variables are 0
    Index highest;
    bool is_index = false; ///< it is read for the index of a `take`
    bool is_taken = false; ///< it lies in the source of one

    void extend(int variable, Index extent) {
      (step[variable] < 0 ? lowest : highest) += step[variable] * (extent > 0 ? extent - 1 : 0);
    }
  };

  /// An array that the loop adds to.
  struct AddedTable {
    Form form;
    int number; ///< among the `StandIns`' tables
    Writer* writer;
    void const* lowest = nullptr;
    void const* highest = nullptr;
    bool has_pack_atomics = false;
    bool is_shared = true; ///< two threads may meet in a cell
    bool is_indexed = false;
  };

  template <int L>
  void add(Affine<L>& position) {
    list.push_back({position.step, L, 0, 0, position.base, position.base});
  }

  template <class T, int L>
  void add(T const* data, Affine<L>& offset) {
    auto const address = reinterpret_cast<std::uintptr_t>(data) +
                         (static_cast<std::size_t>(offset.base) * sizeof(T));
    list.push_back({offset.step, L, address, sizeof(T), offset.base, offset.base});
  }

  /// Notes the extent of a variable that a node adds, for the forms from `readers` on.
  void add_variable(std::size_t readers, int variable, Index extent);

  /// Notes that `variable` picks one of `rows`, by an index whose forms are those from `first` up
  /// to `last`, for the forms from `readers` on.
  void add_index(std::size_t first, std::size_t last, std::size_t readers, int variable,
                 Index rows);

  std::vector<Form> list;
  std::vector<AddedTable> tables;
  Index jumps[Shape::most] = {}; ///< how far each variable moves through memory by an index
  Index indexed_rows = 0;        ///< of the longest indexed axis
  int indexed_bytes = 1;         ///< of an element there
};

/// What the host has seen of a loop. A GPU has a kernel for each, since with a lone array or two
/// the instructions take as long as the memory does.
enum class Regularity : std::uint8_t {
  wide,
  narrow, ///< it can count in 32 bits
  whole,  ///< and all packs are full and aligned
  dense   ///< and all arrays are one run of neighbours
};

/// Calls `f` with the regularity as a constant.
template <int Pack, class F>
void with_regularity(Regularity regularity, F const& f) {
  if constexpr (Pack > 1) {
    if (regularity == Regularity::dense)
      return f(std::integral_constant<Regularity, Regularity::dense>{});
    if (regularity == Regularity::whole)
      return f(std::integral_constant<Regularity, Regularity::whole>{});
  }
  if (regularity == Regularity::wide)
    return f(std::integral_constant<Regularity, Regularity::wide>{});
  f(std::integral_constant<Regularity, Regularity::narrow>{});
}

/// Numbers the packs of a loop. A row runs along variable 0, and is cut into panels. The numbers go
/// through one panel of every row before they come to the next.
struct Loop {
  Index items = 0;
  Index length = 1;            ///< of a row
  Divisor extent[Shape::most]; ///< of each variable; for variable 0, the packs of a panel
  bool is_spread = false;      ///< a pack takes entries from all over the panel, and not neighbours

  Regularity regularity = Regularity::wide;
  bool is_by_rows = false; ///< it is `whole`, and its packs are `Row::plain`

  /// A thread of a GPU takes `steps` packs that are `span` apart.
  int steps = 1;
  Divisor span;

  /// Where teams have caches: their scratch, and whether they should all be resident at once.
  Index scratch_bytes = 0;
  bool is_one_wave = false;
  bool is_direct = true; ///< all its writers are

  /// A thread of a CPU takes a whole multiple of this many packs.
  Index grain = 1;

  template <int L, int N, Regularity Known = Regularity::wide>
  [[nodiscard]] SPOROS_INLINE Place<L, N> place(Index item) const {
    Place<L, N> place;
    place.is_narrow = Known != Regularity::wide;
    if constexpr (Known == Regularity::dense) {
      place.is_dense = true;
      place.at[0] = item * N;
      return place;
    } else {
      return located<Known>(place, item);
    }
  }

  template <Regularity Known, int L, int N>
  [[nodiscard]] SPOROS_INLINE Place<L, N> located(Place<L, N> place, Index item) const {
    SPOROS_UNROLL
    for (int v = 0; v < L; ++v) {
      if constexpr (Known != Regularity::wide) {
        auto rest = static_cast<int>(item);
        place.at[v] = extent[v].split(rest);
        item = rest;
      } else {
        Index const rest = extent[v].quotient(item);
        place.at[v] = item - (rest * extent[v].value());
        item = rest;
      }
    }
    place.is_aligned = N > widest_gpu_pack || Known == Regularity::whole || !is_spread;
    using Count = std::conditional_t<Known == Regularity::wide, Index, int>;
    auto const panel = static_cast<Count>(extent[0].value());
    place.at[0] = (static_cast<Count>(item) * panel * N) +
                  (static_cast<Count>(place.at[0]) * (place.is_aligned ? N : 1));
    if (!place.is_aligned) place.spacing = panel;
    if (N > 1 ? Known != Regularity::whole : item > 0) place.stop_at(length);
    return place;
  }
};

/// Strides that pack a temporary in the order in which `forms` lie in memory.
PerAxis packed_like(Forms const& forms, Shape const& extents);

/// A loop in packs of `pack`. It follows the memory of the first form if that `leads`, and else of
/// all. It also tells each table whether it is shared.
Loop arrange(DeviceLimits const& device, Forms& forms, Shape extents, int pack, bool leads);

/// Sets the steps so that the device runs all teams of that kernel at once.
void spread_over_one_wave(DeviceLimits const& device, KernelTraits const& kernel, Loop& loop);

/// A loop over single entries, with the variables as they are.
Loop plain_loop(DeviceLimits const& device, Shape const& extents);

/// Whether each array that the last of `variables` reads directly has the others closer together.
bool lie_by_rows(Forms const& forms, int variables);

struct PiecesLoop {
  Loop loop;
  bool are_cells_aligned;
};

/// A loop over the columns of `pieces` sums. The last of `extents` counts the terms of them all, as
/// does one more variable.
PiecesLoop arrange_pieces(DeviceLimits const& device, Forms const& terms, Forms const& cells,
                          Shape extents, Index pieces, int pack);

/// A loop over the results of a reduction, and how threads share the terms of each.
struct ReductionLoop {
  Loop results;
  Divisor items;
  bool along = false; ///< packs run along the terms, which are variable 0, and not the last one
  bool is_spread = false;
  bool is_narrow = false;
  bool is_by_rows = false; ///< a whole, aligned pack is `Row::plain`
  int lanes = 1;           ///< of a warp, for each result
  Index parts = 1;
};

/// The last of `extents` is the mean number of terms, and `axis` that of all. `ragged` is the
/// variable of the segments.
ReductionLoop arrange_reduction(DeviceLimits const& device, Forms& forms, Shape extents, Index axis,
                                int pack, int ragged);

} // namespace sporos::detail::expr

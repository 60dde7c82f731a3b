// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Chooses the panels of an elementwise loop, and which threads take which packs.

#include <sporos/expr/detail/loop.hpp>
#include <sporos/expr/detail/walk.hpp>

#include "expr/tuning.hpp"
#include "expr/variables.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>

namespace sporos::detail::expr {
namespace {

using Form = Forms::Form;

Loop loop_over(Shape const& extents, int pack, Index panel) {
  Loop loop;
  loop.span = Divisor(gpu_team_size);
  if (extents.size() == 0) return loop;
  loop.length = extents.axes > 0 ? extents.extent[0] : 1;
  Index const packs = ceil_div(loop.length, pack);
  panel = std::min(panel, packs);
  loop.extent[0] = Divisor(panel);
  for (int v = 1; v < extents.axes; ++v) loop.extent[v] = Divisor(extents.extent[v]);
  loop.items = ceil_div(packs, panel) * panel * (extents.size() / loop.length);
  // The last threads count past the end, and a pack's position is up to `pack` times its number.
  if (loop.items <= INT32_MAX / 4) loop.regularity = Regularity::narrow;
  return loop;
}

/// The loops are arranged before their kernels are known, as if those needed few registers.
KernelNeeds light_kernel(DeviceLimits const& device) {
  return {team_size(device)};
}

int steps_for(DeviceLimits const& device, Loop const& loop, Index most) {
  return static_cast<int>(steps_per_thread(device, light_kernel(device), loop.items, most));
}

constexpr Index whole_rows = INT64_MAX;

bool overlaps(Forms::AddedTable const& a, Forms::AddedTable const& b) {
  std::less<void const*> const below;
  return !below(a.highest, b.lowest) && !below(b.highest, a.lowest);
}

bool is_indexed(Form const& form, Shape const& extents) {
  return std::any_of(form.step + std::max(extents.axes, 1), form.step + form.variables,
                     [](Index step) { return step != 0; });
}

bool is_broadcast(Form const& form, Shape const& extents) {
  for (int v = 0; v < extents.axes; ++v) {
    if (extents.extent[v] > 1 && form.step[v] == 0) return true;
  }
  return false;
}

/// Whether a cell of `table` gets terms from one value of the first `count` variables alone.
bool has_one_writer(Forms const& forms, Forms::AddedTable const& table, Shape const& extents,
                    int count) {
  return std::all_of(forms.tables.begin(), forms.tables.end(), [&](Forms::AddedTable const& other) {
    bool alike = other.form.address == table.form.address;
    for (int v = 0; v < count; ++v) {
      alike = alike && (extents.extent[v] == 1 ||
                        (other.form.step[v] == table.form.step[v] && table.form.step[v] != 0));
    }
    return alike || !overlaps(table, other);
  });
}

/// The packs of a panel. Narrow ones keep in the cache what a later row reads again: the lines of a
/// transposed array, or rows that are reached by an index.
Index panel_for(DeviceLimits const& device, Forms const& forms, Shape const& extents, int pack) {
  if (extents.axes < 2) return whole_rows;
  for (Form const& form : forms.list) {
    bool const is_crossed = form.bytes > 0 && extents.extent[1] > 1 && form.step[1] != 0 &&
                            std::abs(form.step[1]) < std::abs(form.step[0]);
    if (is_crossed) return std::max<Index>(1, tuning::crossed_columns / pack);
  }
  Index const line = std::max<Index>(1, tuning::line_bytes / forms.indexed_bytes / pack);
  Index const lines = forms.indexed_rows * tuning::line_bytes;
  if (!device.is_gpu || lines == 0 || forms.jumps[0] != 0 || lines > device.cache_bytes ||
      !are_packs_aligned(forms, extents, pack))
    return whole_rows;
  return line * std::max<Index>(1, device.cache_bytes * tuning::panel_percent / 100 / lines);
}

Loop adding_on_gpu(DeviceLimits const& device, Forms const& forms, Shape const& extents,
                   Loop loop) {
  for (Forms::AddedTable const& table : forms.tables) {
    if (!table.is_shared) continue;
    // Atomics on single cells are fastest where a warp's are neighbours.
    loop.is_spread = loop.is_spread || !table.has_pack_atomics;
    if (table.is_indexed) {
      loop.steps = std::max(loop.steps, steps_for(device, loop, tuning::indexed_steps));
    } else if (is_broadcast(table.form, extents)) {
      // Each thread ends in an atomic. One cell can afford only one wave of them.
      bool const is_one_cell = table.lowest == table.highest;
      int const steps = steps_for(device, loop, INT16_MAX);
      loop.steps = std::max(loop.steps, is_one_cell ? steps : steps / tuning::broadcast_waves);
      // A thread then stays in its column.
      Index const panel = loop.extent[0].value();
      if (table.form.step[0] != 0 && panel <= resident_threads(device, light_kernel(device)))
        loop.span = Divisor(ceil_div(gpu_team_size, panel) * panel);
    }
  }
  return loop;
}

/// A CPU's atomics are slow, so where it can, a thread takes columns that no other touches.
Loop adding_on_cpu(DeviceLimits const& device, Forms& forms, Shape const& extents, int pack,
                   Loop loop) {
  Index const packs = ceil_div(loop.length, pack);
  auto const owns_columns = [&](Forms::AddedTable const& table) {
    return has_one_writer(forms, table, extents, 1);
  };
  if (device.multiprocessors == 1 || extents.size() < tuning::cpu_lone_entries) {
    loop.grain = loop.items;
  } else if (packs > 1 && std::all_of(forms.tables.begin(), forms.tables.end(), owns_columns)) {
    loop = loop_over(extents, pack, ceil_div(packs, device.multiprocessors));
    loop.grain = loop.extent[0].value() * (extents.size() / loop.length);
  } else {
    return loop;
  }
  for (Forms::AddedTable& table : forms.tables) table.is_shared = false;
  return loop;
}

} // namespace

void spread_over_one_wave(DeviceLimits const& device, KernelTraits const& kernel, Loop& loop) {
  Index const threads =
      resident_threads(device, {gpu_team_size, kernel.registers_per_thread, loop.scratch_bytes});
  Index const groups = std::max<Index>(threads / loop.span.value(), 1);
  loop.steps = static_cast<int>(ceil_div(loop.items, groups * loop.span.value()));
}

Loop plain_loop(DeviceLimits const& device, Shape const& extents) {
  Loop loop = loop_over(extents, 1, whole_rows);
  loop.steps = steps_for(device, loop, tuning::single_steps);
  return loop;
}

Loop arrange(DeviceLimits const& device, Forms& forms, Shape extents, int pack, bool leads) {
  if (extents.size() == 0) return {};
  Order const order = order_in_memory(forms, extents, leads);
  reorder(extents, order);
  reorder(forms, extents.axes, order);
  merge(extents, continuations(forms, extents, 0, extents.axes));
  Loop loop = loop_over(extents, pack, panel_for(device, forms, extents, pack));
  loop.is_spread = device.is_gpu && !are_packs_aligned(forms, extents, pack);
  if (!are_offsets_narrow(forms, extents)) loop.regularity = Regularity::wide;
  loop.steps = steps_for(device, loop, pack == 1 ? tuning::single_steps : 1);

  for (Forms::AddedTable& table : forms.tables) table.is_indexed = is_indexed(table.form, extents);
  bool any_shared = false;
  for (Forms::AddedTable& table : forms.tables) {
    auto const is_direct = [&](Forms::AddedTable const& other) {
      return !overlaps(table, other) || !other.is_indexed;
    };
    table.is_shared = !has_one_writer(forms, table, extents, extents.axes) ||
                      !std::all_of(forms.tables.begin(), forms.tables.end(), is_direct);
    any_shared = any_shared || table.is_shared;
  }
  if (any_shared) {
    loop = device.is_gpu ? adding_on_gpu(device, forms, extents, loop)
                         : adding_on_cpu(device, forms, extents, pack, loop);
  }
  if (loop.regularity == Regularity::narrow && !loop.is_spread &&
      loop.length % (loop.extent[0].value() * pack) == 0) {
    auto const is_run = [&](Form const& form) {
      return form.step[0] == 1 && form.variables == std::max(extents.axes, 1);
    };
    bool const is_dense =
        loop.length == extents.size() && std::all_of(forms.list.begin(), forms.list.end(), is_run);
    loop.regularity = is_dense ? Regularity::dense : Regularity::whole;
    loop.is_by_rows = !is_dense && are_packs_in_rows(forms);
  }
  return loop;
}

bool lie_by_rows(Forms const& forms, int variables) {
  return std::all_of(forms.list.begin(), forms.list.end(), [&](Form const& form) {
    Index const between_rows = std::abs(form.step[variables - 1]);
    return form.bytes == 0 || between_rows == 0 || std::abs(form.step[0]) <= between_rows;
  });
}

PiecesLoop arrange_pieces(DeviceLimits const& device, Forms const& terms, Forms const& cells,
                          Shape extents, Index pieces, int pack) {
  bool const is_aligned = are_packs_aligned(terms, extents, pack);
  bool const are_cells_aligned = are_packs_aligned(cells, extents, pack);
  Index const updates = extents.extent[extents.axes - 1];
  Index const panel =
      updates >= 2 * terms.indexed_rows ? panel_for(device, terms, extents, pack) : whole_rows;
  Shape with_places = extents;
  with_places.extent[with_places.axes++] = updates;
  extents.extent[extents.axes - 1] = pieces;
  Loop loop = loop_over(extents, pack, panel);
  if (!are_offsets_narrow(terms, with_places)) loop.regularity = Regularity::wide;
  loop.is_spread = device.is_gpu && !is_aligned;
  loop.is_by_rows = loop.regularity == Regularity::narrow && is_aligned &&
                    loop.length % (loop.extent[0].value() * pack) == 0 && are_packs_in_rows(terms);
  return {loop, are_cells_aligned};
}

ReductionLoop arrange_reduction(DeviceLimits const& device, Forms& forms, Shape extents, Index axis,
                                int pack, int ragged) {
  int const terms = extents.axes - 1;
  Index const length = extents.extent[terms];
  extents.extent[terms] = std::max<Index>(axis, 2); // it stays a variable, however short it is
  bool const is_narrow = are_offsets_narrow(forms, extents);
  Order order = order_in_memory(forms, extents, false);
  int* const first = order.data();
  int* const last = first + extents.axes;
  auto const move_to_end = [&](int variable) {
    int* const found = std::find(first, last, variable);
    if (found != last) std::rotate(found, found + 1, last);
  };
  // The entries of a pack share their run of terms, so a pack never crosses segments.
  move_to_end(ragged);
  ReductionLoop loop;
  loop.is_narrow = is_narrow;
  loop.along = order[0] == terms;
  if (!loop.along) move_to_end(terms);
  reorder(extents, order);
  reorder(forms, extents.axes, order);
  merge(extents,
        continuations(forms, extents, loop.along ? 1 : 0, extents.axes - (loop.along ? 0 : 1)));
  loop.is_spread =
      device.is_gpu && ((loop.along && ragged >= 0) || !are_packs_aligned(forms, extents, pack));
  loop.is_by_rows = are_packs_in_rows(forms);
  extents.extent[loop.along ? 0 : terms] = 1;
  loop.results = loop_over(extents, pack, whole_rows);
  loop.results.is_spread = loop.is_spread;
  loop.items = Divisor(loop.results.items);

  Index const wanted = resident_threads(device, light_kernel(device));
  Index hops = length;
  if (loop.along) {
    Index const packs = ceil_div(length, pack);
    loop.lanes = static_cast<int>(
        std::bit_ceil(static_cast<unsigned>(std::clamp<Index>(packs, 1, device.warp_size))));
    // Finding a result and joining the lanes' totals cost more than a pack does.
    while (!loop.is_spread && loop.lanes > tuning::least_lanes &&
           packs < tuning::packs_per_lane * loop.lanes &&
           loop.results.items * loop.lanes / 2 >= wanted)
      loop.lanes /= 2;
    hops = packs / loop.lanes;
  }
  Index const least = device.is_gpu ? tuning::least_hops : tuning::cpu_lone_entries / pack;
  loop.parts =
      std::max<Index>(1, std::min(wanted / (loop.results.items * loop.lanes), hops / least));
  return loop;
}

} // namespace sporos::detail::expr

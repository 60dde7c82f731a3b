// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "expr/variables.hpp"

#include <sporos/core/backend/pack.hpp>

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace sporos::detail::expr {

void Forms::add_variable(std::size_t readers, int variable, Index extent) {
  for (std::size_t f = readers; f < list.size(); ++f) list[f].extend(variable, extent);
}

void Forms::add_index(std::size_t first, std::size_t last, std::size_t readers, int variable,
                      Index rows) {
  add_variable(readers, variable, rows);
  for (std::size_t f = first; f < last; ++f) list[f].is_index = true;
  for (std::size_t f = readers; f < list.size(); ++f) list[f].is_taken = true;
  Index jump = 0;
  for (std::size_t f = readers; f < list.size(); ++f) {
    if (list[f].bytes == 0 || list[f].step[variable] == 0) continue;
    jump += std::abs(list[f].step[variable]);
    if (rows > indexed_rows) std::tie(indexed_rows, indexed_bytes) = std::pair(rows, list[f].bytes);
  }
  for (int v = 0; v < std::min(variable, Shape::most); ++v) {
    auto const follows = [v](Form const& form) { return v < form.variables && form.step[v] != 0; };
    if (std::any_of(list.data() + first, list.data() + last, follows)) jumps[v] += jump;
  }
}

Order order_in_memory(Forms const& forms, Shape const& extents, bool leads) {
  auto const key = [&](int v) {
    Index distance = leads ? std::abs(forms.list.front().step[v]) : forms.jumps[v];
    for (Forms::Form const& form : forms.list)
      distance += !leads && form.bytes > 0 ? std::abs(form.step[v]) : 0;
    return std::tuple(extents.extent[v] == 1, distance == 0, distance, -v);
  };
  Order order{};
  for (int v = 0; v < extents.axes; ++v) {
    int place = 0;
    for (int other = 0; other < extents.axes; ++other) place += key(other) < key(v) ? 1 : 0;
    order[place] = v;
  }
  return order;
}

namespace {

void permute(Index* values, int count, Order const& order) {
  std::array<Index, Shape::most> old{};
  std::copy_n(values, count, old.begin());
  for (int v = 0; v < count; ++v) values[v] = old[order[v]];
}

} // namespace

void reorder(Shape& extents, Order const& order) {
  permute(extents.extent, extents.axes, order);
}

void reorder(Forms& forms, int count, Order const& order) {
  for (Forms::Form const& form : forms.list) permute(form.step, count, order);
  permute(forms.jumps, count, order);
}

unsigned continuations(Forms const& forms, Shape const& extents, int first, int last) {
  unsigned continued = 0;
  for (int v = first + 1; v < last && extents.extent[v] != 1; ++v) {
    auto const goes_on = [&](Forms::Form const& form) {
      return form.step[v] == form.step[v - 1] * extents.extent[v - 1];
    };
    if (std::all_of(forms.list.begin(), forms.list.end(), goes_on)) continued |= 1U << v;
  }
  return continued;
}

void merge(Shape& extents, unsigned continued) {
  for (int v = extents.axes - 1; v > 0; --v) {
    if (((continued >> v) & 1U) != 0) extents.extent[v - 1] *= std::exchange(extents.extent[v], 1);
  }
}

bool are_packs_aligned(Forms const& forms, Shape const& extents, int pack) {
  return std::all_of(forms.list.begin(), forms.list.end(), [&](Forms::Form const& form) {
    if (form.bytes == 0 || form.step[0] != 1) return true;
    auto const alignment = std::min<Index>(Index{pack} * form.bytes, pack_bytes);
    bool aligned = form.address % alignment == 0;
    for (int v = 1; v < form.variables; ++v) {
      bool const stays = v < extents.axes && extents.extent[v] == 1;
      aligned = aligned && (stays || form.step[v] * form.bytes % alignment == 0);
    }
    return aligned;
  });
}

bool are_packs_in_rows(Forms const& forms) {
  return std::all_of(forms.list.begin(), forms.list.end(), [](Forms::Form const& form) {
    if (form.is_index) return form.step[0] == 0;
    return form.bytes == 0 || form.step[0] == 1 || (form.step[0] == 0 && !form.is_taken);
  });
}

bool are_offsets_narrow(Forms const& forms, Shape const& extents) {
  return std::all_of(forms.list.begin(), forms.list.end(), [&](Forms::Form form) {
    for (int v = 0; v < extents.axes; ++v) form.extend(v, extents.extent[v]);
    return form.lowest >= 0 && form.highest <= INT32_MAX;
  });
}

PerAxis packed_like(Forms const& forms, Shape const& extents) {
  Order const order = order_in_memory(forms, extents, false);
  PerAxis strides{};
  Index size = 1;
  for (int v = 0; v < extents.axes; ++v) {
    strides[order[v]] = size;
    size *= extents.extent[order[v]];
  }
  return strides;
}

} // namespace sporos::detail::expr

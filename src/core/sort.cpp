// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/sort.hpp"

#include <sporos/core/detail/launcher.hpp>

#include <algorithm>
#include <utility>

namespace sporos::detail {
namespace {

/// The counters of a digit, and the lines they write to, stay in a core's own caches.
constexpr int most_digit_bits = 11;

/// One stable counting pass. Each part of the input has a counter for each digit.
void sort_by_digit(Context& context, KeyedValues from, KeyedValues to, Index count, int shift,
                   int bits) {
  Context::Scope const scope(context);
  Index const digits = Index{1} << bits;
  DeviceLimits const& device = context.limits();
  Index const parts = std::clamp<Index>(count / digits, 1,
                                        device.multiprocessors * device.threads_per_multiprocessor);
  auto* const counters = context.take<std::uint32_t>(parts * digits);
  auto const mask = static_cast<std::uint32_t>(digits - 1);

  for_each(
      context, "count_digits", parts,
      KOKKOS_LAMBDA(Index part) {
        std::uint32_t* const own = counters + (part * digits);
        for (Index digit = 0; digit < digits; ++digit) own[digit] = 0;
        Index const end = part_begin(count, parts, part + 1);
        for (Index i = part_begin(count, parts, part); i < end; ++i) {
          ++own[(from.keys[i] >> shift) & mask];
        }
      },
      count / parts);
  scan(
      context, "scan_digits", parts * digits,
      KOKKOS_LAMBDA(Index i, std::uint32_t& before, bool is_final) {
        std::uint32_t& counter = counters[(i % parts * digits) + (i / parts)];
        std::uint32_t const own = counter;
        if (is_final) counter = before;
        before += own;
      });
  for_each(
      context, "place_digits", parts,
      KOKKOS_LAMBDA(Index part) {
        std::uint32_t* const own = counters + (part * digits);
        Index const end = part_begin(count, parts, part + 1);
        for (Index i = part_begin(count, parts, part); i < end; ++i) {
          std::uint32_t const key = from.keys[i];
          std::uint32_t const place = own[(key >> shift) & mask]++;
          to.keys[place] = key;
          to.values[place] = from.values[i];
        }
      },
      count / parts);
}

} // namespace

KeyedValues stable_sort(Context& context, KeyedValues pairs, Index count, int key_bits) {
  if (count == 0 || key_bits == 0) return pairs;
  KeyedValues spare{context.take<std::uint32_t>(count), context.take<std::uint32_t>(count)};
#ifdef SPOROS_BACKEND_CUDA
  if (context.limits().is_gpu) return stable_sort_with_cub(context, pairs, spare, count, key_bits);
#endif
  auto const digit_bits = static_cast<int>(ceil_div(key_bits, ceil_div(key_bits, most_digit_bits)));
  for (int shift = 0; shift < key_bits; shift += digit_bits) {
    sort_by_digit(context, pairs, spare, count, shift, digit_bits);
    std::swap(pairs, spare);
  }
  return pairs;
}

} // namespace sporos::detail

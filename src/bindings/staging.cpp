// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bindings/staging.hpp"

#include "core/elementwise.hpp"

#include <algorithm>
#include <cstdint>

namespace sporos::detail::bindings {
namespace {

bool is_lacking(Type type) {
  return (type == Type::float16 && !HalfPrecision<Half>) ||
         (type == Type::bfloat16 && !HalfPrecision<BrainHalf>);
}

constexpr std::uint32_t infinite_bits = 0x7f800000;

/// A `float16` whose bits are moved to their places in a `float` is 2^112 times too small.
KOKKOS_FUNCTION float from_half(std::uint32_t half) {
  std::uint32_t const moved = (half & 0x7fffU) << 13U;
  auto size = Kokkos::bit_cast<float>(moved + (112U << 23U));
  if ((half & 0x7c00U) == 0x7c00U) size = Kokkos::bit_cast<float>(moved | infinite_bits);
  if ((half & 0x7c00U) == 0) size = static_cast<float>(half & 0x3ffU) * 0x1p-24F;
  return Kokkos::bit_cast<float>(Kokkos::bit_cast<std::uint32_t>(size) | ((half & 0x8000U) << 16U));
}

/// Drops the low bits, to the nearest, and at a tie to the even.
KOKKOS_FUNCTION std::uint32_t rounded_off(std::uint32_t bits, unsigned count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1U)) >> count;
}

KOKKOS_FUNCTION std::uint32_t to_half(std::uint32_t bits) {
  std::uint32_t const sign = (bits >> 16U) & 0x8000U;
  std::uint32_t const size = bits & 0x7fffffffU;
  std::uint32_t const exponent = size >> 23U;
  if (size > infinite_bits) return sign | 0x7e00U;
  if (exponent > 142) return sign | 0x7c00U;
  if (exponent > 112) return sign | rounded_off(size - (112U << 23U), 13);
  return exponent < 102 ? sign : sign | rounded_off((size & 0x7fffffU) | 0x800000U, 126 - exponent);
}

KOKKOS_FUNCTION std::uint32_t to_brain_half(std::uint32_t bits) {
  return (bits & 0x7fffffffU) > infinite_bits ? (bits >> 16U) | 0x40U : rounded_off(bits, 16);
}

struct HalfCopy {
  float* wide;
  std::uint16_t* narrow;
  bool is_brain;
  bool widens;

  KOKKOS_FUNCTION void operator()(Offsets<2> const& at) const {
    if (widens) {
      std::uint32_t const half = narrow[at[1]];
      wide[at[0]] = is_brain ? Kokkos::bit_cast<float>(half << 16U) : from_half(half);
    } else {
      auto const bits = Kokkos::bit_cast<std::uint32_t>(wide[at[0]]);
      narrow[at[1]] = static_cast<std::uint16_t>(is_brain ? to_brain_half(bits) : to_half(bits));
    }
  }
};

void copy_halves(Context const& context, Array const& wide, Array const& narrow, bool widens) {
  for_each_element(
      context, "halves",
      HalfCopy{wide.as<float>(), narrow.as<std::uint16_t>(), narrow.type == Type::bfloat16, widens},
      wide, narrow);
}

} // namespace

bool needs_staging(Array const& array) {
  return is_lacking(array.type) || *std::ranges::min_element(array.stride) < 0 ||
         reinterpret_cast<std::uintptr_t>(array.data) % size_of(array.type) != 0;
}

Array staged(Context& context, Array const& array) {
  Array copied = temporary(context, is_lacking(array.type) ? Type::float32 : array.type,
                           array.shape, row_major_order(array.shape));
  copied.name = array.name;
  if (is_lacking(array.type)) {
    copy_halves(context, copied, array, true);
  } else {
    copy(context, copied.as_reals(), array.as_reals());
  }
  return copied;
}

void write_back(Context const& context, Array const& original, Array const& temporary) {
  if (is_lacking(original.type)) {
    copy_halves(context, temporary, original, false);
  } else {
    copy(context, original.as_reals(), temporary.as_reals());
  }
}

} // namespace sporos::detail::bindings

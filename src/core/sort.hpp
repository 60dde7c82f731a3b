// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>
#include <sporos/core/detail/context.hpp>

#include <cstdint>

namespace sporos::detail {

struct KeyedValues {
  std::uint32_t* keys;
  std::uint32_t* values;
};

/// Sorts pairs by the low `key_bits` of their keys. Unlike Kokkos's `sort_by_key` it is stable, is
/// parallel on the host, and takes its memory from the context. The input is overwritten, and the
/// result lies either there or in temporaries.
KeyedValues stable_sort(Context& context, KeyedValues pairs, Index count, int key_bits);

#ifdef SPOROS_BACKEND_CUDA
inline constexpr bool has_cub = true;
KeyedValues stable_sort_with_cub(Context& context, KeyedValues pairs, KeyedValues spare,
                                 Index count, int key_bits);
#else
inline constexpr bool has_cub = false;
#endif

} // namespace sporos::detail

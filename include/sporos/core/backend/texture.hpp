// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/which.hpp>
#include <sporos/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>

namespace sporos::detail {

/// Whether images in a memory space can be hardware textures. Elsewhere software stands in.
template <class Space>
inline constexpr bool has_textures =
#ifdef SPOROS_BACKEND_CUDA
    std::same_as<Space, Kokkos::CudaSpace>;
#else
    false;
#endif

/// Reads a texture object at a point in the order of the axes, with pixel centres at 0.5, 1.5, ...
template <int Dims>
KOKKOS_FORCEINLINE_FUNCTION float fetch([[maybe_unused]] Index texture,
                                        [[maybe_unused]] float const (&at)[Dims]) {
#if SPOROS_CUDA_ARCH
  auto const object = static_cast<cudaTextureObject_t>(texture);
  if constexpr (Dims == 1) {
    return tex1D<float>(object, at[0]);
  } else if constexpr (Dims == 2) {
    return tex2D<float>(object, at[1], at[0]);
  } else {
    return tex3D<float>(object, at[2], at[1], at[0]);
  }
#else
  Kokkos::abort("sporos: a hardware texture can be read only by a kernel on its device");
  return 0;
#endif
}

} // namespace sporos::detail

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>

#include <array>
#include <memory>
#include <string>

// Hardware textures of `float`, on the device of a CUDA instance. Other builds never get here:
// `has_textures` sends them to software.

namespace sporos::detail {

struct TextureFormat {
  int dims = 0;
  std::array<Index, 3> extent{}; ///< from the fastest axis on
  bool linear = false;           ///< or else the nearest pixel
  bool zero_border = false;      ///< or else the nearest pixel's value
};

/// The largest extents of a texture with `dims` axes, from the fastest on.
std::array<Index, 3> largest_texture(Context const& context, int dims);

struct Texture {
  Index object = 0; ///< what a kernel reads it by
  void* pixels = nullptr;
  TextureFormat format;
};

/// An uninitialised texture. Freeing it waits for the device, as freeing a View does.
std::shared_ptr<Texture const> make_texture(Context const& context, std::string const& label,
                                            TextureFormat const& format);

/// Queues the copy of packed pixels from the device's memory.
void write_texture(Context const& context, Texture const& texture, float const* pixels);

} // namespace sporos::detail

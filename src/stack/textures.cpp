// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/stack/texture_stack.hpp>

#include <sporos/core/backend/which.hpp>

#include "core/backend/texture.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"

#include <cstdint>
#include <memory>

#ifdef SPOROS_BACKEND_CUDA

namespace sporos::detail::stack {

void require_texture_fits(Context const& context, Array const& image) {
  int const dims = image.shape.rank();
  auto const most = largest_texture(context, dims);
  for (int axis = 0; axis < dims; ++axis) {
    if (image.shape.extent[axis] <= most[dims - 1 - axis]) continue;
    fail<LimitError>(context.function(), image.name, " has shape ", image.shape, ", but axis ",
                     axis, " of a texture has at most ", most[dims - 1 - axis],
                     " entries on this device");
  }
}

Array texture_staging(Context& context, Array const& image) {
  return temporary(context, Type::float32, image.shape, row_major_order(image.shape));
}

void set_texture(Context const& context, MemberTable& table, Index slot, Array const& image,
                 Sampler const& sampler) {
  if (image.shape.size() == 0)
    return table.replace(context, slot, image, nullptr, Storage::borrowed);
  if (table.owns_one_like(slot, image))
    return write_texture(context, *static_cast<Texture const*>(table.owner(slot)),
                         image.as<float>());

  int const dims = image.shape.rank();
  TextureFormat format{dims, {}, sampler.filter == Filter::linear, sampler.border == Border::zero};
  for (int axis = 0; axis < dims; ++axis) format.extent[dims - 1 - axis] = image.shape.extent[axis];
  auto const texture = make_texture(context, table.allocation_label(slot), format);
  write_texture(context, *texture, image.as<float>());
  // The record has the texture object in place of an address.
  Array member = image;
  member.data = address_in<void>(&texture->object);
  table.replace(context, slot, member, texture, Storage::own);
}

} // namespace sporos::detail::stack

#endif

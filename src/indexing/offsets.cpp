// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/offsets.hpp"

#include "core/messages.hpp"
#include "core/scalars.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <cstddef>
#include <cstdint>

namespace sporos::detail {

Index offset_at(Context const& context, Array const& offsets, Index position) {
  std::int64_t bits = 0;
  int const size = size_of(offsets.type);
  context.download(&bits, offsets.as<std::byte>() + (position * offsets.stride[0] * size), size);
  return Scalars(&bits, offsets.type).integer(0);
}

void check_offsets(Context const& context, Array const& offsets, Array const& model, int axis) {
  Scalars const entries(offsets);
  Index const count = offsets.shape.extent[0];
  Index const stride = offsets.stride[0];
  Index const length = model.shape.extent[axis];
  Index const bad = reduce<Kokkos::Min>(
      context, "check_offsets", count, KOKKOS_LAMBDA(Index i, Index & first) {
        Index const offset = entries.integer(i * stride);
        Index const before = i > 0 ? entries.integer((i - 1) * stride) : 0;
        if (i < first && (offset < before || offset > length)) first = i;
      });
  if (bad >= count) return;
  Index const offset = offset_at(context, offsets, bad);
  if (offset >= 0 && offset <= length) {
    fail<IndexError>(context.function(), "offset ", offset, " at position ", bad, " of ",
                     offsets.name, " is less than the one before it, ",
                     offset_at(context, offsets, bad - 1));
  }
  fail<IndexError>(context.function(), "offset ", offset, " at position ", bad, " of ",
                   offsets.name, " is outside ", model.name, " (axis ", axis, " has ", length,
                   " entries)");
}

} // namespace sporos::detail

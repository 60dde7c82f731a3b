// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>
#include <sporos/core/backend/texture.hpp>
#include <sporos/stack/interpolate.hpp>
#include <sporos/stack/stack.hpp>
#include <type_traits>

namespace sporos::detail::stack {

/// Throws `LimitError` unless the device has textures of this shape.
void require_texture_fits(Context const& context, Array const& image);

/// Queues the copy of a packed image of `float` into the slot's hardware texture, which is made
/// anew unless it has that shape.
void set_texture(Context const& context, MemberTable& table, Index slot, Array const& image,
                 Sampler const& sampler);

/// A packed temporary of `float` with the shape of `image`.
Array texture_staging(Context& context, Array const& image);

/// One texture, in a kernel: `texture(row, col)` is its value there.
template <int Dims, bool InHardware>
class DeviceTexture : public MemberShape<Dims> {
public:
  KOKKOS_FORCEINLINE_FUNCTION DeviceTexture(Index const* record, Sampler const& sampler)
      : MemberShape<Dims>(record), record_(record), sampler_(sampler) {}

  template <class... X>
  KOKKOS_FORCEINLINE_FUNCTION float operator()(X... x) const {
    static_assert(sizeof...(X) == Dims && (std::is_arithmetic_v<X> && ...),
                  "sporos: a texture takes one plain number for each axis");
    float const point[Dims] = {static_cast<float>(x)...};
    if constexpr (InHardware) {
      return from_hardware(point);
    } else {
      return interpolate_at(*this, address_in<float const>(record_), sampler_, point);
    }
  }

private:
  /// The unit filters linearly, and has the borders `clamp` and `zero`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float from_hardware(float const (&point)[Dims]) const {
    Index const texture = record_[0];
    if (texture == 0) return 0;
    float at[Dims];
    bool in_one_fetch = sampler_.filter == Filter::linear;
    SPOROS_UNROLL
    for (int d = 0; d < Dims; ++d) {
      auto const extent = static_cast<float>(this->extent_int(d));
      auto const map = pixel_map(sampler_.coordinates, extent);
      float const position = (point[d] * map.scale) + map.shift;
      float const margin = sampler_.border <= Border::zero ? 2 : 0;
      in_one_fetch = in_one_fetch && position >= -margin && position <= extent - 1 + margin;
      at[d] = position + 0.5F;
    }
    return in_one_fetch ? fetch(texture, at) : tap_by_tap(texture, point);
  }

  /// Each tap is a fetch at a pixel's centre. An offset holds the pixel's indices as bit fields.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float tap_by_tap(Index texture,
                                                             float const (&point)[Dims]) const {
    constexpr int bits = 63 / Dims;
    Index field[Dims];
    for (int d = 0; d < Dims; ++d) field[d] = Index{1} << (d * bits);
    return Footprint<most_taps, float, Dims>(*this, sampler_, point)
        .value(sampler_, field, [texture](Index offset) {
          float centre[Dims];
          for (int d = 0; d < Dims; ++d) {
            Index const index = d + 1 < Dims ? offset % (Index{1} << (bits % 63)) : offset;
            centre[d] = static_cast<float>(static_cast<int>(index)) + 0.5F;
            offset >>= bits;
          }
          return fetch(texture, centre);
        });
  }

  Index const* record_;
  Sampler sampler_;
};

/// All the textures of a stack as one kernel argument.
template <int Rank, int Dims, bool InHardware>
class DeviceTextures : public DeviceTable<Rank, Dims> {
public:
  DeviceTextures() = default;

  DeviceTextures(MemberTable const& table, Sampler const& sampler)
      : DeviceTable<Rank, Dims>(table), sampler_(sampler) {}

  template <class... I>
  KOKKOS_FORCEINLINE_FUNCTION DeviceTexture<Dims, InHardware> operator()(I... position) const {
    return {this->record(position...), sampler_};
  }

private:
  Sampler sampler_;
};

} // namespace sporos::detail::stack

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/global_memory.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/backend/warp.hpp>
#include <sporos/stack/detail/taps.hpp>

#include "stack/job.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

#include <type_traits>

// What the general kernels share: the forms they are compiled in, and a thread's way along its
// points.

namespace sporos::detail::stack {

/// A `Direct` kernel has pixels of type `Real`, and 32-bit offsets. The others take any member, and
/// the one of three axes also stands in for fewer, with leading axes of one pixel.
template <class RealType, int Dims, int Taps, bool Direct>
struct KernelForm {
  using Real = RealType;
  using Int = std::conditional_t<Direct, int, Index>;
  static constexpr int dims = Dims;
  static constexpr int taps = Taps;
  static constexpr bool direct = Direct;
  static constexpr bool padded = !Direct && Dims == 3;

  /// Teams on a multiprocessor, which sets how many registers a thread may have.
  static constexpr int resident = sizeof(Real) * Dims * Taps > 48 ? 2 : 3;
};

template <class Real>
using Bilinear = KernelForm<Real, 2, 2, true>;

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real between(Real a, Real b, Real fraction) {
  return ((1 - fraction) * a) + (fraction * b);
}

/// Which of its points a thread takes.
struct EveryStep {
  KOKKOS_FORCEINLINE_FUNCTION static constexpr bool has(int /*step*/) { return true; }
};

/// The lanes of a warp may differ in these, so they cannot work together.
struct SomeSteps {
  unsigned bits = 0;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(int step) const {
    return ((bits >> step) & 1U) != 0;
  }
};

/// The walk's threads, and idle ones to keep every warp whole.
inline Index whole_teams(PointSchedule const& schedule) {
  return ceil_div(schedule.threads(), gpu_team_size) * gpu_team_size;
}

template <class Real>
[[gnu::noinline]] KOKKOS_FUNCTION Real read_converted(Scalars pixels, Index at) {
  return pixels.get<Real>(at);
}

/// One member in registers. Offsets count scalars.
template <class F>
struct Image {
  using Real = typename F::Real;
  using Int = typename F::Int;

  void* data = nullptr; ///< null if the member is empty, or the point is skipped
  Int extent[F::dims] = {};
  Int stride[F::dims] = {};
  Int channel_stride = 0;

  KOKKOS_FORCEINLINE_FUNCTION void load(Members const& members, int slot, int dims) {
    data = nullptr;
    if (slot < 0) return;
    data = members.data<void>(slot);
    int const parts = members.format.parts;
    SPOROS_UNROLL
    for (int d = 0; d < F::dims; ++d) {
      int const axis = F::padded ? d - (F::dims - dims) : d;
      extent[d] = axis < 0 ? 1 : static_cast<Int>(members.extent(slot, axis));
      stride[d] = axis < 0 ? 0 : static_cast<Int>(members.stride(slot, axis)) * parts;
    }
    channel_stride =
        members.format.rank > dims ? static_cast<Int>(members.stride(slot, dims)) * parts : 1;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Int channel(Members const& members, int number) const {
    return (number * channel_stride) + members.first_part;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real read(Members const& members, Int at) const {
    if constexpr (F::direct) {
      return load_constant(static_cast<Real const*>(data) + at);
    } else if constexpr (F::padded) {
      return read_converted<Real>(Scalars(data, members.format.type), at);
    } else {
      return Scalars(data, members.format.type).get<Real>(at);
    }
  }
};

/// Where a thread is among its points, and the taps of the point there.
template <class F>
struct Cursor {
  using Real = typename F::Real;

  SampleJob const& job;
  Members const& members;
  Place at;
  int count;
  int lane;
  int slot = -1;
  Image<F> image;
  Real origin[F::dims] = {};
  Real spacing[F::dims] = {};

  AxisTaps<F::taps, Real, typename F::Int> axes[F::dims];
  bool live;   ///< the point touches pixels
  bool is_nan; ///< it would, but for a coordinate that is not finite

  KOKKOS_FORCEINLINE_FUNCTION Cursor(SampleJob const& of, Members const& on, Index thread)
      : job(of), members(on), lane(static_cast<int>(thread) & (of.schedule.lanes() - 1)) {
    PointSchedule::Start const start = job.schedule.start(thread);
    at = start.at;
    count = start.count;
  }

  /// How often to step where the lanes of a warp must stay together.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int warp_steps() const {
    return warp::size > 1 ? job.schedule.steps : count;
  }

  /// The job's number for an axis of the form, which is negative for padding.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int axis_of(int d) const {
    return F::padded ? d - (F::dims - job.dims) : d;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real weight() const {
    return job.weights != nullptr ? static_cast<Real const*>(job.weights)[at[at_weights]] : 1;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real& value(int channel) const {
    return static_cast<Real*>(job.values)[at[at_values] + (channel * job.channel_stride)];
  }

  /// Finds the taps of the current point. Nothing is read unless the point is `wanted`.
  KOKKOS_FORCEINLINE_FUNCTION void locate(bool wanted) {
    auto const* const coords = static_cast<Real const*>(job.coords) + at[at_coords];
    Real x[F::dims];
    SPOROS_UNROLL
    for (int d = 0; d < F::dims; ++d)
      x[d] = wanted && axis_of(d) >= 0 ? coords[axis_of(d) * job.coord_stride] : 0;
    if (wanted) turn_to(job.picker(at[at_slot]));

    bool finite = true;
    bool reaches = true;
    SPOROS_UNROLL
    for (int d = 0; d < F::dims; ++d) {
      if (axis_of(d) < 0) {
        axes[d] = {{}, {1}, {}, false, true};
        continue;
      }
      if (job.framed) x[d] = (x[d] - origin[d]) / spacing[d];
      auto const extent = image.extent[d];
      axes[d].place(job.sampler, pixel_map(job.sampler.coordinates, static_cast<Real>(extent)),
                    x[d], extent);
      finite = finite && is_finite(x[d]);
      reaches = reaches && axes[d].reaches;
    }
    bool const has_pixels = wanted && image.data != nullptr;
    live = has_pixels && finite && reaches;
    is_nan = has_pixels && !finite;
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION void turn_to(int next) {
    if (next == slot) return;
    slot = next;
    image.load(members, slot, F::padded ? job.dims : F::dims);
    if (!job.framed || slot < 0) return;
    SPOROS_UNROLL
    for (int d = 0; d < F::dims; ++d) {
      if (axis_of(d) < 0) continue;
      origin[d] = job.origin.get<Real>(slot, axis_of(d));
      spacing[d] = job.spacing.get<Real>(slot, axis_of(d));
    }
  }
};

} // namespace sporos::detail::stack

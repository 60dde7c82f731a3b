// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/writer.hpp>
#include <sporos/core/detail/axis_rule.hpp>
#include <sporos/stack/detail/erased_call.hpp>

#include "core/grid.hpp"
#include "core/scalars.hpp"
#include "stack/members.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>

// A checked call in the one form that the kernels take: points, each with a member and channels.

namespace sporos::detail::stack {

/// What a point has an offset in.
enum Stream : std::uint8_t {
  at_position, ///< along the axis that a thread walks
  at_slot,     ///< in `which`, or else the slot itself
  at_coords,
  at_values,
  at_weights,
  at_d_coords,
  at_d_weights,
  stream_count
};

using Place = Kokkos::Array<Index, stream_count>;

/// Deals the points out to threads. From its lowest bits up, a thread's number gives its lane among
/// the channels, its place in a span of neighbouring points, and its row. It then takes up to
/// `steps` points, a jump apart.
struct PointSchedule {
  Grid<stream_count> rows;
  Place stride{}; ///< between neighbouring points
  Place jump{};   ///< between a thread's points
  Index length = 0;
  int steps = 1;
  int span_bits = 0;
  int jump_bits = 0;
  int lane_bits = 0;

  struct Start {
    Place at;
    int count; ///< of the thread's points
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int lanes() const { return 1 << lane_bits; }
  [[nodiscard]] Index threads() const { return rows.size << (span_bits + lane_bits); }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Start start(Index thread) const {
    Index const row = thread >> (span_bits + lane_bits);
    int const place = static_cast<int>(thread >> lane_bits) & ((1 << span_bits) - 1);
    Start first{rows(row < rows.size ? row : 0), 0};
    SPOROS_UNROLL
    for (int n = 0; n < stream_count; ++n) first.at[n] += place * stride[n];
    Index const left = (length - first.at[at_position] + (1 << jump_bits) - 1) >> jump_bits;
    if (row < rows.size) first.count = static_cast<int>(Kokkos::clamp<Index>(left, 0, steps));
    return first;
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance(Place& at) const {
    SPOROS_UNROLL
    for (int n = 0; n < stream_count; ++n) at[n] += jump[n];
  }
};

/// Gives a point's slot, or -1 if it is skipped.
struct Picker {
  Scalars which;
  unsigned const* words = nullptr; ///< `which`, if an index of 32 or 64 bits in range is the slot
  int words_each = 0;
  int axes = 0; ///< 0 without `which`
  Index axis_stride = 0;
  AxisRule rule[max_rank];
  int pitch[max_rank] = {}; ///< the extents of the slots' numbering

  KOKKOS_FORCEINLINE_FUNCTION int operator()(Index at) const {
    if (axes == 0) return static_cast<int>(at);
    Index slot = 0;
    SPOROS_NO_UNROLL
    for (int axis = 0; axis < axes && slot >= 0; ++axis) {
      Index const position = rule[axis](which.integer(at + (axis * axis_stride)));
      slot = position < 0 ? -1 : (slot * pitch[axis]) + position;
    }
    return static_cast<int>(slot);
  }
};

/// The origins or the spacings of `frames`.
struct FrameTable {
  Scalars entries;
  Index slot_stride = 0;
  Index axis_stride = 0;

  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real get(int slot, int axis) const {
    return entries.get<Real>((slot * slot_stride) + (axis * axis_stride));
  }
};

/// The arrays hold numbers of the type `real`, and are null where the call has none.
struct SampleJob {
  Type real = Type::float32;
  int dims = 0;
  Sampler sampler;
  PointSchedule schedule;
  Picker picker;
  Members images;
  Members targets;
  FrameTable origin;
  FrameTable spacing;
  void const* coords = nullptr;
  void* values = nullptr;
  void const* weights = nullptr;
  void* d_coords = nullptr;
  void* d_weights = nullptr;
  Index coord_stride = 0;
  Index d_coord_stride = 0;
  Index channel_stride = 0; ///< in `values`
  int channels = 1;
  bool framed = false;
  bool summed = false;    ///< a thread's points all go to one value
  bool overwrite = false; ///< of `d_coords` and `d_weights`
  bool all_small = false; ///< offsets within each member fit in 32 bits
};

/// How a deposit's terms reach `SampleJob::targets`. Each member's address stands in for the
/// writer's words or, in a reproducible sum, points among its scales.
struct MemberWriter {
  Writer writer{};
  WriterThread worker{};

  /// On a GPU, only a kernel that takes `AnyWords` has fixed-point or wider ones.
  template <bool AnyWords, class Real>
  KOKKOS_FORCEINLINE_FUNCTION void add(void* member, Index at, Real term) const {
    if (AnyWords && writer.scales != nullptr) {
      writer.add_in_passes<shared_ways<>>(
          worker, (static_cast<std::int32_t*>(member) - writer.scales) + at, term);
    } else {
      Writer own = writer;
      own.words = member;
      if (on_device && !AnyWords) own.is_wide = false;
      own.add<shared_ways<>>(worker, at, term);
    }
  }
};

/// Chooses the walk over `points`. With `summed`, a thread takes the whole last axis.
PointSchedule schedule_points(DeviceLimits const& device, Shape const& points,
                              std::array<PerAxis, stream_count> const& strides, int channels,
                              bool summed);

void launch_sample(Context const& context, SampleJob const& job);

/// The gradients of the coordinates and of the weights.
void launch_slopes(Context const& context, SampleJob const& job);

/// The threads of a CPU that share a walk.
int cpu_workers(DeviceLimits const& device, PointSchedule const& schedule);

/// On a CPU, a plan that is exclusive deals the slots out to the threads.
void launch_deposit(Context const& context, SampleJob const& job, WriteMode mode,
                    MemberWriter const& to);

/// Whether the job has two axes, the linear filter, no weights or frames, and these members in its
/// own type.
bool is_bilinear(SampleJob const& job, Members const& members);

enum class Work : std::uint8_t { values, slopes, add };

/// One thread's share of such a job, on the first part of each element.
void run_planar_on_cpu(Work work, SampleJob const& job, MemberWriter const& to, Index thread);

/// Whether it is also one for the GPU kernels of planar.cpp.
bool is_planar(Context const& context, SampleJob const& job, Members const& members);
void launch_planar_sample(Context const& context, SampleJob const& job);

/// Does a deposit, and the coordinates' gradient too if the job has one.
void launch_planar_adjoint(Context const& context, SampleJob const& job);

} // namespace sporos::detail::stack

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The commonest call on a CPU: two axes, the linear filter, and no weights or frames.
//
// Loops that vectorise take the easy points, those between four finite pixels. They mark the
// others, and leave them to the general code.

#include "core/widest_vectors.hpp"
#include "stack/deposit.hpp"
#include "stack/sample.hpp"
#include "stack/slopes.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <type_traits>

namespace sporos::detail::stack {
namespace {

struct MarkedSteps {
  bool const* marks;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(int step) const { return marks[step]; }
};

using One = std::integral_constant<int, 1>;

/// The entries of some points in one of the arrays over the points.
template <class Real>
struct PointEntries {
  Real* first;
  Index jump;
  Index stride;

  /// Calls `f(i, first entry, second entry)`. The usual strides get a loop that knows them.
  template <class F>
  void for_each(int count, F const& f) const {
    auto const loop = [&](auto const between_points, auto const between_entries) {
      Real* const at = first;
      for (int i = 0; i < count; ++i)
        f(i, at + (i * between_points), at + (i * between_points) + between_entries);
    };
    if (jump == 1) return loop(One{}, stride);
    if (jump == 2 && stride == 1) return loop(std::integral_constant<Index, 2>{}, One{});
    loop(jump, stride);
  }

  template <class F>
  void for_each(One /*count*/, F const& f) const {
    f(0, first, first + stride);
  }

  [[nodiscard]] PointEntries channel(int c) const { return {first + (c * stride), jump, 0}; }
};

/// Some points of a thread that lie on one image, of at least 2 x 2 pixels.
template <class Real, int Size>
struct PointBlock {
  template <class T>
  using Column = std::array<T, Size>;

  SampleJob const& job;
  Place const& start; ///< of the thread
  Image<Bilinear<Real>> const& image;
  PixelMap<Real> maps[2];
  int first_step = 0;
  std::conditional_t<Size == 1, One, int> count{};
  Column<int> easy;
  Column<int> offset; ///< of the first of the four pixels; 0 unless the point is between four
  Column<Real> down;  ///< the distance from that pixel
  Column<Real> across;
  Column<Real[2]> above; ///< the pixels of one channel
  Column<Real[2]> below;

  PointBlock(SampleJob const& job, Place const& start, Image<Bilinear<Real>> const& image)
      : job(job), start(start), image(image) {
    for (int d = 0; d < 2; ++d)
      maps[d] = pixel_map(job.sampler.coordinates, static_cast<Real>(image.extent[d]));
  }

  template <class T>
  [[nodiscard]] auto entries(T* data, Stream stream, Index stride) const {
    using Entry = std::conditional_t<std::is_const_v<T>, Real const, Real>;
    Index const jump = job.schedule.jump[stream];
    return PointEntries<Entry>{static_cast<Entry*>(data) + start[stream] + (first_step * jump),
                               jump, stride};
  }

  [[nodiscard]] PointEntries<Real> values(int c) const {
    return entries(job.values, at_values, job.channel_stride).channel(c);
  }

  [[nodiscard]] Real* channel(int c) const {
    return static_cast<Real*>(image.data) + (c * image.channel_stride);
  }

  /// Takes as many of the steps from `begin` up to `end` as it has room for.
  void locate(int begin, int end) {
    first_step = begin;
    if constexpr (Size > 1) count = std::min(end - begin, Size);
    auto const last_row = static_cast<Real>(image.extent[0] - 1);
    auto const last_column = static_cast<Real>(image.extent[1] - 1);
    int const steps[] = {image.stride[0], image.stride[1]};
    entries(job.coords, at_coords, job.coord_stride).for_each(count, [&](int i, auto x0, auto x1) {
      down[i] = (*x0 * maps[0].scale) + maps[0].shift;
      across[i] = (*x1 * maps[1].scale) + maps[1].shift;
    });
    for (int i = 0; i < count; ++i) {
      easy[i] = int{down[i] >= 0} & int{down[i] < last_row} & int{across[i] >= 0} &
                int{across[i] < last_column};
    }
    // Only a loop that converts without a condition may be vectorised.
    for (int i = 0; i < count; ++i) {
      down[i] = easy[i] != 0 ? down[i] : 0;
      across[i] = easy[i] != 0 ? across[i] : 0;
    }
    for (int i = 0; i < count; ++i) {
      auto const row = static_cast<int>(down[i]);
      auto const column = static_cast<int>(across[i]);
      offset[i] = (row * steps[0]) + (column * steps[1]);
      down[i] -= static_cast<Real>(row);
      across[i] -= static_cast<Real>(column);
    }
  }

  /// The upper pixels mostly came with the points before.
  void expect() const {
    Real const* const lower = channel(0) + image.stride[0];
    for (int i = 0; i < count; ++i) prefetch(lower + offset[i]);
  }

  void read(int c) {
    Real const* const upper = channel(c);
    Real const* const lower = upper + image.stride[0];
    Index const right = image.stride[1];
    if (right == 1) {
      for (int i = 0; i < count; ++i) {
        std::memcpy(above[i], upper + offset[i], sizeof(above[i]));
        std::memcpy(below[i], lower + offset[i], sizeof(below[i]));
      }
    } else {
      for (int i = 0; i < count; ++i) {
        for (int k = 0; k < 2; ++k) {
          above[i][k] = upper[offset[i] + (k * right)];
          below[i][k] = lower[offset[i] + (k * right)];
        }
      }
    }
  }

  /// Adds `above` and `below` to the pixels of the easy points.
  void add(int c, MemberWriter const to) const {
    Index const upper = Index{c} * image.channel_stride;
    Index const lower = upper + image.stride[0];
    Index const right = image.stride[1];
    for (int i = 0; i < count; ++i) {
      if (easy[i] == 0) continue;
      for (int k = 0; k < 2; ++k) {
        to.add<false>(image.data, upper + offset[i] + (k * right), above[i][k]);
        to.add<false>(image.data, lower + offset[i] + (k * right), below[i][k]);
      }
    }
  }
};

/// While `take` has one block, the pixels of the next are fetched.
template <class Real, class Take>
void take_blocks(SampleJob const& job, Place const& start, Image<Bilinear<Real>> const& image,
                 int step, int end, bool* marks, Take const& take) {
  PointBlock<Real, tuning::cpu_block> blocks[] = {{job, start, image}, {job, start, image}};
  blocks[0].locate(step, end);
  for (int turn = 0; step < end; turn = 1 - turn) {
    auto& block = blocks[turn];
    blocks[1 - turn].locate(step + block.count, end);
    blocks[1 - turn].expect();
    take(block);
    std::transform(block.easy.begin(), block.easy.begin() + block.count, marks + step,
                   std::logical_not{});
    step += block.count;
  }
}

/// Calls `take(block)` for a thread's points, and then `general` for those that it has not left
/// `easy`.
template <class Real, class Take, class General>
void easy_points_first(SampleJob const& job, Members const& members, Index thread, Take const& take,
                       General const& general) {
  PointSchedule::Start const start = job.schedule.start(thread);
  Index const slot_jump = job.schedule.jump[at_slot];
  bool marks[tuning::cpu_steps];
  for (int step = 0; step < start.count;) {
    int const slot = job.picker(start.at[at_slot] + (step * slot_jump));
    int end = slot_jump == 0 ? start.count : step + 1;
    while (end < start.count && job.picker(start.at[at_slot] + (end * slot_jump)) == slot) ++end;
    Image<Bilinear<Real>> image;
    image.load(members, slot, 2);
    if (image.data == nullptr || image.extent[0] < 2 || image.extent[1] < 2) {
      std::fill(marks + step, marks + end, true);
      step = end;
      continue;
    }
    if (end - step < tuning::cpu_shortest_run) {
      with_built_vectors([&] {
        for (PointBlock<Real, 1> point(job, start.at, image); step < end; ++step) {
          point.locate(step, end);
          take(point);
          marks[step] = point.easy[0] == 0;
        }
      });
      continue;
    }
    // A fused multiply-add would move a pixel's centre off its kink, and the slope to one side.
    with_unfused_vectors([&] { take_blocks(job, start.at, image, step, end, marks, take); });
    step = end;
  }
  if (std::memchr(marks, 1, start.count) != nullptr) general(MarkedSteps{marks});
}

/// What it stores for a point that is not easy is replaced afterwards.
template <class Real, int Size>
void sample_block(PointBlock<Real, Size>& b) {
  for (int c = 0; c < b.job.channels; ++c) {
    b.read(c);
    std::array<Real, Size> samples;
    for (int i = 0; i < b.count; ++i) {
      samples[i] = between(between(b.above[i][0], b.above[i][1], b.across[i]),
                           between(b.below[i][0], b.below[i][1], b.across[i]), b.down[i]);
      b.easy[i] &= int{is_finite(samples[i])};
    }
    b.values(c).for_each(b.count, [&](int i, Real* out, Real* /*next*/) { *out = samples[i]; });
  }
}

template <class Real, int Size>
void differentiate_block(PointBlock<Real, Size>& b) {
  std::array<Real, Size> slopes[2];
  for (auto& slope : slopes) std::fill_n(slope.begin(), +b.count, 0);
  for (int c = 0; c < b.job.channels; ++c) {
    b.read(c);
    b.values(c).for_each(b.count, [&](int i, Real const* in, Real const* /*next*/) {
      slopes[0][i] +=
          *in * between(b.below[i][0] - b.above[i][0], b.below[i][1] - b.above[i][1], b.across[i]);
      slopes[1][i] +=
          *in * between(b.above[i][1] - b.above[i][0], b.below[i][1] - b.below[i][0], b.down[i]);
    });
  }
  for (int i = 0; i < b.count; ++i) {
    b.easy[i] &= int{is_finite(slopes[0][i] + slopes[1][i])};
    for (int d = 0; d < 2; ++d) {
      Real const slope = slopes[d][i] * b.maps[d].scale;
      slopes[d][i] = b.easy[i] != 0 ? slope : -Real{0};
    }
  }
  PointEntries<Real> const out = b.entries(b.job.d_coords, at_d_coords, b.job.d_coord_stride);
  if (b.job.overwrite) out.for_each(b.count, [](int /*i*/, Real* d0, Real* d1) { *d0 = *d1 = 0; });
  out.for_each(b.count, [&](int i, Real* d0, Real* d1) {
    *d0 += slopes[0][i];
    *d1 += slopes[1][i];
  });
}

template <class Real, int Size>
void deposit_block(PointBlock<Real, Size>& b, MemberWriter const& to) {
  for (int c = 0; c < b.job.channels; ++c) {
    b.values(c).for_each(b.count, [&](int i, Real const* in, Real const* /*next*/) {
      b.easy[i] &= int{is_finite(*in)};
    });
  }
  for (int c = 0; c < b.job.channels; ++c) {
    b.values(c).for_each(b.count, [&](int i, Real const* in, Real const* /*next*/) {
      Real const shares[] = {1 - b.across[i], b.across[i]};
      Real const upper = (1 - b.down[i]) * *in;
      Real const lower = b.down[i] * *in;
      for (int k = 0; k < 2; ++k) {
        // Every zero comes out as -0.0, the term that leaves a pixel of -0.0 as it is.
        b.above[i][k] = -(0 - (shares[k] * upper));
        b.below[i][k] = -(0 - (shares[k] * lower));
      }
    });
    b.add(c, to);
  }
}

template <class Real>
void run_easily(Work work, SampleJob const& job, MemberWriter const& to, Index thread) {
  using F = Bilinear<Real>;
  switch (work) {
  case Work::values:
    return easy_points_first<Real>(
        job, job.images, thread, [](auto& block) { sample_block(block); },
        [&](MarkedSteps steps) { Sample<F, MarkedSteps>{job, steps}(thread); });
  case Work::slopes:
    return easy_points_first<Real>(
        job, job.images, thread, [](auto& block) { differentiate_block(block); },
        [&](MarkedSteps steps) { Slopes<F, MarkedSteps>{job, steps}(thread); });
  case Work::add:
    return easy_points_first<Real>(
        job, job.targets, thread, [&](auto& block) { deposit_block(block, to); },
        [&](MarkedSteps steps) { Deposit<F, MarkedSteps>{job, to, steps}(thread); });
  }
}

} // namespace

void run_planar_on_cpu(Work work, SampleJob const& job, MemberWriter const& to, Index thread) {
  (job.real == Type::float32 ? run_easily<float> : run_easily<double>)(work, job, to, thread);
}

} // namespace sporos::detail::stack

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The commonest call on a CPU: two axes, the linear filter, and no weights or frames.
//
// A short loop takes the easy points, those between four finite pixels. It marks the others, and
// leaves them to the general code.

#include "stack/deposit.hpp"
#include "stack/sample.hpp"
#include "stack/slopes.hpp"

#include <array>

namespace sporos::detail::stacks {
namespace {

struct MarkedSteps {
  bool const* marks;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(int step) const { return marks[step]; }
};

/// The first of the four pixels around a point, and the point's distance from it.
template <class Real>
struct Cell {
  int row;
  int column;
  Real down;
  Real across;

  /// The pixels of a channel, row by row.
  [[nodiscard]] std::array<Real*, 4> corners(Image<Bilinear<Real>> const& image, int c) const {
    Real* const first = static_cast<Real*>(image.data) + (row * image.stride[0]) +
                        (column * image.stride[1]) + (c * image.channel_stride);
    Real* const below = first + image.stride[0];
    return {first, first + image.stride[1], below, below + image.stride[1]};
  }
};

template <class Real>
struct Finder {
  PixelMap<Real> maps[2];
  Real last[2];
  Index second;

  Finder(Image<Bilinear<Real>> const& image, Job const& job) : second(job.coord_stride) {
    for (int d = 0; d < 2; ++d) {
      maps[d] = pixel_map(job.sampler.coordinates, static_cast<Real>(image.extent[d]));
      last[d] = static_cast<Real>(image.data != nullptr ? image.extent[d] - 1 : 0);
    }
  }

  /// False unless the point at `x` is between four pixels.
  bool operator()(Real const* x, Cell<Real>& cell) const {
    Real const y0 = (x[0] * maps[0].scale) + maps[0].shift;
    Real const y1 = (x[second] * maps[1].scale) + maps[1].shift;
    bool const inside = y0 >= 0 && y0 < last[0] && y1 >= 0 && y1 < last[1];
    if (!inside) [[unlikely]] {
      return false;
    }
    auto const row = static_cast<int>(y0);
    auto const column = static_cast<int>(y1);
    cell = {row, column, y0 - static_cast<Real>(row), y1 - static_cast<Real>(column)};
    return true;
  }
};

/// Calls `take(image, cell, maps, step)` for a thread's points between pixels, and then `general`
/// for the rest, and for those that `take` refuses.
template <class Real, class Take, class General>
void easy_points_first(Job const& job, Members const& members, Index thread, Take const& take,
                       General const& general) {
  Walk::Start const start = job.walk.start(thread);
  Index const slot_jump = job.walk.jump[at_slot];
  Index const jump = job.walk.jump[at_coords];
  Real const* x = static_cast<Real const*>(job.coords) + start.at[at_coords];
  bool marks[tuning::cpu_steps];
  bool any_marked = false;
  for (int step = 0; step < start.count;) {
    int const slot = job.picker(start.at[at_slot] + (step * slot_jump));
    int end = slot_jump == 0 ? start.count : step + 1;
    while (end < start.count && job.picker(start.at[at_slot] + (end * slot_jump)) == slot) ++end;
    Image<Bilinear<Real>> image;
    image.load(members, slot, 2);
    Finder<Real> const find(image, job);
    bool const is_large = Index{image.extent[0]} * image.extent[1] >= tuning::prefetched_pixels;
    int const last_ahead = is_large ? end - tuning::prefetch_distance : 0;
    for (; step < end; ++step, x += jump) {
      Cell<Real> cell;
      if (step < last_ahead && find(x + (tuning::prefetch_distance * jump), cell)) {
        prefetch(cell.corners(image, 0)[0]);
        prefetch(cell.corners(image, 0)[2]);
      }
      bool const taken = find(x, cell) && take(image, cell, find.maps, step);
      marks[step] = !taken;
      any_marked |= !taken;
    }
  }
  if (any_marked) general(MarkedSteps{marks});
}

/// A thread's entries in one of the arrays over the points.
template <class Real>
struct Entries {
  Real* first;
  Index jump;
  Index stride;

  Entries(Job const& job, Index thread, void* data, Stream stream, Index between)
      : first(static_cast<Real*>(data) + job.walk.start(thread).at[stream]),
        jump(job.walk.jump[stream]), stride(between) {}

  Real& operator()(int step, int entry) const { return first[(step * jump) + (entry * stride)]; }
};

template <class Real, bool OneChannel>
void sample_easily(Job const& job, Index thread) {
  Entries<Real> const out(job, thread, job.values, at_values, job.channel_stride);
  int const channels = OneChannel ? 1 : job.channels;
  auto const take = [=](auto const& image, Cell<Real> const& cell, auto const& /*maps*/, int step) {
    for (int c = 0; c < channels; ++c) {
      auto const p = cell.corners(image, c);
      Real const value = between(between(*p[0], *p[1], cell.across),
                                 between(*p[2], *p[3], cell.across), cell.down);
      if (!is_finite(value)) return false;
      out(step, c) = value;
    }
    return true;
  };
  easy_points_first<Real>(job, job.images, thread, take, [&](MarkedSteps steps) {
    Sample<Bilinear<Real>, MarkedSteps>{job, steps}(thread);
  });
}

template <class Real, bool OneChannel>
void differentiate_easily(Job const& job, Index thread) {
  Entries<Real> const in(job, thread, job.values, at_values, job.channel_stride);
  Entries<Real> const out(job, thread, job.d_coords, at_d_coords, job.d_coord_stride);
  int const channels = OneChannel ? 1 : job.channels;
  bool const overwrite = job.overwrite;
  auto const take = [=](auto const& image, Cell<Real> const& cell, auto const& maps, int step) {
    Real slope[2] = {};
    for (int c = 0; c < channels; ++c) {
      auto const p = cell.corners(image, c);
      slope[0] += in(step, c) * between(*p[2] - *p[0], *p[3] - *p[1], cell.across);
      slope[1] += in(step, c) * between(*p[1] - *p[0], *p[3] - *p[2], cell.down);
    }
    if (!is_finite(slope[0] + slope[1])) return false;
    for (int d = 0; d < 2; ++d)
      out(step, d) = (overwrite ? 0 : out(step, d)) + (slope[d] * maps[d].scale);
    return true;
  };
  easy_points_first<Real>(job, job.images, thread, take, [&](MarkedSteps steps) {
    Slopes<Bilinear<Real>, MarkedSteps>{job, steps}(thread);
  });
}

template <class Real, bool OneChannel>
void deposit_easily(Job const& job, Sink const& sink, Index thread) {
  Entries<Real> const in(job, thread, job.values, at_values, job.channel_stride);
  int const channels = OneChannel ? 1 : job.channels;
  Sink::Mode const mode = sink.mode;
  auto const take = [=](auto const& image, Cell<Real> const& cell, auto const& /*maps*/, int step) {
    for (int c = 0; c < channels; ++c) {
      if (!is_finite(in(step, c))) return false;
    }
    for (int c = 0; c < channels; ++c) {
      auto const p = cell.corners(image, c);
      Real const shares[] = {(1 - cell.down) * in(step, c), cell.down * in(step, c)};
      for (int i = 0; i < 4; ++i)
        add_real(mode, p[i], (i % 2 == 0 ? 1 - cell.across : cell.across) * shares[i / 2]);
    }
    return true;
  };
  easy_points_first<Real>(job, job.targets, thread, take, [&](MarkedSteps steps) {
    Deposit<Bilinear<Real>, MarkedSteps>{job, sink, steps}(thread);
  });
}

template <class Real, bool OneChannel>
void run_easily(Work work, Job const& job, Sink const& sink, Index thread) {
  switch (work) {
  case Work::values: return sample_easily<Real, OneChannel>(job, thread);
  case Work::slopes: return differentiate_easily<Real, OneChannel>(job, thread);
  case Work::add: return deposit_easily<Real, OneChannel>(job, sink, thread);
  }
}

} // namespace

void run_planar_on_cpu(Work work, Job const& job, Sink const& sink, Index thread) {
  auto const in_float = job.channels == 1 ? run_easily<float, true> : run_easily<float, false>;
  (job.real == Type::float32 ? in_float : run_easily<double, false>)(work, job, sink, thread);
}

} // namespace sporos::detail::stacks

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The commonest call on a GPU: one channel, two axes, the linear filter, and no weights or frames.
//
// A thread first takes the easy points, several at a time to cover their two trips to memory: those
// between four finite pixels of one member. It notes the others, and leaves them to the general
// code.

#include "stack/deposit.hpp"
#include "stack/sample.hpp"
#include "stack/slopes.hpp"
#include <sporos/accumulate/detail/line_cache.hpp>
#include <sporos/core/detail/launcher.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace sporos::detail::stack {
namespace {

/// A point as a pixel and two fractions.
template <class Real>
struct Spot {
  int pixel[2];
  Real fraction[2];
  bool is_easy;
};

/// A thread's points, as far as they are on the member of its first.
template <class Real>
struct PointRun {
  PointSchedule::Start start;
  int slot;
  Real const* coords;
  unsigned const* which;
  PixelMap<Real> map[2];
  Real last[2];

  KOKKOS_FORCEINLINE_FUNCTION PointRun(SampleJob const& job, Members const& members, Index thread)
      : start(job.schedule.start(thread)),
        slot(start.count > 0 ? job.picker(start.at[at_slot]) : -1),
        coords(static_cast<Real const*>(job.coords) + start.at[at_coords]),
        which(job.picker.words + (job.picker.words_each * start.at[at_slot])) {
    Image<Bilinear<Real>> image;
    image.load(members, slot, 2);
    SPOROS_UNROLL
    for (int d = 0; d < 2; ++d) {
      map[d] = pixel_map(job.sampler.coordinates, static_cast<Real>(image.extent[d]));
      last[d] = static_cast<Real>(image.data != nullptr ? image.extent[d] - 1 : 0);
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned all_steps() const {
    return (1U << start.count) - 1;
  }

  template <int Batch>
  KOKKOS_FORCEINLINE_FUNCTION void next(SampleJob const& job, int step,
                                        Spot<Real> (&spots)[Batch]) {
    Real x[Batch][2];
    SPOROS_UNROLL
    for (int b = 0; b < Batch; ++b, coords += job.schedule.jump[at_coords]) {
      spots[b].is_easy = step + b < start.count;
      x[b][0] = spots[b].is_easy ? load_constant(coords) : 0;
      x[b][1] = spots[b].is_easy ? load_constant(coords + job.coord_stride) : 0;
    }
    if (job.schedule.jump[at_slot] != 0) {
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b, which += job.picker.words_each * job.schedule.jump[at_slot]) {
        bool const is_wide = spots[b].is_easy && job.picker.words_each == 2;
        unsigned const low = spots[b].is_easy ? load_constant(which) : 0;
        unsigned const high = is_wide ? load_constant(which + 1) : 0;
        spots[b].is_easy &= ((low ^ static_cast<unsigned>(slot)) | high) == 0;
      }
    }
    SPOROS_UNROLL
    for (int b = 0; b < Batch; ++b) {
      SPOROS_UNROLL
      for (int d = 0; d < 2; ++d) {
        Real const position = (x[b][d] * map[d].scale) + map[d].shift;
        Real const below = Kokkos::floor(position);
        spots[b].is_easy &= below >= 0 && below < last[d];
        spots[b].pixel[d] = static_cast<int>(spots[b].is_easy ? below : 0);
        spots[b].fraction[d] = position - below;
      }
    }
  }
};

/// The four pixels around the points of one member, row by row.
template <class Real>
struct PixelCorners {
  Image<Bilinear<Real>> image;

  KOKKOS_FORCEINLINE_FUNCTION PixelCorners(Members const& members, int slot) {
    image.load(members, slot, 2);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real* address(Spot<Real> const& spot,
                                                          int corner) const {
    int const first = (spot.pixel[0] * image.stride[0]) + (spot.pixel[1] * image.stride[1]);
    int const step = (corner / 2 * image.stride[0]) + (corner % 2 * image.stride[1]);
    return static_cast<Real*>(image.data) + (first + step);
  }

  KOKKOS_FORCEINLINE_FUNCTION void load(Spot<Real> const& spot, Real (&pixels)[4]) const {
    SPOROS_UNROLL
    for (int i = 0; i < 4; ++i) pixels[i] = spot.is_easy ? load_constant(address(spot, i)) : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(LineCache<Real> const& cache, Spot<Real> const& spot,
                                       Real value) const {
    SPOROS_UNROLL
    for (int row = 0; row < 2; ++row) {
      Real const share = (row == 0 ? 1 - spot.fraction[0] : spot.fraction[0]) * value;
      Real* const cells[] = {address(spot, 2 * row), address(spot, (2 * row) + 1)};
      Real const terms[] = {(1 - spot.fraction[1]) * share, spot.fraction[1] * share};
      cache.add(cells, terms);
    }
  }
};

template <class Real>
struct PlanarSample {
  static constexpr int batch = tuning::sample_batch;
  SampleJob job;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    PointRun<Real> points(job, job.images, thread);
    PixelCorners<Real> const image(job.images, points.slot);
    Real* out = static_cast<Real*>(job.values) + points.start.at[at_values];
    unsigned left = points.all_steps();
    SPOROS_NO_UNROLL
    for (int step = 0; step < job.schedule.steps; step += batch) {
      Spot<Real> spots[batch];
      Real pixels[batch][4];
      points.next(job, step, spots);
      SPOROS_UNROLL
      for (int b = 0; b < batch; ++b) image.load(spots[b], pixels[b]);
      SPOROS_UNROLL
      for (int b = 0; b < batch; ++b, out += job.schedule.jump[at_values]) {
        auto const& p = pixels[b];
        auto const& t = spots[b].fraction;
        Real const value = between(between(p[0], p[1], t[1]), between(p[2], p[3], t[1]), t[0]);
        if (!spots[b].is_easy || !is_finite(value)) continue;
        *out = value;
        left ^= 1U << (step + b);
      }
    }
    if (left != 0) Sample<Bilinear<Real>, SomeSteps>{job, {left}}(thread);
  }
};

template <class Real>
struct PlanarAdjoint {
  static constexpr int batch = tuning::adjoint_batch;
  static constexpr int most_threads = gpu_team_size;
  static constexpr int least_resident = tuning::planar_teams<Real>;
  static constexpr bool on_gpu = true;
  static constexpr bool on_host = false;

  SampleJob job;
  int line_bits;
  bool stores_pairs; ///< each point's gradient is an aligned pack

  /// The steps that are left to the general code.
  struct Left {
    unsigned adds;
    unsigned slopes;
  };

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team) const {
    Index const thread = (team.league_rank() * gpu_team_size) + team.rank();
    LineCache<Real> const cache(team.scratch(), line_bits, team.rank());
    PointRun<Real> points(job, job.targets, thread);
    team.barrier();
    Left const left = take_easy_points(points, cache);
    team.barrier();
    cache.flush(team.rank());
    if (left.adds != 0)
      Deposit<Bilinear<Real>, SomeSteps>{job, {{.is_atomic = true}}, {left.adds}}(thread);
    if (left.slopes != 0) Slopes<Bilinear<Real>, SomeSteps>{job, {left.slopes}}(thread);
  }

  KOKKOS_FORCEINLINE_FUNCTION Left take_easy_points(PointRun<Real>& points,
                                                    LineCache<Real> const& cache) const {
    bool const has_slopes = job.d_coords != nullptr;
    PixelCorners<Real> const target(job.targets, points.slot);
    PixelCorners<Real> const image(job.images, has_slopes ? points.slot : -1);
    Real const* in = static_cast<Real const*>(job.values) + points.start.at[at_values];
    Real* out = static_cast<Real*>(job.d_coords) + points.start.at[at_d_coords];
    Left left{points.all_steps(), has_slopes ? points.all_steps() : 0};
    SPOROS_NO_UNROLL
    for (int step = 0; step < job.schedule.steps; step += batch) {
      Real value[batch];
      SPOROS_UNROLL
      for (int b = 0; b < batch; ++b, in += job.schedule.jump[at_values])
        value[b] = step + b < points.start.count ? load_constant(in) : 0;
      Spot<Real> spots[batch];
      Real pixels[batch][4] = {};
      points.next(job, step, spots);
      SPOROS_UNROLL
      for (int b = 0; b < batch; ++b) {
        spots[b].is_easy &= is_finite(value[b]);
        if (has_slopes) image.load(spots[b], pixels[b]);
      }
      SPOROS_UNROLL
      for (int b = 0; b < batch; ++b) {
        if (!spots[b].is_easy) continue;
        target.add(cache, spots[b], value[b]);
        left.adds ^= 1U << (step + b);
      }
      SPOROS_UNROLL
      for (int b = 0; b < batch; ++b, out += job.schedule.jump[at_d_coords]) {
        if (has_slopes && store_slopes(out, points, spots[b], pixels[b], value[b]))
          left.slopes ^= 1U << (step + b);
      }
    }
    return left;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool store_slopes(Real* out, PointRun<Real> const& points,
                                                Spot<Real> const& spot, Real const (&p)[4],
                                                Real value) const {
    Real const down = between(p[2] - p[0], p[3] - p[1], spot.fraction[1]);
    Real const across = between(p[1] - p[0], p[3] - p[2], spot.fraction[0]);
    if (!spot.is_easy || !is_finite(down + across)) return false;
    Pack<Real, 2> slope{value * (down * points.map[0].scale),
                        value * (across * points.map[1].scale)};
    if (!job.overwrite) {
      slope.entry[0] += out[0];
      slope.entry[1] += out[job.d_coord_stride];
    }
    if (stores_pairs) {
      store_streaming(out, slope);
    } else {
      out[0] = slope.entry[0];
      out[job.d_coord_stride] = slope.entry[1];
    }
    return true;
  }
};

template <class Real>
void sample_planes(Context const& context, SampleJob const& job) {
  for_each_on_gpu<gpu_team_size, tuning::planar_teams<Real>>(
      context, "planar", whole_teams(job.schedule), PlanarSample<Real>{job});
}

template <class Real>
void add_to_planes(Context const& context, SampleJob const& job) {
  constexpr Index line_bytes = LineCache<Real>::line_bytes;
  Index const room = scratch_share(context.limits(), tuning::planar_teams<Real>) - scratch_padding;
  // More lines than twice the points would be cleared and flushed for nothing.
  Index const lines = std::min(room / line_bytes, Index{2} * gpu_team_size * job.schedule.steps);
  int const line_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(lines))) - 1;
  Index strides = job.schedule.stride[at_d_coords];
  for (int axis = 0; axis < job.schedule.rows.rank; ++axis)
    strides |= job.schedule.rows.stride[axis][at_d_coords];
  bool const stores_pairs = job.d_coord_stride == 1 && holds_packs<Real, 2>(job.d_coords, strides);
  kernel_traits<PlanarAdjoint<Real>>(context);
  launch_teams(
      context, "planar",
      {whole_teams(job.schedule) / gpu_team_size, gpu_team_size, 1, line_bytes << line_bits},
      PlanarAdjoint<Real>{job, line_bits, stores_pairs});
}

} // namespace

bool is_bilinear(SampleJob const& job, Members const& members) {
  return job.dims == 2 && job.sampler.filter == Filter::linear && members.format.type == job.real &&
         job.all_small && job.weights == nullptr && !job.framed;
}

bool is_planar(Context const& context, SampleJob const& job, Members const& members) {
  static_assert(tuning::gpu_steps < 32, "a thread notes its steps in one word");
  return context.limits().is_gpu && is_bilinear(job, members) && job.channels == 1 &&
         members.format.parts == 1 &&
         (job.schedule.jump[at_slot] == 0 || job.picker.words != nullptr);
}

void launch_planar_sample(Context const& context, SampleJob const& job) {
  (job.real == Type::float32 ? sample_planes<float> : sample_planes<double>)(context, job);
}

void launch_planar_adjoint(Context const& context, SampleJob const& job) {
  (job.real == Type::float32 ? add_to_planes<float> : add_to_planes<double>)(context, job);
}

} // namespace sporos::detail::stack

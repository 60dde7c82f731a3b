// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The commonest call on a GPU: one channel, two axes, the linear filter, and no weights or frames.
//
// A thread first takes the easy points, several at a time to cover their two trips to memory: those
// between four finite pixels of one member. It notes the others, and leaves them to the general code.
//
// The memory system charges by the lines that an instruction touches. So pairs of lanes trade taps,
// and one instruction serves both columns of 16 points instead of one column of 32.

#include "stack/deposit.hpp"
#include "stack/sample.hpp"
#include "stack/slopes.hpp"

namespace sporos::detail::stacks {
namespace {

template <class Real>
using Bilinear = Form<Real, 2, 2, true>;

/// Transposes a pair of lanes' values: `both[k]` is then one of lane k's, the first in the even lane
/// and the second in the odd one.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void trade(int lane, T (&both)[2]) {
  if constexpr (warp::size > 1) {
    bool const odd = (lane & 1) != 0;
    T const got = warp::read_lane(odd ? both[0] : both[1], lane ^ 1);
    both[0] = odd ? got : both[0];
    both[1] = odd ? both[1] : got;
  }
}

/// The even lanes take the first half of a warp's points, and the odd lanes the second.
KOKKOS_FORCEINLINE_FUNCTION Index paired(Index thread) {
  int const lane = static_cast<int>(thread) & (warp::size - 1);
  return thread - lane + ((lane & 1) * (warp::size / 2)) + (lane >> 1);
}

/// A point as a pixel and two fractions.
template <class Real>
struct Spot {
  int pixel[2];
  Real fraction[2];
  bool is_easy;
};

/// A thread's points, as far as they are on the member of its first.
template <class Real>
struct Stretch {
  Walk::Start start;
  int slot;
  Real const* coords;
  unsigned const* which;
  PixelMap<Real> map[2];
  Real last[2];

  KOKKOS_FORCEINLINE_FUNCTION Stretch(Job const& job, Members const& members, Index thread)
      : start(job.walk.start(thread)), slot(start.count > 0 ? job.picker(start.at[at_slot]) : -1),
        coords(static_cast<Real const*>(job.coords) + start.at[at_coords]),
        which(job.picker.words + (job.picker.words_each * start.at[at_slot])) {
    Image<Bilinear<Real>> image;
    image.load(members, slot, 2);
    SPOROS_UNROLL
    for (int d = 0; d < 2; ++d) {
      map[d] = pixel_map(job.sampler.coordinates, static_cast<Real>(image.extent[d]));
      last[d] = static_cast<Real>(image.extent[d] - 1);
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned all_steps() const {
    return (1U << start.count) - 1;
  }

  template <int Batch>
  KOKKOS_FORCEINLINE_FUNCTION void next(Job const& job, int step, Spot<Real> (&spots)[Batch]) {
    Real x[Batch][2];
    SPOROS_UNROLL
    for (int b = 0; b < Batch; ++b, coords += job.walk.jump[at_coords]) {
      spots[b].is_easy = step + b < start.count;
      x[b][0] = spots[b].is_easy ? load_constant(coords) : 0;
      x[b][1] = spots[b].is_easy ? load_constant(coords + job.coord_stride) : 0;
    }
    if (job.walk.jump[at_slot] != 0) {
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b, which += job.picker.words_each * job.walk.jump[at_slot]) {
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

/// The taps that a lane serves on one member: a column of its own point and one of its partner's.
template <class Real, bool Pairs>
struct Columns {
  int lane;
  int stride[2];
  Real* first[2];
  int down[2];

  KOKKOS_FORCEINLINE_FUNCTION Columns(Members const& members, int slot, Index thread)
      : lane(static_cast<int>(thread)) {
    Image<Bilinear<Real>> image;
    image.load(members, slot, 2);
    down[0] = down[1] = stride[0] = image.stride[0];
    stride[1] = image.stride[1];
    first[0] = static_cast<Real*>(image.data);
    first[1] = first[0] + stride[1];
    if (Pairs) trade(lane, first);
    if (Pairs) trade(lane, down);
  }

  /// Calls `f(row, k, address)`.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Spot<Real> const& spot, F const& f) const {
    int const own = spot.is_easy ? (spot.pixel[0] * stride[0]) + (spot.pixel[1] * stride[1]) : -1;
    int offset[2] = {own, own};
    if (Pairs) trade(lane, offset);
    SPOROS_UNROLL
    for (int k = 0; k < 2; ++k) {
      if (offset[k] < 0) continue;
      f(0, k, first[k] + offset[k]);
      f(1, k, first[k] + (offset[k] + down[k]));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void request(Spot<Real> const& spot, Real (&pixels)[2][2]) const {
    for_each(spot, [&](int row, int k, Real const* from) { pixels[row][k] = load_constant(from); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void receive(Real (&pixels)[2][2]) const {
    if (Pairs) trade(lane, pixels[0]);
    if (Pairs) trade(lane, pixels[1]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Spot<Real> const& spot, Real value) const {
    Real terms[2][2];
    SPOROS_UNROLL
    for (int row = 0; row < 2; ++row) {
      Real const share = (row == 0 ? 1 - spot.fraction[0] : spot.fraction[0]) * value;
      terms[row][0] = (1 - spot.fraction[1]) * share;
      terms[row][1] = spot.fraction[1] * share;
      trade(lane, terms[row]);
    }
    for_each(spot, [&](int row, int k, Real* to) { add_to_global(to, terms[row][k]); });
  }
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real between(Real a, Real b, Real fraction) {
  return ((1 - fraction) * a) + (fraction * b);
}

template <class Real, int Batch, bool Pairs>
struct PlanarSample {
  Job job;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index lane) const {
    Index const thread = Pairs ? paired(lane) : lane;
    Stretch<Real> points(job, job.images, thread);
    Columns<Real, Pairs> const image(job.images, points.slot, lane);
    Real* out = static_cast<Real*>(job.values) + points.start.at[at_values];
    unsigned left = points.all_steps();
    SPOROS_NO_UNROLL
    for (int step = 0; step < job.walk.steps; step += Batch) {
      Spot<Real> spots[Batch];
      Real pixels[Batch][2][2] = {};
      points.next(job, step, spots);
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b) image.request(spots[b], pixels[b]);
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b, out += job.walk.jump[at_values]) {
        image.receive(pixels[b]);
        auto const& p = pixels[b];
        auto const& t = spots[b].fraction;
        Real const value =
            between(between(p[0][0], p[0][1], t[1]), between(p[1][0], p[1][1], t[1]), t[0]);
        if (!spots[b].is_easy || !is_finite(value)) continue;
        *out = value;
        left ^= 1U << (step + b);
      }
    }
    if (left != 0) Sample<Bilinear<Real>, SomeSteps>{job, {left}}(thread);
  }
};

template <class Real, int Batch, bool Pairs>
struct PlanarAdjoint {
  Job job;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index lane) const {
    Index const thread = paired(lane);
    bool const has_slopes = job.d_coords != nullptr;
    Stretch<Real> points(job, job.targets, thread);
    Columns<Real, true> const target(job.targets, points.slot, lane);
    Columns<Real, Pairs> const image(job.images, has_slopes ? points.slot : -1, lane);
    Real const* in = static_cast<Real const*>(job.values) + points.start.at[at_values];
    Real* out = static_cast<Real*>(job.d_coords) + points.start.at[at_d_coords];
    unsigned adds_left = points.all_steps();
    unsigned slopes_left = has_slopes ? adds_left : 0;
    SPOROS_NO_UNROLL
    for (int step = 0; step < job.walk.steps; step += Batch) {
      Real value[Batch];
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b, in += job.walk.jump[at_values])
        value[b] = step + b < points.start.count ? load_constant(in) : 0;
      Spot<Real> spots[Batch];
      Real pixels[Batch][2][2] = {};
      points.next(job, step, spots);
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b) {
        spots[b].is_easy &= is_finite(value[b]);
        if (has_slopes) image.request(spots[b], pixels[b]);
      }
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b) {
        target.add(spots[b], value[b]);
        if (spots[b].is_easy) adds_left ^= 1U << (step + b);
      }
      if (!has_slopes) continue;
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b, out += job.walk.jump[at_d_coords]) {
        image.receive(pixels[b]);
        if (store_slopes(out, points, spots[b], pixels[b], value[b])) slopes_left ^= 1U << (step + b);
      }
    }
    if (adds_left != 0) Deposit<Bilinear<Real>, SomeSteps>{job, {}, {adds_left}}(thread);
    if (slopes_left != 0) Slopes<Bilinear<Real>, SomeSteps>{job, {slopes_left}}(thread);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool store_slopes(Real* out, Stretch<Real> const& points,
                                                Spot<Real> const& spot, Real const (&p)[2][2],
                                                Real value) const {
    Real const down = between(p[1][0] - p[0][0], p[1][1] - p[0][1], spot.fraction[1]);
    Real const across = between(p[0][1] - p[0][0], p[1][1] - p[1][0], spot.fraction[0]);
    if (!spot.is_easy || !is_finite(down + across)) return false;
    Real* const second = out + job.d_coord_stride;
    Real const old[2] = {job.overwrite ? 0 : *out, job.overwrite ? 0 : *second};
    *out = old[0] + (value * (down * points.map[0].scale));
    *second = old[1] + (value * (across * points.map[1].scale));
    return true;
  }
};

template <int Resident, class Kernel>
void launch_planar(Context const& context, Kernel const& kernel) {
  for_each_on_gpu<Kokkos::LaunchBounds<gpu_team_size, Resident>>(
      context, "planar", whole_teams(kernel.job.walk), kernel);
}

} // namespace

bool is_planar(Context const& context, Job const& job, Members const& members) {
  static_assert(tuning::gpu_steps < 32, "a thread notes its steps in one word");
  return context.limits().is_gpu && job.dims == 2 && job.sampler.filter == Filter::linear &&
         job.channels == 1 && members.format.parts == 1 && members.format.type == job.real &&
         job.all_small && job.weights == nullptr && !job.framed &&
         (job.walk.jump[at_slot] == 0 || job.picker.words != nullptr) && tuning::knob("PLANAR", 1);
}

void launch_planar_sample(Context const& context, Job const& job) {
  if (job.real == Type::float64) return launch_planar<3>(context, PlanarSample<double, 4, false>{job});
  switch (tuning::knob("FWD", 0)) {
  case 0: return launch_planar<4>(context, PlanarSample<float, 4, false>{job});
  case 1: return launch_planar<4>(context, PlanarSample<float, 4, true>{job});
  case 2: return launch_planar<6>(context, PlanarSample<float, 2, false>{job});
  default: return launch_planar<5>(context, PlanarSample<float, 2, true>{job});
  }
}

void launch_planar_adjoint(Context const& context, Job const& job) {
  if (job.real == Type::float64) return launch_planar<3>(context, PlanarAdjoint<double, 2, false>{job});
  switch (tuning::knob("ADJ", 0)) {
  case 0: return launch_planar<4>(context, PlanarAdjoint<float, 2, false>{job});
  case 1: return launch_planar<4>(context, PlanarAdjoint<float, 2, true>{job});
  default: return launch_planar<3>(context, PlanarAdjoint<float, 4, true>{job});
  }
}

} // namespace sporos::detail::stacks

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The commonest call on a GPU: one channel, two axes, the linear filter, and no weights or frames.
//
// A thread has several points under way at once, to cover the two trips to memory that each takes.
// And the memory system's cost is by the lines that an instruction touches, so pairs of lanes trade
// taps: one instruction then serves both columns of 16 points, not one column of 32.

#include "stack/cursor.hpp"

#include <cstdint>

namespace sporos::detail::stacks {
namespace {

/// Afterwards `a` is the even lane's former `a` and `b`, in the even and the odd lane of a pair, and
/// `b` is the odd lane's.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void trade(int lane, T& a, T& b) {
  if constexpr (warp::size > 1) {
    bool const odd = (lane & 1) != 0;
    T const got = warp::read_lane(odd ? a : b, lane ^ 1);
    a = odd ? got : a;
    b = odd ? b : got;
  }
}

/// The even lanes take the first half of a warp's points, and the odd lanes the second.
KOKKOS_FORCEINLINE_FUNCTION Index paired(Index thread) {
  int const lane = static_cast<int>(thread) & (warp::size - 1);
  return thread - lane + ((lane & 1) * (warp::size / 2)) + (lane >> 1);
}

/// The coordinates and slots of a thread's next points.
template <class Real, int Batch>
struct Points {
  Real x[Batch][2];
  int slot[Batch];

  KOKKOS_FORCEINLINE_FUNCTION Points(Job const& job, Place const& at, int count, int last_slot) {
    auto const* coords = static_cast<Real const*>(job.coords) + at[at_coords];
    SPOROS_UNROLL
    for (int b = 0; b < Batch; ++b, coords += job.walk.jump[at_coords]) {
      x[b][0] = b < count ? load_constant(coords) : 0;
      x[b][1] = b < count ? load_constant(coords + job.coord_stride) : 0;
    }
    Index const jump = job.walk.jump[at_slot];
    if (jump == 0) {
      SPOROS_UNROLL
      for (int& each : slot) each = last_slot;
      return;
    }
    // The indices are loaded together, since a branch between them would wait for each.
    Picker const& picker = job.picker;
    bool const is_wide = picker.which.type() >= Type::int64;
    unsigned low[Batch];
    unsigned high[Batch];
    SPOROS_UNROLL
    for (int b = 0; b < Batch; ++b) {
      auto const* const word = picker.words + ((at[at_slot] + (b * jump)) * (is_wide ? 2 : 1));
      bool const loads = picker.words != nullptr && b < count;
      low[b] = loads ? load_constant(word) : ~0U;
      high[b] = loads && is_wide ? load_constant(word + 1) : 0;
    }
    SPOROS_UNROLL
    for (int b = 0; b < Batch; ++b) {
      slot[b] = static_cast<int>(low[b]);
      if (high[b] != 0 || low[b] >= static_cast<unsigned>(picker.rule[0].extent)) [[unlikely]] {
        slot[b] = b < count ? picker(at[at_slot] + (b * jump)) : -1;
      }
    }
  }
};

template <class Real>
struct Plane {
  int slot = -1;
  Image<Form<Real, 2, 2, true>> image;
  PixelMap<Real> map[2] = {};

  KOKKOS_FORCEINLINE_FUNCTION void turn_to(Job const& job, Members const& members, int next) {
    slot = next;
    image.load(members, slot, 2);
    SPOROS_UNROLL
    for (int d = 0; d < 2; ++d)
      map[d] = pixel_map(job.sampler.coordinates, static_cast<Real>(image.extent[d]));
  }
};

/// A point's four taps.
template <class Real>
struct Quad {
  AxisTaps<2, Real, int> axes[2];
  bool live;
  bool is_nan;

  KOKKOS_FORCEINLINE_FUNCTION void place(Job const& job, Plane<Real> const& plane,
                                         Real const (&x)[2], bool is_own) {
    Sampler const sampler{Filter::linear, job.sampler.border};
    SPOROS_UNROLL
    for (int d = 0; d < 2; ++d) axes[d].place(sampler, plane.map[d], x[d], plane.image.extent[d]);
    bool const has_pixels = is_own && plane.image.data != nullptr;
    bool const finite = is_finite(x[0]) && is_finite(x[1]);
    live = has_pixels && finite && axes[0].reaches && axes[1].reaches;
    is_nan = has_pixels && !finite;
  }

  /// Negative for a tap that is not a pixel.
  template <class Image>
  KOKKOS_FORCEINLINE_FUNCTION void offsets(Image const& image, int (&at)[2][2]) const {
    SPOROS_UNROLL
    for (int r = 0; r < 2; ++r) {
      SPOROS_UNROLL
      for (int c = 0; c < 2; ++c) {
        int const row = axes[0].index[r];
        int const column = axes[1].index[c];
        at[r][c] = live && (row | column) >= 0 ? (row * image.stride[0]) + (column * image.stride[1]) : -1;
      }
    }
  }
};

/// Trades the offsets, and calls `f(row, k, address)` for the taps that this lane then has.
template <class Real, bool Pairs, class Image, class F>
KOKKOS_FORCEINLINE_FUNCTION void for_each_tap(int lane, Quad<Real> const& quad, Image const& image,
                                              F const& f) {
  int at[2][2];
  quad.offsets(image, at);
  Real* base[2] = {static_cast<Real*>(image.data), static_cast<Real*>(image.data)};
  if constexpr (Pairs) trade(lane, base[0], base[1]);
  SPOROS_UNROLL
  for (int r = 0; r < 2; ++r) {
    if constexpr (Pairs) trade(lane, at[r][0], at[r][1]);
    SPOROS_UNROLL
    for (int k = 0; k < 2; ++k) {
      if (at[r][k] >= 0) f(r, k, base[k] + at[r][k]);
    }
  }
}

template <class Real, bool Pairs>
struct Pixels {
  Real pixel[2][2] = {};

  template <class Image>
  KOKKOS_FORCEINLINE_FUNCTION void request(int lane, Quad<Real> const& quad, Image const& image) {
    for_each_tap<Real, Pairs>(lane, quad, image,
                       [&](int r, int k, Real const* from) { pixel[r][k] = load_constant(from); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void receive(int lane) {
    SPOROS_UNROLL
    for (auto& row : pixel) { if constexpr (Pairs) trade(lane, row[0], row[1]); }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real blend(Real const (&down)[2],
                                                       Real const (&across)[2]) const {
    Real sum = 0;
    SPOROS_UNROLL
    for (int r = 0; r < 2; ++r)
      sum += weighted(down[r], weighted(across[0], pixel[r][0]) + weighted(across[1], pixel[r][1]));
    return sum;
  }
};

template <class Real, int Batch, bool Pairs>
struct PlanarSample {
  Job job;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    int const lane = static_cast<int>(thread);
    auto [at, count] = job.walk.start(Pairs ? paired(thread) : thread);
    Plane<Real> plane;
    if (count > 0 && job.walk.jump[at_slot] == 0)
      plane.turn_to(job, job.images, job.picker(at[at_slot]));
    SPOROS_NO_UNROLL
    for (int step = 0; step < job.walk.steps; step += Batch, count -= Batch) {
      Points<Real, Batch> const points(job, at, count, plane.slot);
      Quad<Real> quad[Batch];
      Pixels<Real, Pairs> pixels[Batch];
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b) {
        if (points.slot[b] != plane.slot) plane.turn_to(job, job.images, points.slot[b]);
        quad[b].place(job, plane, points.x[b], b < count);
        pixels[b].request(lane, quad[b], plane.image);
      }
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b, job.walk.advance(at)) {
        pixels[b].receive(lane);
        Real const value = pixels[b].blend(quad[b].axes[0].weight, quad[b].axes[1].weight);
        if (b < count)
          static_cast<Real*>(job.values)[at[at_values]] = quad[b].is_nan ? not_a_number<Real> : value;
      }
    }
  }
};

template <class Real, int Batch, bool Pairs>
struct PlanarAdjoint {
  Job job;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    int const lane = static_cast<int>(thread);
    auto [at, count] = job.walk.start(paired(thread));
    Plane<Real> plane;
    Image<Form<Real, 2, 2, true>> image;
    auto const turn_to = [&](int slot) {
      plane.turn_to(job, job.targets, slot);
      if (job.d_coords != nullptr) image.load(job.images, slot, 2);
    };
    if (count > 0 && job.walk.jump[at_slot] == 0) turn_to(job.picker(at[at_slot]));
    SPOROS_NO_UNROLL
    for (int step = 0; step < job.walk.steps; step += Batch, count -= Batch) {
      auto const* const values = static_cast<Real const*>(job.values) + at[at_values];
      Real value[Batch];
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b)
        value[b] = b < count ? load_constant(values + (b * job.walk.jump[at_values])) : 0;
      Points<Real, Batch> const points(job, at, count, plane.slot);
      Quad<Real> quad[Batch];
      Pixels<Real, Pairs> pixels[Batch];
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b) {
        if (points.slot[b] != plane.slot) turn_to(points.slot[b]);
        quad[b].place(job, plane, points.x[b], b < count);
        if (job.d_coords != nullptr) pixels[b].request(lane, quad[b], image);
        spread(lane, quad[b], plane, value[b]);
      }
      SPOROS_UNROLL
      for (int b = 0; b < Batch; ++b, job.walk.advance(at)) {
        if (job.d_coords == nullptr) continue;
        pixels[b].receive(lane);
        if (b < count) store_slopes(at[at_d_coords], quad[b], pixels[b], value[b]);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void spread(int lane, Quad<Real> const& quad,
                                                 Plane<Real> const& plane, Real value) {
    Real term[2][2];
    SPOROS_UNROLL
    for (int r = 0; r < 2; ++r) {
      Real const of_row = weighted(quad.axes[0].weight[r], value);
      term[r][0] = weighted(quad.axes[1].weight[0], of_row);
      term[r][1] = weighted(quad.axes[1].weight[1], of_row);
      trade(lane, term[r][0], term[r][1]);
    }
    for_each_tap<Real, true>(lane, quad, plane.image, [&](int r, int k, Real* to) {
      if (term[r][k] != 0) add_to_global(to, term[r][k]);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void store_slopes(Index at, Quad<Real> const& quad,
                                                Pixels<Real, Pairs> const& pixels, Real value) const {
    Real const slope[2] = {pixels.blend(quad.axes[0].slope, quad.axes[1].weight),
                           pixels.blend(quad.axes[0].weight, quad.axes[1].slope)};
    SPOROS_UNROLL
    for (int d = 0; d < 2; ++d) {
      Real const term = quad.live ? value * slope[d] : quad.is_nan ? not_a_number<Real> : 0;
      Real& cell = static_cast<Real*>(job.d_coords)[at + (d * job.d_coord_stride)];
      cell = job.overwrite ? term : cell + term;
    }
  }
};

template <int Resident, class Kernel>
void launch_planar(Context const& context, char const* step, Kernel const& kernel) {
  for_each_on_gpu<Kokkos::LaunchBounds<gpu_team_size, Resident>>(
      context, step, whole_teams(kernel.job.walk), kernel);
}

} // namespace

bool is_planar(Context const& context, Job const& job, Members const& members) {
  return context.limits().is_gpu && job.dims == 2 && job.sampler.filter == Filter::linear &&
         job.channels == 1 && members.format.parts == 1 && members.format.type == job.real &&
         job.all_small && job.weights == nullptr && !job.framed && tuning::knob("PLANAR", 1);
}

void launch_planar_sample(Context const& context, Job const& job) {
  if (job.real == Type::float64) return launch_planar<3>(context, "planar", PlanarSample<double, 2, false>{job});
  switch (tuning::knob("FWD", 0)) {
  case 0: return launch_planar<4>(context, "planar", PlanarSample<float, 4, false>{job});
  case 1: return launch_planar<4>(context, "planar", PlanarSample<float, 4, true>{job});
  case 2: return launch_planar<5>(context, "planar", PlanarSample<float, 2, false>{job});
  default: return launch_planar<5>(context, "planar", PlanarSample<float, 2, true>{job});
  }
}

void launch_planar_adjoint(Context const& context, Job const& job) {
  if (job.real == Type::float64) return launch_planar<2>(context, "planar", PlanarAdjoint<double, 2, false>{job});
  switch (tuning::knob("ADJ", 0)) {
  case 0: return launch_planar<3>(context, "planar", PlanarAdjoint<float, 2, false>{job});
  case 1: return launch_planar<3>(context, "planar", PlanarAdjoint<float, 2, true>{job});
  default: return launch_planar<4>(context, "planar", PlanarAdjoint<float, 1, false>{job});
  }
}

} // namespace sporos::detail::stacks

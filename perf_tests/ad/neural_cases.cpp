// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A potential of Behler and Parrinello's kind: 16 descriptors, and then layers of 16, 16 and 1.

#include "ad/silicon.hpp"

#include <cmath>
#include <string>

namespace perf::ad {
namespace {

using sporos::Vector;

constexpr int width = 16;
constexpr int listed = 28;
constexpr double reach = 5;

/// 8 Gaussians of a distance, and 8 powers of an angle's cosine.
struct Descriptors {
  KOKKOS_FORCEINLINE_FUNCTION static auto fade(auto const& squared) {
    return sporos::pow(1 - squared / (reach * reach), 3);
  }

  template <class V>
  KOKKOS_FUNCTION auto operator()(int /*j*/, V const& ij) const {
    auto const r = norm(ij);
    Vector<sporos::Scalar<V>, 8> g;
    SPOROS_UNROLL_SMALL
    for (int m = 0; m < 8; ++m) g[m] = -4 * sporos::pow(r - (2 + (0.4 * m)), 2);
    return sporos::exp(g) * fade(r * r);
  }

  template <class V>
  KOKKOS_FUNCTION auto operator()(int /*j*/, int /*k*/, V const& ij, V const& ik) const {
    auto const r2 = squared_norm(ij);
    auto const s2 = squared_norm(ik);
    auto const cosine = dot(ij, ik) * sporos::rsqrt(r2 * s2);
    Vector<sporos::Scalar<V>, 8> g{(1 + cosine) / 2, (1 - cosine) / 2};
    SPOROS_UNROLL_SMALL
    for (int m = 2; m < 8; ++m) g[m] = g[m - 2] * g[m - 2];
    return g * (fade(r2) * fade(s2) / 8);
  }

  template <class List>
  KOKKOS_FUNCTION auto operator()(List const& list) const {
    auto const radial = sporos::sum_over(list, *this);
    auto const angular = sporos::sum_over(sporos::pairs(list), *this);
    Vector<typename decltype(radial)::value_type, width> g;
    SPOROS_UNROLL_SMALL
    for (int m = 0; m < 8; ++m) {
      g[m] = radial[m];
      g[8 + m] = angular[m];
    }
    return g;
  }
};

struct Energy {
  KOKKOS_FUNCTION auto operator()(auto const& list, auto const& w, auto const& b,
                                  auto const& v) const {
    auto const first = sporos::tanh(sporos::dense<width>(w, b, Descriptors{}(list), 0));
    auto const second = sporos::tanh(sporos::dense<width>(w, b, first, 1));
    return sporos::dense<1>(v, sporos::none, second)[0];
  }
};

/// The weights of both hidden layers, their biases, and the last layer, in one array.
struct Weights {
  static constexpr double cutoff = reach;
  static constexpr int first_bias = 2 * width * width;
  static constexpr int count = first_bias + (3 * width);

  Array<double*> all{"weights", count};
  Array<double* [width][width]> w { all.data(), 2 };
  Array<double* [width]> b { all.data() + first_bias, 2 };
  Array<double* [width]> v { all.data() + count - width, 1 };

  static Weights random(Stream stream) {
    Weights const made;
    add_noise(made.all, stream, 0.25);
    return made;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double by_hand(ShortList& list) const {
    using Row = Vector<double, width>;
    // Through one pointer, nvcc would keep all weights in local memory for the way back.
    auto const* const rows = reinterpret_cast<Row const*>(all.data());
    auto const* const rows_again = reinterpret_cast<Row const*>(w.data());
    Row states[3] = {Descriptors{}(list)};
    SPOROS_UNROLL
    for (int layer = 0; layer < 2; ++layer) {
      SPOROS_UNROLL
      for (int i = 0; i < width; ++i) {
        states[layer + 1][i] = Kokkos::tanh(rows[(2 * width) + layer][i] +
                                            dot(rows[(layer * width) + i], states[layer]));
      }
    }
    Row slopes = rows[(2 * width) + 2];
    double const energy = dot(slopes, states[2]);
    SPOROS_UNROLL
    for (int layer = 1; layer >= 0; --layer) {
      Row before{};
      SPOROS_UNROLL
      for (int i = 0; i < width; ++i) {
        double const state = states[layer + 1][i];
        before += rows_again[(layer * width) + i] * (slopes[i] * (1 - (state * state)));
      }
      slopes = before;
    }
    for (int j = 0; j < list.size(); ++j) list.add(j, pull_on(list, j, slopes));
    return energy;
  }

  /// All that reaches one neighbour, which then takes one addition.
  KOKKOS_FORCEINLINE_FUNCTION static Point pull_on(ShortList const& list, int j,
                                                   Vector<double, width> const& slopes) {
    Point const ij = list[j];
    double const r2 = dot(ij, ij);
    double const r = Kokkos::sqrt(r2);
    double const fade = Descriptors::fade(r2);
    double const fade_slope = -6 * r / (reach * reach) * sporos::pow(1 - (r2 / (reach * reach)), 2);
    double by_r = 0;
    SPOROS_UNROLL
    for (int m = 0; m < 8; ++m) {
      double const off = r - (2 + (0.4 * m));
      by_r += slopes[m] * Kokkos::exp(-4 * off * off) * (fade_slope - (8 * off * fade));
    }
    Point by_ij{};
    for (int k = 0; k < list.size(); ++k) {
      if (k == j) continue;
      Point const ik = list[k];
      double const s2 = dot(ik, ik);
      double const over_both = sporos::rsqrt(r2 * s2);
      double const cosine = dot(ij, ik) * over_both;
      double powers[] = {(1 + cosine) / 2, (1 - cosine) / 2};
      double rates[] = {0.5, -0.5};
      double sum = 0;
      double by_cosine = 0;
      SPOROS_UNROLL
      for (int m = 0; m < 8; ++m) {
        sum += slopes[8 + m] * powers[m % 2];
        by_cosine += slopes[8 + m] * rates[m % 2];
        rates[m % 2] *= 2 * powers[m % 2];
        powers[m % 2] *= powers[m % 2];
      }
      double const far_fade = Descriptors::fade(s2) / 8;
      by_cosine *= fade * far_fade;
      by_r += (fade_slope * far_fade * sum) - (by_cosine * cosine * (r / r2));
      by_ij += ik * (by_cosine * over_both);
    }
    return by_ij + (ij * (by_r / r));
  }
};

void forces(Silicon const& atoms, Weights const& p, auto const&... options) {
  sporos::autodiff_sum(Exec{}, atoms.count, Energy{}, atoms.near(atoms.dx, reach), p.w, p.b, p.v,
                       sporos::overwrite, options...);
}

/// The sum of the products of two arrays.
double dot_of(Array<double*> const& a, Array<double*> const& b) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "perf::dot", Range(0, a.extent_int(0)),
      KOKKOS_LAMBDA(int p, double& part) { part += a(p) * b(p); }, sum);
  return sum;
}

/// Half the sum of the squared forces, by hand, with the weights moved a `step` along a ray.
double loss_at(Silicon const& atoms, double step) {
  Weights const moved = Weights::random(Stream::old_values);
  add_noise(moved.all, Stream::indices, 0.25 * step);
  Kokkos::deep_copy(atoms.expected, 0);
  PotentialByHand<Weights>{moved, atoms, atoms.expected}.run();
  return dot_of(flat(atoms.expected), flat(atoms.expected)) / 2;
}

/// The forces, and then the gradient of that loss by the weights.
void run_training(Case& run, Silicon const& atoms, Weights const& p) {
  Weights const dp;
  sporos::Workspace<Memory> const workspace;
  sporos::SumReport launch;
  auto const call = [&] {
    auto const kept = sporos::into(atoms.energy);
    forces(atoms, p, kept, sporos::bounds::skip, workspace, sporos::report(launch));
    sporos::hvp_sum(
        Exec{}, atoms.count, Energy{}, atoms.near(sporos::none, reach, sporos::direction(atoms.dx)),
        sporos::shared(p.w, dp.w), sporos::shared(p.b, dp.b), sporos::shared(p.v, dp.v),
        sporos::overwrite, kept, sporos::bounds::skip, workspace, sporos::report(launch));
  };
  call();
  double const slope = (loss_at(atoms, 1e-5) - loss_at(atoms, -1e-5)) / 2e-5;
  double const found = dot_of(dp.all, Weights::random(Stream::indices).all);
  run.check(std::abs(found - slope) <= 1e-7 * std::abs(slope) ? 0 : 1);
  run.label = description("ad/neural/training", atoms.side, dp.all);
  time_sum(run, workspace, launch, 2 * atoms.bytes(), call);
}

} // namespace

void add_neural_cases(Suite& suite) {
  int const side = lattice_side(suite, 25);
  for (bool const is_shuffled : {false, true}) {
    std::string const family = is_shuffled ? "ad/neural-random/" : "ad/neural/";
    auto const add = [&](std::string const& variant, auto const& body) {
      suite.add(family + variant, [=](Case& run) {
        body(run, silicon_for(run, side, listed, is_shuffled), Weights::random(Stream::old_values));
      });
    };
    add("gradient", [](Case& run, Silicon const& atoms, Weights const& p) {
      run_forces(run, atoms, p, [&](auto const&... options) { forces(atoms, p, options...); });
      run.label = description("ad/neural/gradient", atoms.side, flat(atoms.expected));
    });
    add("by_hand", [](Case& run, Silicon const& atoms, Weights const& p) {
      run_forces(run, atoms, p,
                 [&](auto const&...) { PotentialByHand<Weights>{p, atoms, atoms.dx}.run(); });
    });
    add("training", run_training);
  }
}

} // namespace perf::ad

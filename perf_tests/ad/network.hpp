// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/checks.hpp"

#include <sporos/ad.hpp>

// A small network whose weights all terms share, and its gradient by hand.

namespace perf::ad {

inline constexpr int features = 24;
inline constexpr int neurons = 40;

/// One hidden layer and its output, which have 1000 weights in all.
struct Network {
  KOKKOS_FUNCTION auto operator()(sporos::Vector<double, features> const& x, auto const& w,
                                  auto const& v) const {
    auto const hidden = sporos::tanh(sporos::dense<neurons>(w, sporos::none, x));
    return squared_norm(sporos::dense<1>(v, sporos::none, hidden));
  }
};

/// The same, a weight at a time.
struct NetworkBySubscripts {
  template <class Weights>
  KOKKOS_FUNCTION auto operator()(sporos::Vector<double, features> const& x, Weights const& w,
                                  auto const& v) const {
    using T = sporos::Scalar<Weights>;
    T out = 0;
    for (int i = 0; i < neurons; ++i) {
      T sum = 0;
      SPOROS_UNROLL
      for (int j = 0; j < features; ++j) sum += w(i, j) * x[j];
      out += v(0, i) * sporos::tanh(sum);
    }
    return out * out;
  }
};

struct Samples {
  int count;
  Array<double* [features]> x;
  Array<double* [features]> w, dw, expected;
  Array<double* [neurons]> v { "V", 1 }, dv{"dV", 1}, expected_v{"expected", 1};
  Array<double*> outputs;
  Array<double> loss;

  explicit Samples(int count)
      : count(count), x("x", count), w("W", neurons), dw("dW", neurons),
        expected("expected", neurons), outputs("outputs", count), loss("loss") {
    add_noise(flat(x), Stream::values, 1);
    add_noise(flat(w), Stream::old_values, 0.25);
    add_noise(flat(v), Stream::indices, 0.25);
  }

  [[nodiscard]] double bytes() const { return 8.0 * features * count; }

  void expect_outputs() const { Kokkos::parallel_for("perf::outputs", Range(0, count), *this); }

  void expect_gradient() const {
    expect_outputs();
    Kokkos::parallel_for(
        "perf::reference",
        Kokkos::TeamPolicy<Exec>(static_cast<int>(w.size() + v.size()), Kokkos::AUTO), *this);
  }

  [[nodiscard]] KOKKOS_FUNCTION double hidden(int k, int i) const {
    double sum = 0;
    for (int j = 0; j < features; ++j) sum += w(i, j) * x(k, j);
    return Kokkos::tanh(sum);
  }

  /// The reference: the outputs, and then a team for each weight.
  KOKKOS_FUNCTION void operator()(int k) const {
    outputs(k) = 0;
    for (int i = 0; i < neurons; ++i) outputs(k) += v(0, i) * hidden(k, i);
  }

  KOKKOS_FUNCTION void operator()(Kokkos::TeamPolicy<Exec>::member_type const& team) const {
    int const i = team.league_rank() / (features + 1);
    int const j = team.league_rank() % (features + 1);
    double sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, count),
        [&](int k, double& part) {
          double const h = hidden(k, i);
          part += 2 * outputs(k) * (j == features ? h : v(0, i) * (1 - h * h) * x(k, j));
        },
        sum);
    if (team.team_rank() == 0) (j == features ? expected_v(0, i) : expected(i, j)) = sum;
  }
};

} // namespace perf::ad

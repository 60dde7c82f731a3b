// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "common/program.hpp"

#include <cmath>
#include <vector>

namespace examples {

/// Numbers that are learnt by Adam (Kingma and Ba, 2015).
class Adam {
public:
  Adam(Exec const& exec, std::vector<float> const& start)
      : values(to_device(exec, "weights", start)), gradient("gradient", start.size()),
        means_("means", start.size()), squares_("squares", start.size()) {}

  /// Moves the values, and clears the gradient for the next round.
  void step(Exec const& exec, float rate) {
    constexpr float decay = 0.9F;
    constexpr float square_decay = 0.999F;
    ++steps_;
    float const length =
        rate * std::sqrt(1 - std::pow(square_decay, steps_)) / (1 - std::pow(decay, steps_));
    auto const x = values;
    auto const dx = gradient;
    auto const mean = means_;
    auto const square = squares_;
    Kokkos::parallel_for(
        "message_passing::adam", Kokkos::RangePolicy<Exec>(exec, 0, x.size()),
        KOKKOS_LAMBDA(int i) {
          mean(i) += (1 - decay) * (dx(i) - mean(i));
          square(i) += (1 - square_decay) * ((dx(i) * dx(i)) - square(i));
          x(i) -= length * mean(i) / (Kokkos::sqrt(square(i)) + 1e-8F);
          dx(i) = 0;
        });
  }

  Kokkos::View<float*> values;
  Kokkos::View<float*> gradient;

private:
  Kokkos::View<float*> means_;
  Kokkos::View<float*> squares_;
  float steps_ = 0;
};

} // namespace examples

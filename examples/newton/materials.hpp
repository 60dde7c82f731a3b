// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// The materials of the example. For small strains all have the Lamé constants 1 and 4.

#include "common/elastic_body.hpp"

#include <cstdint>

namespace examples {

enum class Law : std::uint8_t { neo_hookean, corotated, hencky };

struct OfStretches {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 3> const& sigma, Law law) const {
    if (law == Law::corotated) {
      T const swelling = (sigma[0] * sigma[1] * sigma[2]) - 1;
      return squared_norm(sigma - sporos::Vector{1, 1, 1}) + (2 * swelling * swelling);
    }
    auto const strain = sporos::log(sigma);
    T const shear =
        law == Law::hencky ? squared_norm(strain) : ((squared_norm(sigma) - 3) / 2) - sum(strain);
    return shear + (2 * sum(strain) * sum(strain));
  }
};

/// The energy of one tetrahedron. Only the corotated one is finite if that is inverted.
struct Material {
  Law law;

  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<sporos::Vector<T, 3>, 4> const& x,
                               RestShape const& rest) const {
    auto const f = from_columns(x[1] - x[0], x[2] - x[0], x[3] - x[0]) * rest.inverse;
    return rest.volume * sporos::of_singular_values(OfStretches{}, f, law);
  }
};

} // namespace examples

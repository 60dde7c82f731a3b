// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "ad/energies.hpp"

// Energies of singular values as a user writes them. Their stresses by hand serve only as checks,
// and find no singular value.

namespace perf::ad {

struct Stretch {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 3> const& sigma) const {
    return squared_norm(sigma - Point{1, 1, 1});
  }

  /// By Newton's iteration for the rotation.
  KOKKOS_FUNCTION static double by_hand(Tensor const& f, Tensor& stress) {
    Tensor r = f;
    for (int step = 0; step < 8; ++step) r = (r + transpose(inverse(r))) / 2;
    stress = 2 * (f - r);
    return squared_norm(f - r);
  }
};

struct Hencky {
  template <class T>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 3> const& sigma) const {
    auto const strain = sporos::log(sigma);
    return squared_norm(strain) + 2 * sum(strain) * sum(strain);
  }

  /// The stress moves at `rate` if `f` moves at `speed`. The strain is half the logarithm of
  /// `b = f f^T`, by the series for atanh((b - 1) / (b + 1)).
  KOKKOS_FUNCTION static double by_hand(Tensor const& f, Tensor& stress, Tensor const& speed,
                                        Tensor& rate) {
    Tensor const one = Tensor::identity();
    Tensor const under = inverse(f * transpose(f) + one);
    Tensor const z = one - 2 * under;
    Tensor const dz = 2 * under * (speed * transpose(f) + f * transpose(speed)) * under;
    Tensor strain{}, d_strain{};
    SPOROS_NO_UNROLL
    for (int power = 120; power > 0; --power) {
      Tensor const sum = strain + one * (static_cast<double>(power % 2) / power);
      d_strain = d_strain * z + sum * dz;
      strain = sum * z;
    }
    Tensor const pull = transpose(inverse(f));
    stress = (2 * strain + 4 * trace(strain) * one) * pull;
    rate = (2 * d_strain + 4 * trace(d_strain) * one - stress * transpose(speed)) * pull;
    return squared_norm(strain) + 2 * trace(strain) * trace(strain);
  }

  KOKKOS_FUNCTION static double by_hand(Tensor const& f, Tensor& stress) {
    Tensor unused;
    return by_hand(f, stress, Tensor{}, unused);
  }
};

template <class Psi>
struct OfSingularValues {
  template <class T>
  KOKKOS_FUNCTION T operator()(Corners<T> const& x, Tensor const& rest_inverse) const {
    return sporos::of_singular_values(Psi{}, deformation(x, rest_inverse));
  }
};

/// `Stretch` by the rotation.
struct Corotated {
  template <class T>
  KOKKOS_FUNCTION T operator()(Corners<T> const& x, Tensor const& rest_inverse) const {
    auto const f = deformation(x, rest_inverse);
    return squared_norm(f - sporos::rotation(f));
  }
};

/// `Hencky` by the logarithm of a matrix.
struct LogarithmicStrain {
  template <class T>
  KOKKOS_FUNCTION T operator()(Corners<T> const& x, Tensor const& rest_inverse) const {
    auto const f = deformation(x, rest_inverse);
    auto const twice = sporos::matrix_log(transpose(f) * f);
    return squared_norm(twice) / 4 + trace(twice) * trace(twice) / 2;
  }
};

} // namespace perf::ad

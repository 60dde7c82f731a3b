// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ad/sacado.hpp"

#ifdef SPOROS_HAS_SACADO

// Its configuration would bring in the rest of Trilinos, with a second Kokkos.
#define TRILINOS_NO_CONFIG_H
#define HAVE_SACADO_CXX11
#include <Sacado_No_Kokkos.hpp>

namespace perf::ad {

double neo_hookean_by_sacado(double const* deformation, double* stress) {
  using Fad = Sacado::Fad::SFad<double, 9>;
  Fad f[9];
  for (int k = 0; k < 9; ++k) f[k] = Fad(9, k, deformation[k]);
  Fad squares = 0.0;
  for (Fad const& entry : f) squares += entry * entry;
  Fad const log_j = log(f[0] * (f[4] * f[8] - f[5] * f[7]) - f[1] * (f[3] * f[8] - f[5] * f[6]) +
                        f[2] * (f[3] * f[7] - f[4] * f[6]));
  Fad const energy = (squares - 3.0) / 2.0 - log_j + 2.0 * log_j * log_j;
  for (int k = 0; k < 9; ++k) stress[k] = energy.fastAccessDx(k);
  return energy.val();
}

} // namespace perf::ad

#endif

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

void rusanov_by_sacado(double const* states, double const* normal, double* flux, double* columns) {
  using Fad = Sacado::Fad::SFad<double, 8>;
  Fad both[2][4];
  Fad sum[4] = {0.0, 0.0, 0.0, 0.0};
  Fad speed[2];
  for (int a = 0; a < 2; ++a) {
    Fad* const u = both[a];
    for (int c = 0; c < 4; ++c) u[c] = Fad(8, (4 * a) + c, states[(4 * a) + c]);
    Fad const volume = 1.0 / u[0];
    Fad const across = (u[1] * normal[0] + u[2] * normal[1]) * volume;
    Fad const p = 0.4 * (u[3] - (u[1] * u[1] + u[2] * u[2]) * volume / 2.0);
    speed[a] =
        abs(across) + sqrt(1.4 * (normal[0] * normal[0] + normal[1] * normal[1]) * p * volume);
    sum[0] += u[0] * across;
    sum[1] += u[1] * across + p * normal[0];
    sum[2] += u[2] * across + p * normal[1];
    sum[3] += (u[3] + p) * across;
  }
  Fad const& fastest = speed[speed[0].val() > speed[1].val() ? 0 : 1];
  for (int c = 0; c < 4; ++c) {
    Fad const entry = (sum[c] - (both[1][c] - both[0][c]) * fastest) * 0.5;
    flux[c] = entry.val();
    for (int j = 0; j < 8; ++j) columns[(4 * j) + c] = entry.fastAccessDx(j);
  }
}

} // namespace perf::ad

#endif

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// A C code that keeps its own arrays, and lets Sporos add up the mass in each of four cells.

#include <sporos/sporos.h>

#include <stdio.h>

int main(void) {
  double total[4] = {0};
  int32_t cell[5] = {2, 0, 2, 3, 2};
  double mass[5] = {1, 2, 3, 4, 5};

  sporos_array A = {.data = total,
                    .type = SPOROS_FLOAT64,
                    .memory = SPOROS_HOST,
                    .rank = 1,
                    .extents = {4},
                    .strides = {1}};
  sporos_array I = sporos_dense(cell, SPOROS_INT32, SPOROS_HOST, 1, (int64_t[]){5});
  sporos_array v = sporos_dense(mass, SPOROS_FLOAT64, SPOROS_HOST, 1, (int64_t[]){5});
  sporos_options options = {.reproducible = 1};

  if (sporos_initialize() != SPOROS_OK ||
      sporos_scatter_add(NULL, &A, &I, &v, &options) != SPOROS_OK) {
    puts(sporos_last_error());
    return 1;
  }
  printf("Sporos %s: %g %g %g %g\n", sporos_version(), total[0], total[1], total[2], total[3]);
  sporos_finalize();
  return !(total[0] == 2 && total[1] == 0 && total[2] == 9 && total[3] == 4);
}

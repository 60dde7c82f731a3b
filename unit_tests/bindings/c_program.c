// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// sporos.h from C99, on host arrays, from before Kokkos starts until after it has ended.

#include <sporos/sporos.h>

#include <stdio.h>
#include <string.h>

static int failures = 0;

static void check(int holds, int line) {
  if (holds) return;
  printf("line %d failed; the last error is: %s\n", line, sporos_last_error());
  ++failures;
}

#define CHECK(condition) check(condition, __LINE__)
#define OK(call) CHECK((call) == SPOROS_OK)
#define REFUSED(call, status, words) CHECK((call) == (status) && strstr(sporos_last_error(), words))
#define HOLDS(data, ...) CHECK(near(data, (double[]){__VA_ARGS__}, sizeof(data) / sizeof(double)))
#define WITH(...) (&(sporos_options){__VA_ARGS__})

static int near(const double* found, const double* wanted, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (!(found[i] - wanted[i] < 1e-12 && wanted[i] - found[i] < 1e-12)) return 0;
  }
  return 1;
}

static sporos_array reals(double const* data, int64_t count) {
  return sporos_dense(data, SPOROS_FLOAT64, SPOROS_HOST, 1, &count);
}

static sporos_array integers(int32_t const* data, int64_t count) {
  return sporos_dense(data, SPOROS_INT32, SPOROS_HOST, 1, &count);
}

static int32_t const repeating[] = {2, 0, 2};
static double const rising[] = {1, 2, 3};

static void scatters_and_gathers(void) {
  double a[3] = {0}, y[3] = {0}, grid[6] = {0};
  sporos_array const A = reals(a, 3), Y = reals(y, 3), I = integers(repeating, 3),
                     v = reals(rising, 3);
  OK(sporos_scatter_add(NULL, &A, &I, &v, NULL));
  HOLDS(a, 2, 0, 4);
  OK(sporos_gather(NULL, &Y, &A, &I, WITH(0)));
  HOLDS(y, 4, 2, 4);
  OK(sporos_gather_adjoint(NULL, &Y, &I, &v, WITH(.overwrite = 1, .reproducible = 1)));
  HOLDS(y, 2, 0, 4);
  OK(sporos_scatter_adjoint(NULL, NULL, &Y, NULL, &I, NULL, &v,
                            WITH(.op = SPOROS_OP_LAST, .overwrite = 1)));
  HOLDS(y, 0, 1, 3);

  sporos_array const own_entry = sporos_dense(&a[2], SPOROS_FLOAT64, SPOROS_HOST, 0, NULL);
  OK(sporos_scatter_add(NULL, &A, &I, &own_entry, NULL));
  HOLDS(a, 6, 0, 12);

  sporos_array const G = sporos_dense(grid, SPOROS_FLOAT64, SPOROS_HOST, 2, (int64_t[]){2, 3});
  sporos_array const backwards = {
      (void*)&rising[2], SPOROS_FLOAT64, SPOROS_HOST, 2, {2, 3}, {0, -1}};
  OK(sporos_scatter(NULL, &G, &I, &backwards, WITH(.axis = -1, .op = SPOROS_OP_MAX)));
  HOLDS(grid, 2, 0, 3, 2, 0, 3);
}

static void refusals_write_nothing(void) {
  double a[3] = {7, 8, 9};
  sporos_array const A = reals(a, 3), I = integers(repeating, 3), v = reals(rising, 3);
  REFUSED(sporos_scatter_add(NULL, NULL, &I, &v, NULL), SPOROS_ARGUMENT_ERROR,
          "\"target\" is a null");
  REFUSED(sporos_scatter_add(NULL, &A, NULL, &v, NULL), SPOROS_ARGUMENT_ERROR, "\"indices\"");
  REFUSED(sporos_scatter_add(NULL, &A, &I, NULL, NULL), SPOROS_ARGUMENT_ERROR, "\"values\"");
  REFUSED(sporos_scatter_add(NULL, &A, &v, &v, NULL), SPOROS_TYPE_ERROR, "must hold integers");
  REFUSED(sporos_scatter_add(NULL, &A, &I, &A, NULL), SPOROS_ALIAS_ERROR, "\"values\"");

#define SPOILT(change, status, words)                                                              \
  do {                                                                                             \
    sporos_array bad = v;                                                                          \
    bad.change;                                                                                    \
    REFUSED(sporos_scatter_add(NULL, &A, &I, &bad, NULL), status, words);                          \
  } while (0)
  SPOILT(data = NULL, SPOROS_ARGUMENT_ERROR, "null");
  SPOILT(data = (char*)v.data + 1, SPOROS_ARGUMENT_ERROR, "aligned");
  SPOILT(type = 0, SPOROS_TYPE_ERROR, "unknown type 0");
  SPOILT(type = 99, SPOROS_TYPE_ERROR, "unknown type 99");
  SPOILT(type = SPOROS_COMPLEX64, SPOROS_TYPE_ERROR, "complex");
  SPOILT(memory = SPOROS_DEVICE, SPOROS_DEVICE_ERROR, "device");
  SPOILT(memory = 5, SPOROS_DEVICE_ERROR, "unknown memory");
  SPOILT(rank = -1, SPOROS_SHAPE_ERROR, "rank -1");
  SPOILT(rank = 7, SPOROS_LIMIT_ERROR, "rank 7");
  SPOILT(extents[0] = -3, SPOROS_SHAPE_ERROR, "negative extent");
  SPOILT(extents[0] = 2, SPOROS_SHAPE_ERROR, "has shape (2)");
  SPOILT(extents[0] = INT64_MAX, SPOROS_LIMIT_ERROR, "too large");
  SPOILT(strides[0] = INT64_MIN, SPOROS_LIMIT_ERROR, "too large");

  REFUSED(sporos_scatter(NULL, &A, &I, &v, WITH(.one_based = 1)), SPOROS_INDEX_ERROR, "index 0");
  REFUSED(sporos_scatter(NULL, &A, &I, &v, WITH(.axis = 1)), SPOROS_SHAPE_ERROR, "axis 1");
  REFUSED(sporos_scatter(NULL, &A, &I, &v, WITH(.op = 6)), SPOROS_ARGUMENT_ERROR, "option op");
  REFUSED(sporos_scatter(NULL, &A, &I, &v, WITH(.mask = &v)), SPOROS_ARGUMENT_ERROR, "mask");
  REFUSED(sporos_scatter(NULL, &A, &I, &v, WITH(.op = SPOROS_OP_MEAN)), SPOROS_ARGUMENT_ERROR,
          "old");
  REFUSED(sporos_scatter_add(NULL, &A, &I, &v, WITH(.op = SPOROS_OP_MAX)), SPOROS_ARGUMENT_ERROR,
          "op");
  REFUSED(sporos_scatter_adjoint(NULL, &A, NULL, NULL, &I, NULL, &v, WITH(.op = SPOROS_OP_MAX)),
          SPOROS_ARGUMENT_ERROR, "old target");
  sporos_array const backwards = {(void*)&rising[2], SPOROS_FLOAT64, SPOROS_HOST, 1, {3}, {-1}};
  sporos_stack* stack = NULL;
  REFUSED(sporos_stack_create(NULL, &stack, 1, &backwards), SPOROS_ARGUMENT_ERROR,
          "negative stride");
  REFUSED(sporos_softmax(NULL, &A, &I, NULL), SPOROS_TYPE_ERROR, "holds int32");
  HOLDS(a, 7, 8, 9);
}

static void softmax_has_its_defaults(void) {
  double const log3 = 1.0986122886681098;
  double x[4] = {0, log3, 0, log3}, y[4];
  sporos_array const X = sporos_dense(x, SPOROS_FLOAT64, SPOROS_HOST, 2, (int64_t[]){2, 2});
  sporos_array const Y = sporos_dense(y, SPOROS_FLOAT64, SPOROS_HOST, 2, X.extents);
  OK(sporos_softmax(NULL, &Y, &X, WITH(0)));
  HOLDS(y, 0.25, 0.75, 0.25, 0.75);
  OK(sporos_softmax(NULL, &Y, &X, WITH(.has_axis = 1)));
  HOLDS(y, 0.5, 0.5, 0.5, 0.5);
  OK(sporos_softmax(NULL, &Y, &X, WITH(.scale = 2)));
  HOLDS(y, 0.1, 0.9, 0.1, 0.9);
}

static void stacks_refer_to_their_members(void) {
  double small[2] = {0, 0}, large[3] = {10, 20, 40}, out[2];
  sporos_array const members[] = {reals(small, 2), reals(large, 3)};
  sporos_array const which = integers((int32_t[]){0, 1}, 2),
                     coords = reals((double[]){0.25, 1.25}, 2);
  sporos_array const Out = reals(out, 2), q = reals((double[]){4, 8}, 2);
  sporos_stack* stack = NULL;
  REFUSED(sporos_stack_create(NULL, &stack, 2, (sporos_array[]){q, which}), SPOROS_TYPE_ERROR,
          "member 1");
  CHECK(stack == NULL);
  OK(sporos_stack_create(NULL, &stack, 2, members));
  OK(sporos_deposit(NULL, sporos_stack_array(stack), &which, &coords, &q, NULL));
  HOLDS(small, 3, 1);
  HOLDS(large, 10, 26, 42);
  OK(sporos_sample(NULL, &Out, sporos_stack_array(stack), &which, &coords, NULL));
  HOLDS(out, 2.5, 30);
  sporos_stack_destroy(stack);
}

int main(void) {
  double a[3] = {0};
  sporos_array const A = reals(a, 3), I = integers(repeating, 3), v = reals(rising, 3);
  CHECK(strcmp(sporos_version(), SPOROS_VERSION_STRING) == 0);
  REFUSED(sporos_scatter_add(NULL, &A, &I, &v, NULL), SPOROS_NOT_INITIALIZED, "sporos_initialize");
  OK(sporos_finalize());
  REFUSED(sporos_initialize_on(-1), SPOROS_DEVICE_ERROR, "no GPU");
  OK(sporos_initialize());
  OK(sporos_initialize());

  scatters_and_gathers();
  refusals_write_nothing();
  softmax_has_its_defaults();
  stacks_refer_to_their_members();

  sporos_context* context = NULL;
  sporos_plan* plan = NULL;
  OK(sporos_context_create(&context, NULL));
  OK(sporos_plan_create(context, &plan, &A, &I, NULL));
  OK(sporos_scatter_add(context, &A, sporos_plan_array(plan), &v, NULL));
  OK(sporos_synchronize(context));
  OK(sporos_release_temporaries());

  // Handles may outlive Kokkos.
  OK(sporos_finalize());
  REFUSED(sporos_scatter_add(context, &A, sporos_plan_array(plan), &v, NULL),
          SPOROS_NOT_INITIALIZED, "finalized");
  REFUSED(sporos_initialize(), SPOROS_NOT_INITIALIZED, "cannot start again");
  HOLDS(a, 2, 0, 4);
  sporos_plan_destroy(plan);
  sporos_context_destroy(context);
  return failures > 0;
}

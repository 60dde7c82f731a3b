/* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception */
#ifndef SPOROS_SPOROS_H
#define SPOROS_SPOROS_H

/* Sporos for C99: scatter, gather, plans, softmax, sampling and deposition, with their adjoints.
 *
 * Arguments come in the order: context, outputs, inputs, options. NULL is the default context, the
 * default options, and a gradient that is not wanted. A call that fails has written nothing.
 * Host arrays run on the host, device arrays on the GPU, and a mix is an error.
 */

#include <sporos/core/version.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*) */

/* Statuses ------------------------------------------------------------------------------------ */

typedef int sporos_status;
enum {
  SPOROS_OK = 0,
  SPOROS_SHAPE_ERROR = 1,     /**< ranks or extents do not fit, or an extent is negative */
  SPOROS_INDEX_ERROR = 2,     /**< an index is outside its axis */
  SPOROS_ALIAS_ERROR = 3,     /**< an output shares elements with an input, or with itself */
  SPOROS_LIMIT_ERROR = 4,     /**< a size is beyond what Sporos supports */
  SPOROS_MEMORY_ERROR = 5,    /**< there is no memory for a temporary or a plan */
  SPOROS_TYPE_ERROR = 6,      /**< a type is unknown, or the call cannot take it */
  SPOROS_DEVICE_ERROR = 7,    /**< memory is out of reach, or on both the host and the device */
  SPOROS_ARGUMENT_ERROR = 8,  /**< a null pointer, or a bad stride or option */
  SPOROS_NOT_INITIALIZED = 9, /**< the call came before Kokkos started, or after it ended */
  SPOROS_INTERNAL_ERROR = 10  /**< Kokkos or the GPU's runtime failed */
};

/** The text of this thread's last failure, valid until its next one. Never NULL. */
char const* sporos_last_error(void);

/* Starting and ending ------------------------------------------------------------------------- */

/** Starts Kokkos, unless it runs already. It cannot start again once it has ended. */
sporos_status sporos_initialize(void);

/** The same, on the GPU of that number. It is an error if Kokkos runs on another. */
sporos_status sporos_initialize_on(int device);

/** Ends Kokkos, if one of the two functions above started it. */
sporos_status sporos_finalize(void);

/** The `SPOROS_VERSION_STRING` of the library that is linked. */
char const* sporos_version(void);

/** The name of Kokkos's default back end, such as "OpenMP" or "Cuda". */
char const* sporos_backend(void);

/** Frees the temporaries that earlier calls have left for later ones. */
sporos_status sporos_release_temporaries(void);

/* Arrays -------------------------------------------------------------------------------------- */

typedef int sporos_type;
enum {
  SPOROS_INT8 = 1,
  SPOROS_UINT8,
  SPOROS_INT16,
  SPOROS_UINT16,
  SPOROS_INT32,
  SPOROS_UINT32,
  SPOROS_INT64,
  SPOROS_UINT64,
  SPOROS_FLOAT16,
  SPOROS_BFLOAT16,
  SPOROS_FLOAT32,
  SPOROS_FLOAT64,
  SPOROS_COMPLEX64,
  SPOROS_COMPLEX128,
  SPOROS_BOOL, /**< one byte */
  SPOROS_PLAN, /**< only from `sporos_plan_array` */
  SPOROS_STACK /**< only from `sporos_stack_array` */
};

typedef int sporos_memory;
enum { SPOROS_HOST = 0, SPOROS_DEVICE = 1 };

#define SPOROS_MAX_RANK 6

/** Describes the caller's memory. Entry (i, j) is at `data + i * strides[0] + j * strides[1]`.
 * An input may have strides of 0. An array with a negative one passes through a temporary, as does
 * one of half precision on a build without a GPU. */
typedef struct sporos_array {
  void* data;
  sporos_type type;
  sporos_memory memory;
  int rank;
  int64_t extents[SPOROS_MAX_RANK];
  int64_t strides[SPOROS_MAX_RANK]; /**< in elements */
} sporos_array;

/** Describes a row-major array without gaps: extents {5, 3} get the strides {3, 1}. */
sporos_array sporos_dense(void const* data, sporos_type type, sporos_memory memory, int rank,
                          int64_t const* extents);

/* Options. The first value of each list is the default. --------------------------------------- */

enum {
  SPOROS_OP_SUM = 0,
  SPOROS_OP_PROD,
  SPOROS_OP_MIN,
  SPOROS_OP_MAX,
  SPOROS_OP_MEAN,
  SPOROS_OP_LAST
};

enum { SPOROS_BOUNDS_CHECK = 0, SPOROS_BOUNDS_SKIP, SPOROS_BOUNDS_CLAMP, SPOROS_BOUNDS_WRAP };

enum {
  SPOROS_STRATEGY_AUTOMATIC = 0,
  SPOROS_STRATEGY_ATOMIC,
  SPOROS_STRATEGY_CACHED,
  SPOROS_STRATEGY_DUPLICATED,
  SPOROS_STRATEGY_SORTED
};

/** Whether the old value of a target that is hit counts. By default it does, but a mean must say.
 */
enum { SPOROS_OLD_DEFAULT = 0, SPOROS_INCLUDE_OLD, SPOROS_EXCLUDE_OLD };

/** What the indices `I` select from `A`, shown for a matrix and axis 0. */
enum {
  SPOROS_SELECT_SLICES = 0, /**< `A(I(k), j)` */
  SPOROS_SELECT_ALONG,      /**< `A(I(k, j), j)` */
  SPOROS_SELECT_POINTS      /**< `A(I(k, 0), I(k, 1))` */
};

enum {
  SPOROS_FILTER_LINEAR = 0,
  SPOROS_FILTER_NEAREST,
  SPOROS_FILTER_CUBIC,
  SPOROS_FILTER_BSPLINE2,
  SPOROS_FILTER_BSPLINE3
};

enum {
  SPOROS_BORDER_CLAMP = 0,
  SPOROS_BORDER_ZERO,
  SPOROS_BORDER_WRAP,
  SPOROS_BORDER_REFLECT,
  SPOROS_BORDER_SYMMETRIC
};

enum {
  SPOROS_COORDINATES_PIXEL = 0,
  SPOROS_COORDINATES_TEXEL,
  SPOROS_COORDINATES_UNIT,
  SPOROS_COORDINATES_EDGES,
  SPOROS_COORDINATES_CENTERS
};

/** All zeros means the defaults. A call refuses an option that would have to change its result,
 * but that it does not have. A number counts as given if it is not 0, or if its `has_` is set. */
typedef struct sporos_options {
  int axis;     /**< default: 0, but the last for a softmax without segments or groups */
  int has_axis; /**< so a softmax along axis 0 needs this */
  int bounds;
  int one_based; /**< indices, offsets and `which` start at 1 */
  int strategy;
  int reproducible;
  int overwrite; /**< adjoints and deposits assign instead of adding */

  /* Scatter and gather */
  int op;
  int old_value;
  int select;

  /* Sampling and deposition */
  int filter;
  int border;
  int coordinates;
  int has_cubic_a;
  double cubic_a; /**< default: -0.75 */
  sporos_array const* origin;
  sporos_array const* spacing;

  /* These and softmax */
  sporos_array const* weights;
  sporos_array const* d_weights; /**< an output of the adjoints */

  /* Softmax */
  sporos_array const* x; /**< the forward call's input, which `d_weights` needs */
  sporos_array const* mask;
  sporos_array const* segments;
  sporos_array const* groups; /**< indices or a plan */
  int64_t group_count;        /**< a plan knows its own */
  double scale;               /**< default: 1 */
  int has_scale;
} sporos_options;

/* Contexts ------------------------------------------------------------------------------------ */

/** Says on which stream calls on device arrays are queued. They may return before their work is
 * done. NULL stands for Kokkos's default instance. Calls on host arrays are done on return. */
typedef struct sporos_context sporos_context;

/** Wraps a `cudaStream_t`, a `hipStream_t` or the address of a `sycl::queue`, which must outlive
 * the context. A build without a GPU takes only NULL. Making one is slow, so keep it. */
sporos_status sporos_context_create(sporos_context** context, void* stream);

/** This and the other two `_destroy` functions take NULL, and may follow `sporos_finalize`. */
void sporos_context_destroy(sporos_context* context);

/** Waits for the work that is queued on the context. */
sporos_status sporos_synchronize(sporos_context const* context);

/* Scatter and gather -------------------------------------------------------------------------- */

/** Target {0, 0, 0}, indices {2, 0, 2} and values {1, 2, 3} give {2, 0, 4}. Values of rank 0 serve
 * every index, and may be on the host for a target on the device. */
sporos_status sporos_scatter_add(sporos_context const* context, sporos_array const* target,
                                 sporos_array const* indices, sporos_array const* values,
                                 sporos_options const* options);

/** The same with `options->op`. */
sporos_status sporos_scatter(sporos_context const* context, sporos_array const* target,
                             sporos_array const* indices, sporos_array const* values,
                             sporos_options const* options);

/** Adds the gradients of a scatter. `target_before` and `values` may be NULL for a sum, a mean and
 * `SPOROS_OP_LAST`. */
sporos_status sporos_scatter_adjoint(sporos_context const* context, sporos_array const* d_target,
                                     sporos_array const* d_values,
                                     sporos_array const* target_before, sporos_array const* indices,
                                     sporos_array const* values, sporos_array const* d_result,
                                     sporos_options const* options);

/** Source {10, 20, 30} and indices {2, 0, 2} give {30, 10, 30}. */
sporos_status sporos_gather(sporos_context const* context, sporos_array const* result,
                            sporos_array const* source, sporos_array const* indices,
                            sporos_options const* options);

/** Adds the gradient of a gather to `d_source`. */
sporos_status sporos_gather_adjoint(sporos_context const* context, sporos_array const* d_source,
                                    sporos_array const* indices, sporos_array const* d_result,
                                    sporos_options const* options);

/** Indices that were checked and sorted once. Its sums have the same bits in every run. */
typedef struct sporos_plan sporos_plan;

/** Makes a plan for arrays like `target`, with the options `axis`, `select`, `bounds` and
 * `one_based`, which later calls leave out. It copies the indices, which may be on the host. */
sporos_status sporos_plan_create(sporos_context const* context, sporos_plan** plan,
                                 sporos_array const* target, sporos_array const* indices,
                                 sporos_options const* options);

/** What stands for the indices in a call. */
sporos_array const* sporos_plan_array(sporos_plan const* plan);

void sporos_plan_destroy(sporos_plan* plan);

/* Softmax ------------------------------------------------------------------------------------- */

/** {0, log(3)} gives {0.25, 0.75}. `y` may be `x`. */
sporos_status sporos_softmax(sporos_context const* context, sporos_array const* y,
                             sporos_array const* x, sporos_options const* options);

sporos_status sporos_log_softmax(sporos_context const* context, sporos_array const* y,
                                 sporos_array const* x, sporos_options const* options);

/** `s` lacks the axis, or has one entry there for each segment or group. */
sporos_status sporos_logsumexp(sporos_context const* context, sporos_array const* s,
                               sporos_array const* x, sporos_options const* options);

/** These three add the gradient to `dx`, given the forward call's result and options. */
sporos_status sporos_softmax_adjoint(sporos_context const* context, sporos_array const* dx,
                                     sporos_array const* y, sporos_array const* dy,
                                     sporos_options const* options);

sporos_status sporos_log_softmax_adjoint(sporos_context const* context, sporos_array const* dx,
                                         sporos_array const* y, sporos_array const* dy,
                                         sporos_options const* options);

sporos_status sporos_logsumexp_adjoint(sporos_context const* context, sporos_array const* dx,
                                       sporos_array const* x, sporos_array const* s,
                                       sporos_array const* ds, sporos_options const* options);

/* Sampling and deposition --------------------------------------------------------------------- */

/** A row of images of one type and rank, each with extents of its own. */
typedef struct sporos_stack sporos_stack;

/** The stack refers to the members' memory, which must outlive its calls. It refuses arrays that
 * would pass through a temporary. */
sporos_status sporos_stack_create(sporos_context const* context, sporos_stack** stack,
                                  int64_t count, sporos_array const* members);

/** What stands for the images in a call. */
sporos_array const* sporos_stack_array(sporos_stack const* stack);

void sporos_stack_destroy(sporos_stack* stack);

/** `out(k)` is member `which(k)` of a stack at the point `coords(k, d)`. For one plain image,
 * `which` is NULL: {10, 20, 40} at 0.5 and 1.25 gives {15, 25}. */
sporos_status sporos_sample(sporos_context const* context, sporos_array const* out,
                            sporos_array const* images, sporos_array const* which,
                            sporos_array const* coords, sporos_options const* options);

sporos_status sporos_sample_adjoint(sporos_context const* context, sporos_array const* d_images,
                                    sporos_array const* d_coords, sporos_array const* images,
                                    sporos_array const* which, sporos_array const* coords,
                                    sporos_array const* d_out, sporos_options const* options);

/** The transpose of a sample: to three pixels, `q` {2, 4} at 0.5 and 1.25 adds {1, 4, 1}. */
sporos_status sporos_deposit(sporos_context const* context, sporos_array const* patches,
                             sporos_array const* which, sporos_array const* coords,
                             sporos_array const* q, sporos_options const* options);

sporos_status sporos_deposit_adjoint(sporos_context const* context, sporos_array const* d_coords,
                                     sporos_array const* d_q, sporos_array const* which,
                                     sporos_array const* coords, sporos_array const* q,
                                     sporos_array const* d_patches, sporos_options const* options);

/* NOLINTEND(modernize-*) */

#ifdef __cplusplus
}
#endif

#endif

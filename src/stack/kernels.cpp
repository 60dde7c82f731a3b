// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Compiles the general kernels in each form, and picks the one for a job.

#include "stack/deposit.hpp"
#include "stack/sample.hpp"
#include "stack/slopes.hpp"

namespace sporos::detail::stacks {
namespace {

template <class Real, class F>
void with_form_of(Job const& job, bool direct, F const& f) {
  int const taps = tap_count(job.sampler.filter);
  if (job.dims == 2 && taps <= 2)
    return direct ? f(Form<Real, 2, 2, true>{}) : f(Form<Real, 2, 2, false>{});
  if (!direct) return f(Form<Real, 3, 4, false>{});
  if (job.dims == 1) return f(Form<Real, 1, 4, true>{});
  if (job.dims == 2) return f(Form<Real, 2, 4, true>{});
  if (taps <= 2) return f(Form<Real, 3, 2, true>{});
  return taps == 3 ? f(Form<Real, 3, 3, true>{}) : f(Form<Real, 3, 4, true>{});
}

/// Calls `f` with the form that suits the job and these of its members.
template <class F>
void with_form(Job const& job, Members const& members, F const& f) {
  bool const direct = job.all_small && members.format.type == job.real;
  if (job.real == Type::float32) {
    with_form_of<float>(job, direct, f);
  } else {
    with_form_of<double>(job, direct, f);
  }
}

void walk_on_cpu(Context const& context, char const* step, Walk const& walk,
                 FunctionRef<void(Index)> kernel) {
  for_each_run(context, step, walk.threads(), Index{8} * walk.steps, [&](Index begin, Index end) {
    for (Index thread = begin; thread < end; ++thread) kernel(thread);
  });
}

template <class Bounds, class Kernel>
void launch_walk(Context const& context, char const* step, Job const& job, Kernel const& kernel) {
  if (context.limits().is_gpu) {
    for_each_on_gpu<Bounds>(context, step, whole_teams(job.walk), kernel);
  } else {
    walk_on_cpu(context, step, job.walk, kernel);
  }
}

/// Each thread of a CPU takes the points of its own slots.
void deal_slots(Context const& context, Walk const& walk, FunctionRef<void(Index)> kernel) {
  int const owners = context.limits().multiprocessors;
  for_each_task(context, "add", owners, [&](int owner) {
    for (Index row = 0; row < walk.rows.size; ++row) {
      if (owners == 1 || walk.rows(row)[at_slot] % owners == owner) kernel(row);
    }
  });
}

template <class Body>
struct Reading {
  Job job;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const { Body{job}(thread); }
};

template <class F>
struct Adding {
  Job job;
  Sink sink;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const { Deposit<F>{job, sink}(thread); }
};

} // namespace

void launch_sample(Context const& context, Job const& job) {
  with_form(job, job.images, [&]<class F>(F /*form*/) {
    launch_walk<typename F::Bounds>(context, "values", job, Reading<Sample<F>>{job});
  });
}

void launch_slopes(Context const& context, Job const& job) {
  with_form(job, job.images, [&]<class F>(F /*form*/) {
    launch_walk<typename F::Bounds>(context, "slopes", job, Reading<Slopes<F>>{job});
  });
}

void launch_deposit(Context const& context, Job const& job, Sink const& sink) {
  with_form(job, job.targets, [&]<class F>(F /*form*/) {
    if (sink.mode == Sink::Mode::exclusive) {
      deal_slots(context, job.walk, Adding<F>{job, sink});
    } else {
      launch_walk<typename F::Bounds>(context, "add", job, Adding<F>{job, sink});
    }
  });
}

} // namespace sporos::detail::stacks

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

char const* step_of(Work work) {
  return work == Work::values ? "values" : work == Work::slopes ? "slopes" : "add";
}

void walk_on_cpu(Context const& context, Work work, Walk const& walk, Sink const& sink,
                 FunctionRef<void(Index)> kernel) {
  int const owners = context.limits().multiprocessors;
  if (sink.mode == Sink::Mode::exclusive && owners > 1) {
    for_each_task(context, step_of(work), owners, [&](int owner) {
      for (Index row = 0; row < walk.rows.size; ++row) {
        if (walk.rows(row)[at_slot] % owners == owner) kernel(row);
      }
    });
    return;
  }
  for_each_run(context, step_of(work), walk.threads(), Index{8} * walk.steps,
               [&](Index begin, Index end) {
                 for (Index thread = begin; thread < end; ++thread) kernel(thread);
               });
}

template <Work Which, class F>
struct General {
  Job job;
  Sink sink;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    if constexpr (Which == Work::values) {
      Sample<F>{job}(thread);
    } else if constexpr (Which == Work::slopes) {
      Slopes<F>{job}(thread);
    } else {
      Deposit<F>{job, sink}(thread);
    }
  }
};

template <Work Which>
void launch(Context const& context, Job const& job, Members const& members, Sink const& sink) {
  bool const is_gpu = context.limits().is_gpu;
  if (!is_gpu && is_bilinear(job, members) && members.first_part == 0) {
    return walk_on_cpu(context, Which, job.walk, sink,
                       [&](Index thread) { run_planar_on_cpu(Which, job, sink, thread); });
  }
  with_form(job, members, [&]<class F>(F /*form*/) {
    General<Which, F> const kernel{job, sink};
    if (is_gpu) {
      for_each_on_gpu<typename F::Bounds>(context, step_of(Which), whole_teams(job.walk), kernel);
    } else {
      walk_on_cpu(context, Which, job.walk, sink, kernel);
    }
  });
}

} // namespace

void launch_sample(Context const& context, Job const& job) {
  launch<Work::values>(context, job, job.images, {});
}

void launch_slopes(Context const& context, Job const& job) {
  launch<Work::slopes>(context, job, job.images, {});
}

void launch_deposit(Context const& context, Job const& job, Sink const& sink) {
  launch<Work::add>(context, job, job.targets, sink);
}

} // namespace sporos::detail::stacks

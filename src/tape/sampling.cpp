// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/core/detail/overlap.hpp>
#include <sporos/stack/detail/erased_call.hpp>
#include <sporos/tape/detail/sampling.hpp>

namespace sporos::detail::tape {
namespace {

bool meets(stack::Images const& images, Array const& array) {
  return images.table != nullptr ? images.table->find_overlap(array) >= 0
                                 : overlap(images.view, array);
}

} // namespace

void reverse_sample(Context& context, stack::SampleCall const& call) {
  stack::SampleCall part = call;
  auto const run = [&](Array const& d_coords, Array const& d_weights,
                       stack::Images const& d_images) {
    Context::Scope const scope(context);
    part.d_coords = d_coords;
    part.d_weights = d_weights;
    part.targets = d_images;
    stack::run_adjoint(context, part);
  };
  if (!overlap(call.d_coords, call.d_weights) && !meets(call.targets, call.d_coords) &&
      !meets(call.targets, call.d_weights))
    return run(call.d_coords, call.d_weights, call.targets);
  run(call.d_coords, {}, {});
  run({}, call.d_weights, {});
  run({}, {}, call.targets);
}

void reverse_deposit(Context& context, stack::SampleCall const& call, Array const& d_charges) {
  stack::SampleCall part = call;
  auto const run = [&](Array const& d_coords, Array const& d_weights, Array const& charges) {
    Context::Scope const scope(context);
    part.d_coords = d_coords;
    part.d_weights = d_weights;
    stack::run_deposit_adjoint(context, part, charges);
  };
  if (!overlap(call.d_coords, call.d_weights) && !overlap(call.d_coords, d_charges) &&
      !overlap(call.d_weights, d_charges))
    return run(call.d_coords, call.d_weights, d_charges);
  run(call.d_coords, {}, {});
  run({}, call.d_weights, {});
  run({}, {}, d_charges);
}

} // namespace sporos::detail::tape

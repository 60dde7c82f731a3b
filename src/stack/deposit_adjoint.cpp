// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// A deposit is the transpose of a sample. So the charges' gradient is a sample of the patches'
// gradient, and that of the points is the one of this sample, with the charges coming in.

#include <sporos/core/detail/overlap.hpp>
#include <sporos/stack/detail/erased_call.hpp>

#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/collapse.hpp"
#include "stack/checks.hpp"

#include <utility>

namespace sporos::detail::stack {
namespace {

void require_charge_gradient(char const* function, SampleCall const& call, Array const& d_charges) {
  if (!d_charges) return;
  require_shape(function, d_charges, call.values.shape, "the charges' array");
  require_distinct_elements(function, d_charges);
  for (Array const* const other :
       {&call.which, &call.coords, &call.values, &call.weights, &call.origin, &call.spacing,
        &call.d_coords, &call.d_weights, &call.images.view})
    require_disjoint(function, d_charges, *other);
  if (call.images.table != nullptr)
    require_apart_from_members(function, d_charges, *call.images.table, false);
}

/// The shape of the charges, if each point had the one charge of `call` for itself.
Shape shape_for_each_point(char const* function, SampleCall const& call, Layout const& layout) {
  Shape shape = layout.points();
  if (call.weights) shape.extent[--shape.axes] = 0;
  bool const has_bare_channel =
      layout.census.format.rank > layout.coords.count && layout.values.count == 1;
  if (has_bare_channel) {
    if (shape.rank() == max_rank)
      fail<LimitError>(function,
                       "one charge serves points on at most 5 axes, where there are channels");
    shape.extent[shape.rank()] = 1;
    ++shape.axes;
  }
  shape.extent[shape.rank()] = layout.values.count;
  return shape;
}

/// The sum of `terms` over all points, and over the leaves too if `charge` has only one.
Array summed_for_one_charge(Context& context, Array terms, Array const& charge, bool reproducible) {
  Index const leaves = charge.shape.extent[0];
  terms.shape = {2, {terms.shape.size() / leaves, leaves}};
  terms.stride = {leaves, 1};
  Array const sum = temporary_like(context, terms.type, charge);
  run_scatter(context, with_collapsed_axes(sum, 1, 1), collapsing(context, terms.shape, 1), terms,
              {.bounds = Bounds::skip, .overwrite = true, .reproducible = reproducible});
  return sum;
}

/// A temporary with the gradient of the charges, of which `call` has one for each point.
Array sampled(Context& context, SampleCall call, Type type) {
  Type const real = type == Type::float64 ? type : Type::float32;
  Array const& charges = call.values;
  call.values = temporary(context, real, charges.shape, row_major_order(charges.shape));
  call.d_coords = call.d_weights = {};
  run_sample(context, call);
  return call.values;
}

} // namespace

void run_deposit_adjoint(Context& context, SampleCall const& given, Array const& d_charges) {
  char const* const function = context.function();
  SampleCall deposit = given;
  deposit.targets = std::exchange(deposit.images, {});
  Layout const layout = lay_out(function, deposit, false);
  require_charge_gradient(function, given, d_charges);
  check_memory(context, given, layout, false);

  SampleCall call = given;
  if (call.bounds == Bounds::check) call.bounds = Bounds::skip;
  bool const is_one_charge = given.values.shape.rank() == 0;
  if (is_one_charge)
    call.values = given.values.broadcast(shape_for_each_point(function, given, layout));
  Array gradient;
  if (d_charges) gradient = sampled(context, call, d_charges.type);
  if (d_charges && is_one_charge)
    gradient = summed_for_one_charge(context, gradient, d_charges, call.reproducible);
  if (call.d_coords || call.d_weights) run_adjoint(context, call);
  if (d_charges) (call.overwrite ? copy : add)(context, d_charges, gradient);
}

} // namespace sporos::detail::stack

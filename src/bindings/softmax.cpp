// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The softmax family of sporos.h.

#include <sporos/softmax/detail/erased_call.hpp>
#include <sporos/sporos.h>

#include "bindings/arguments.hpp"
#include "bindings/handles.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/plan_data.hpp"

#include <initializer_list>

namespace sporos::detail::bindings {
namespace {

using softmax::Form;
using softmax::SoftmaxCall;

struct LessOne {
  Index* entries;

  KOKKOS_FUNCTION void operator()(Index i) const { --entries[i]; }
};

/// A temporary with the same offsets, counted from 0.
Array offsets_from_zero(Context& context, Array const& offsets) {
  Array shifted = converted(context, Type::int64, offsets);
  shifted.name = name_from("segments - 1");
  for_each(context, "offsets", shifted.shape.size(), LessOne{shifted.as<Index>()});
  return shifted;
}

Array fractions(Arguments const& call, Argument const& array) {
  call.require(type_rules::is_floating(array.kind), array,
               "softmax works on real floating-point numbers");
  return array;
}

Array index_list(Arguments& call, sporos_array const* given, char const* name) {
  Argument const list = call.array(given, name);
  call.require_indices(list);
  if (list.shape.rank() != 1)
    fail<ShapeError>(call.function(), list.name, " has shape ", list.shape, ", but needs one axis");
  return list;
}

void read_partition(Arguments& call, SoftmaxCall& erased) {
  sporos_options const& given = call.options();
  if (given.segments != nullptr && given.groups != nullptr)
    fail<Error>(call.function(), "segments and groups exclude each other");
  if (given.segments != nullptr) erased.offsets = index_list(call, given.segments, "segments");
  sporos_plan const* const plan = call.plan(given.groups, "groups");
  if (plan != nullptr || given.groups == nullptr)
    call.refuse_clamp_and_wrap("apply only to the indices of groups");
  if (given.groups == nullptr) {
    if (given.group_count != 0) fail<Error>(call.function(), "group_count needs groups");
    return;
  }
  Selectors& where = erased.groups.emplace();
  erased.group_count = given.group_count;
  if (plan != nullptr) {
    where.plan = &plan->data.get<PlanData>();
    Index const own = where.plan->extents.extent[0];
    if (given.group_count != 0 && given.group_count != own)
      fail<ShapeError>(call.function(), "group_count is ", given.group_count, ", but the plan has ",
                       own, " groups");
    return;
  }
  Selector& selector = where.add(Selector::Kind::indices);
  selector.indices = index_list(call, given.groups, "groups");
  selector.origin = call.origin();
  if (given.group_count == 0 && selector.indices.shape.size() > 0)
    fail<Error>(call.function(), "groups that are no plan need a group_count");
}

/// An array of the call, and where it goes.
struct RowArgument {
  using Place = Array SoftmaxCall::*;
  Place place;
  sporos_array const* given;
  char const* name;
};

void read_row_options(Arguments& call, SoftmaxCall& erased) {
  sporos_options const& given = call.options();
  Argument const keep = call.optional(given.mask, "mask");
  call.require(type_rules::is_real(keep.kind), keep, "a mask holds bool or real numbers");
  erased.keep = keep;
  erased.weights = fractions(call, call.optional(given.weights, "weights"));
  erased.d_weights = fractions(call, call.optional_output(given.d_weights, "d_weights"));
  if (erased.d_weights && !erased.x) {
    if (given.x == nullptr)
      fail<Error>(call.function(), "d_weights needs x, the forward call's input");
    erased.x = fractions(call, call.array(given.x, "x"));
  }
  read_partition(call, erased);
  erased.axis = call.axis();
  if (given.scale != 0 || given.has_scale != 0) erased.scale = given.scale;
  erased.bounds = call.bounds();
  erased.overwrite = given.overwrite != 0;
}

sporos_status normalize(char const* function, Form form, sporos_context const* on,
                        std::initializer_list<RowArgument> arrays, sporos_options const* options) {
  return status_of([&] {
    bool const is_adjoint = softmax::is_adjoint(form);
    Arguments call(function, on, options,
                   takes::rows | (is_adjoint ? takes::overwrite | takes::d_weights : 0));
    SoftmaxCall erased;
    erased.form = form;
    for (auto const& [place, array, name] : arrays) {
      bool const is_output =
          place == (form == Form::logsumexp ? &SoftmaxCall::s : &SoftmaxCall::result);
      if (array == nullptr && is_output && is_adjoint) continue;
      erased.*place =
          fractions(call, is_output ? call.output(array, name) : call.array(array, name));
    }
    read_row_options(call, erased);
    if (erased.offsets && call.origin() == 1)
      erased.offsets = offsets_from_zero(call.context(), erased.offsets);
    softmax::run(call.context(), erased);
    call.finish();
  });
}

} // namespace
} // namespace sporos::detail::bindings

using sporos::detail::bindings::normalize;
using sporos::detail::softmax::Form;
using sporos::detail::softmax::SoftmaxCall;

sporos_status sporos_softmax(sporos_context const* context, sporos_array const* y,
                             sporos_array const* x, sporos_options const* options) {
  return normalize("softmax", Form::softmax, context,
                   {{&SoftmaxCall::x, x, "x"}, {&SoftmaxCall::result, y, "y"}}, options);
}

sporos_status sporos_log_softmax(sporos_context const* context, sporos_array const* y,
                                 sporos_array const* x, sporos_options const* options) {
  return normalize("log_softmax", Form::log_softmax, context,
                   {{&SoftmaxCall::x, x, "x"}, {&SoftmaxCall::result, y, "y"}}, options);
}

sporos_status sporos_logsumexp(sporos_context const* context, sporos_array const* s,
                               sporos_array const* x, sporos_options const* options) {
  return normalize("logsumexp", Form::logsumexp, context,
                   {{&SoftmaxCall::x, x, "x"}, {&SoftmaxCall::s, s, "s"}}, options);
}

sporos_status sporos_softmax_adjoint(sporos_context const* context, sporos_array const* dx,
                                     sporos_array const* y, sporos_array const* dy,
                                     sporos_options const* options) {
  return normalize(
      "softmax_adjoint", Form::softmax_adjoint, context,
      {{&SoftmaxCall::y, y, "y"}, {&SoftmaxCall::dy, dy, "dy"}, {&SoftmaxCall::result, dx, "dx"}},
      options);
}

sporos_status sporos_log_softmax_adjoint(sporos_context const* context, sporos_array const* dx,
                                         sporos_array const* y, sporos_array const* dy,
                                         sporos_options const* options) {
  return normalize(
      "log_softmax_adjoint", Form::log_softmax_adjoint, context,
      {{&SoftmaxCall::y, y, "y"}, {&SoftmaxCall::dy, dy, "dy"}, {&SoftmaxCall::result, dx, "dx"}},
      options);
}

sporos_status sporos_logsumexp_adjoint(sporos_context const* context, sporos_array const* dx,
                                       sporos_array const* x, sporos_array const* s,
                                       sporos_array const* ds, sporos_options const* options) {
  return normalize("logsumexp_adjoint", Form::logsumexp_adjoint, context,
                   {{&SoftmaxCall::x, x, "x"},
                    {&SoftmaxCall::s, s, "s"},
                    {&SoftmaxCall::ds, ds, "ds"},
                    {&SoftmaxCall::result, dx, "dx"}},
                   options);
}

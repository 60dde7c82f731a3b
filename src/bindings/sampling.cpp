// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The stacks, samples and deposits of sporos.h.

#include <sporos/sporos.h>
#include <sporos/stack/detail/erased_call.hpp>

#include "bindings/arguments.hpp"
#include "bindings/handles.hpp"
#include "bindings/staging.hpp"
#include "core/messages.hpp"

#include <vector>

namespace sporos::detail::bindings {
namespace {

/// A stack, one image or neither, with its numbers.
struct TypedImages {
  stack::Images images;
  Name name;
  type_rules::Kind kind{};
};

TypedImages read_images(Arguments& call, sporos_array const* given, char const* name,
                        bool is_output = false) {
  if (sporos_stack const* const members = call.stack(given, name))
    return {{&members->table.get<stack::MemberTable>(), {}}, name_from(name), members->kind};
  Argument const image = is_output ? call.output(given, name) : call.array(given, name);
  return {{nullptr, image.as_reals()}, image.name, image.kind};
}

constexpr char const* fractions_rule =
    "samples, deposits and gradients go into floating-point arrays";

TypedImages read_targets(Arguments& call, sporos_array const* given, char const* name) {
  TypedImages targets = read_images(call, given, name, true);
  call.require(type_rules::holds_fractions(targets.kind), targets.name, targets.kind,
               fractions_rule);
  return targets;
}

Array sampled_output(Arguments const& call, Argument const& array) {
  call.require(type_rules::holds_fractions(array.kind), array, fractions_rule);
  return array.as_reals();
}

Argument real_numbers(Arguments const& call, Argument const& array) {
  call.require(type_rules::is_real(array.kind), array, "must hold real numbers");
  return array;
}

/// Complex numbers become pairs of real ones, which must not pass for a last axis of two.
void require_like_pixels(Arguments const& call, TypedImages const& images, Argument const& values) {
  call.require(type_rules::can_deposit(images.kind, values.kind), values,
               "it and the pixels must both be real or both complex");
}

/// The part of a call that the four functions have in common.
stack::SampleCall read_points(Arguments& call, sporos_array const* which,
                              sporos_array const* coords, sporos_array const* d_coords) {
  sporos_options const& given = call.options();
  if ((given.origin == nullptr) != (given.spacing == nullptr))
    fail<Error>(call.function(), "origin and spacing come together");
  if (which == nullptr)
    call.refuse_clamp_and_wrap("apply to which; the border decides about coordinates");

  stack::SampleCall erased;
  erased.coords = real_numbers(call, call.array(coords, "coords"));
  Argument const members = call.optional(which, "which");
  call.require_indices(members);
  erased.which = members;
  erased.which_origin = call.origin();
  erased.weights = real_numbers(call, call.optional(given.weights, "weights"));
  erased.origin = real_numbers(call, call.optional(given.origin, "origin"));
  erased.spacing = real_numbers(call, call.optional(given.spacing, "spacing"));
  erased.d_coords =
      sampled_output(call, real_numbers(call, call.optional_output(d_coords, "d_coords")));
  erased.d_weights =
      sampled_output(call, real_numbers(call, call.optional_output(given.d_weights, "d_weights")));
  erased.sampler = {static_cast<Filter>(given.filter), static_cast<Border>(given.border),
                    static_cast<Coordinates>(given.coordinates)};
  if (given.cubic_a != 0 || given.has_cubic_a != 0) erased.sampler.cubic_a = given.cubic_a;
  erased.bounds = call.bounds();
  erased.overwrite = given.overwrite != 0;
  erased.strategy = call.strategy();
  erased.reproducible = given.reproducible != 0;
  return erased;
}

std::vector<Argument> read_members(Arguments& call, Index count, sporos_array const* members) {
  if (count < 1)
    fail<ShapeError>(call.function(), "a stack needs a member, but the count is ", count);
  require_given(call.function(), members, "members");
  std::vector<Argument> read;
  for (Index i = 0; i < count; ++i) {
    int const rank = read.emplace_back(call.unstaged(&members[i], "members")).shape.rank();
    if (needs_staging(read.back())) {
      fail<Error>(call.function(), "member ", i,
                  " would pass through a temporary: it has a negative stride, or complex numbers "
                  "that are not aligned to their size, or half precision");
    }
    if (members[i].type != members[0].type)
      fail<TypeError>(call.function(), "member ", i, " has another type than member 0");
    if (rank < 1 || rank > 4 || rank != members[0].rank) {
      fail<ShapeError>(call.function(), "member ", i, " has shape ", read.back().shape,
                       ", but all need one rank, from 1 to 4");
    }
  }
  return read;
}

} // namespace
} // namespace sporos::detail::bindings

using namespace sporos::detail;
using namespace sporos::detail::bindings;

sporos_status sporos_stack_create(sporos_context const* context, sporos_stack** stack,
                                  int64_t count, sporos_array const* members) {
  return status_of([&] {
    using namespace sporos::detail::stack;
    Arguments call("stack_create", context, nullptr, takes::sampler);
    require_given(call.function(), static_cast<void*>(stack), "stack");
    std::vector<Argument> const read = read_members(call, count, members);
    Array const first = read[0].as_reals();
    Format const format{first.shape.rank(), first.type, is_complex(read[0].type) ? 2 : 1};
    auto const table =
        std::make_shared<MemberTable>("stack", 1, format, allocator_for(call.memory()));
    Context const& running = call.context();
    table->resize(running, &count);
    auto const owner = std::make_shared<char>(); // A slot without one would count as empty.
    for (int64_t slot = 0; slot < count; ++slot)
      table->replace(running, slot, read[slot].as_reals(), owner, Storage::borrowed);
    running.fence("records"); // so that any context may use it
    *stack = new sporos_stack{Handle(table), read[0].kind};
    (*stack)->array = sporos_dense(*stack, SPOROS_STACK, call.memory(), 0, nullptr);
  });
}

sporos_array const* sporos_stack_array(sporos_stack const* stack) {
  return stack != nullptr ? &stack->array : nullptr;
}

void sporos_stack_destroy(sporos_stack* stack) {
  delete stack;
}

sporos_status sporos_sample(sporos_context const* context, sporos_array const* out,
                            sporos_array const* images, sporos_array const* which,
                            sporos_array const* coords, sporos_options const* options) {
  return status_of([&] {
    Arguments call("sample", context, options, takes::sampler);
    TypedImages const source = read_images(call, images, "images");
    stack::SampleCall erased = read_points(call, which, coords, nullptr);
    Argument const samples = call.output(out, "out");
    require_like_pixels(call, source, samples);
    erased.images = source.images;
    erased.values = sampled_output(call, samples);
    stack::run_sample(call.context(), erased);
    call.finish();
  });
}

sporos_status sporos_sample_adjoint(sporos_context const* context, sporos_array const* d_images,
                                    sporos_array const* d_coords, sporos_array const* images,
                                    sporos_array const* which, sporos_array const* coords,
                                    sporos_array const* d_out, sporos_options const* options) {
  return status_of([&] {
    Arguments call("sample_adjoint", context, options,
                   takes::sampler | takes::overwrite | takes::d_weights);
    TypedImages const source = read_images(call, images, "images");
    stack::SampleCall erased = read_points(call, which, coords, d_coords);
    Argument const incoming = call.array(d_out, "d_out");
    require_like_pixels(call, source, incoming);
    erased.images = source.images;
    erased.values = incoming.as_reals();
    if (d_images != nullptr) {
      erased.targets = read_targets(call, d_images, "d_images").images;
      if ((erased.targets.table == nullptr) != (erased.images.table == nullptr))
        fail<TypeError>(call.function(),
                        "the gradient of a stack is a stack, and that of an image an image");
    }
    stack::run_adjoint(call.context(), erased);
    call.finish();
  });
}

sporos_status sporos_deposit(sporos_context const* context, sporos_array const* patches,
                             sporos_array const* which, sporos_array const* coords,
                             sporos_array const* q, sporos_options const* options) {
  return status_of([&] {
    Arguments call("deposit", context, options, takes::sampler | takes::overwrite);
    TypedImages const targets = read_targets(call, patches, "patches");
    stack::SampleCall erased = read_points(call, which, coords, nullptr);
    Argument const charges = call.values(q, "q");
    require_like_pixels(call, targets, charges);
    erased.targets = targets.images;
    erased.values = charges.as_reals();
    stack::run_adjoint(call.context(), erased);
    call.finish();
  });
}

sporos_status sporos_deposit_adjoint(sporos_context const* context, sporos_array const* d_coords,
                                     sporos_array const* d_q, sporos_array const* which,
                                     sporos_array const* coords, sporos_array const* q,
                                     sporos_array const* d_patches, sporos_options const* options) {
  return status_of([&] {
    Arguments call("deposit_adjoint", context, options,
                   takes::sampler | takes::overwrite | takes::d_weights);
    TypedImages const incoming = read_images(call, d_patches, "d_patches");
    stack::SampleCall erased = read_points(call, which, coords, d_coords);
    Argument const charges = call.values(q, "q");
    Argument const d_charges = call.optional_output(d_q, "d_q");
    require_like_pixels(call, incoming, charges);
    require_like_pixels(call, incoming, d_charges);
    erased.images = incoming.images;
    erased.values = charges.as_reals();
    stack::run_deposit_adjoint(call.context(), erased, sampled_output(call, d_charges));
    call.finish();
  });
}

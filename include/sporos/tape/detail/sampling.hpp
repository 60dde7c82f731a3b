// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/stack/sample.hpp>
#include <sporos/tape/detail/input_gradient.hpp>
#include <sporos/tape/detail/selections.hpp>

#include <concepts>

// What a recorded `sample` and `deposit` share. Their adjoints go straight to the compiled kernels.

namespace sporos::detail::tape {

/// These run an adjoint whose gradients may share memory, since the call's inputs may.
void reverse_sample(Context& context, stack::SampleCall const& call);
void reverse_deposit(Context& context, stack::SampleCall const& call, Array const& d_charges);

template <class Exec, class Images>
void name_images(Call<Exec>& call, Images const& images, Role role, bool is_kept) {
  if constexpr (stack::AnyStack<Images>) {
    call.add(stack_memory(images), role, is_kept);
  } else {
    call.add({memory_of<Exec>(images), role, is_kept});
  }
}

/// One side of a stack or a View, for as long as this lives.
struct HeldImages {
  SharedTable table{};
  Array view{};

  [[nodiscard]] stack::Images erased() const { return {table.get(), view.as_reals()}; }
};

/// Nothing, if the gradient is asked for and not wanted.
template <class Exec, class Images>
HeldImages images_then(Backward<Exec> const& back, Images const& images, Side side) {
  if constexpr (stack::AnyStack<Images>) {
    if (side == Side::gradient && !back.follows(images.table())) return {};
    return {.table = back.members(images.table(), side)};
  } else {
    Array const view = describe<Exec>(images);
    if (side == Side::values) return {.view = back.erased.values(view)};
    if (side == Side::incoming) return {.view = back.erased.incoming(view)};
    return {.view = back.follows(view) ? back.erased.gradient(view) : Array{}};
  }
}

/// The weights among the options, or the number 1.
template <class... Options>
auto weights_in([[maybe_unused]] Options const&... options) {
  if constexpr (has_option<Weighting, Options...>) {
    return find_option<Weighting>(options...).values;
  } else {
    return 1;
  }
}

/// Names all that places and weighs the points, and returns whether any of it is followed.
template <class Exec, class Which, class Coords, class... Options>
bool name_points(Call<Exec>& call, Which const& which, Coords const& coords,
                 Options const&... options) {
  name_selection(call, which);
  if constexpr (has_option<Framing, Options...>) {
    call.takes_as_constant(find_option<Framing>(options...).origin);
    call.takes_as_constant(find_option<Framing>(options...).spacing);
  }
  auto const weights = weights_in(options...);
  name_input<double>(call, coords, true);
  name_input<double>(call, weights, true);
  return is_followed(call, lazy(coords)) || is_followed(call, lazy(weights));
}

template <class Exec, class T>
auto sampling_option_then(Backward<Exec> const& back, T const& option) {
  if constexpr (OptionOf<T, Framing>) {
    return sporos::frames(back.values(option.origin), back.values(option.spacing));
  } else if constexpr (OptionOf<T, Weighting>) {
    return sporos::weights(values_of(back, option.values), none);
  } else {
    return option;
  }
}

/// Calls `run(read, call)` with the points as they were and their gradients, which it then passes
/// on.
template <class Exec, class Which, class Coords, class Run, class... Options>
void with_points(char const* function, Exec const& exec, Backward<Exec> const& back,
                 Which const& which, Coords const& coords, Sampler const& sampler, Run const& run,
                 Options const&... options) {
  auto const weights = weights_in(options...);
  InputGradient const d_coords(back, coords, false);
  InputGradient const d_weights(back, weights, false);
  {
    Context context(function, exec, options...);
    stack::PointInputReader<Exec> const read{exec, context, {}};
    auto const slots = selection_then(back, which);
    auto const points = values_of(back, coords);
    auto const kept = tuple_of(sampling_option_then(back, options)...);
    stack::SampleCall call = unpack(kept, [&](auto const&... all) {
      return stack::call_with<stack::CallKind::adjoint>(read, slots, points, sampler, all...);
    });
    call.bounds = adjoint_bounds<Options...>.value;
    call.overwrite = false;
    call.d_coords = d_coords.target().array;
    call.d_weights = d_weights.target().array;
    run(read, call);
  }
  unpack(adding_options(options...), [&](auto const&... adding) {
    d_coords.finish(exec, adding...);
    d_weights.finish(exec, adding...);
  });
}

} // namespace sporos::detail::tape

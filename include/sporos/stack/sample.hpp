// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/stack/detail/erased_call.hpp>

// `coords(k, d)` is a point in the order of the axes, and `which(k)` picks its member. Without
// `which`, the stack's axes come first in `coords` and the values, or the image is one plain View.
// Options: `weights`, `frames`, `bounds` (of `which`), `reproducible`, a `Workspace`, and for the
// calls that add, `overwrite` and `strategy`.

namespace sporos {

/// `out(k)`, or `out(k, c)` with channels, is the image's value at point `k`. By default, the image
/// {10, 20, 40} at the points 0.5 and 1.25 gives {15, 25}.
template <ExecutionSpace Exec, OutputArray Out, detail::stack::Source Images, class Which,
          ReadableArray Coords, class... Options>
void sample(Exec const& exec, Out const& out, Images const& images, Which const& which,
            Coords const& coords, Sampler const& sampler, Options const&... options) {
  using namespace detail::stack;
  require_real_output<Out>();
  detail::Context context("sample", exec, options...);
  PointInputReader<Exec> const read{exec, context, {detail::describe<Exec>(out)}};
  SampleCall call = call_with<CallKind::sample>(read, which, coords, sampler, options...);
  call.images = describe_images<Exec>(images);
  call.values = detail::describe<Exec>(out).as_reals();
  run_sample(context, call);
}

template <ExecutionSpace Exec, OutputArray Out, detail::stack::Source Images, ReadableArray Coords,
          class... Options>
void sample(Exec const& exec, Out const& out, Images const& images, Coords const& coords,
            Sampler const& sampler, Options const&... options) {
  sporos::sample(exec, out, images, none, coords, sampler, options...);
}

/// Adds the gradients of `sample` to `d_images` and `d_coords`. Either may be `sporos::none`. In
/// the example of `sample`, `d_out` {2, 4} adds {1, 4, 1} and {20, 80}.
template <ExecutionSpace Exec, class ImageGradient, GradientArray CoordGradient,
          detail::stack::Source Images, class Which, ReadableArray Coords, ReadableArray Incoming,
          class... Options>
void sample_adjoint(Exec const& exec, ImageGradient const& d_images, CoordGradient const& d_coords,
                    Images const& images, Which const& which, Coords const& coords,
                    Incoming const& d_out, Sampler const& sampler, Options const&... options) {
  using namespace detail::stack;
  static_assert(std::same_as<ImageGradient, None> ||
                    (AnyStack<Images> ? AnyStack<ImageGradient> : InputArray<ImageGradient>),
                "sporos: the gradient of a stack is a stack, and that of a View a View");
  require_real_output<ImageGradient>();
  require_real_output<CoordGradient>();
  detail::Context context("sample_adjoint", exec, options...);
  PointInputReader<Exec> const read{
      exec, context, {detail::describe<Exec>(d_coords), describe_images<Exec>(d_images).view}};
  SampleCall call = call_with<CallKind::adjoint>(read, which, coords, sampler, options...);
  call.images = describe_images<Exec>(images);
  call.targets = describe_images<Exec>(d_images);
  call.d_coords = detail::describe<Exec>(d_coords);
  call.values = read(d_out).as_reals();
  run_adjoint(context, call);
}

template <ExecutionSpace Exec, class ImageGradient, GradientArray CoordGradient,
          detail::stack::Source Images, ReadableArray Coords, ReadableArray Incoming,
          class... Options>
void sample_adjoint(Exec const& exec, ImageGradient const& d_images, CoordGradient const& d_coords,
                    Images const& images, Coords const& coords, Incoming const& d_out,
                    Sampler const& sampler, Options const&... options) {
  sporos::sample_adjoint(exec, d_images, d_coords, images, none, coords, d_out, sampler,
                         options...);
}

/// The transpose of `sample`: adds `q(k)`, or one `q` for all, to the pixels around point `k`, by
/// their weights. To three pixels, `q` {2, 4} at the points 0.5 and 1.25 adds {1, 4, 1}.
template <ExecutionSpace Exec, detail::stack::Source Patches, class Which, ReadableArray Coords,
          class Charges, class... Options>
  requires ReadableArray<Charges> || Value<Charges>
void deposit(Exec const& exec, Patches const& patches, Which const& which, Coords const& coords,
             Charges const& q, Sampler const& sampler, Options const&... options) {
  using namespace detail::stack;
  require_real_output<Patches>();
  detail::Context context("deposit", exec, options...);
  PointInputReader<Exec> const read{exec, context, {describe_images<Exec>(patches).view}};
  SampleCall call = call_with<CallKind::deposit>(read, which, coords, sampler, options...);
  call.targets = describe_images<Exec>(patches);
  static_assert(detail::type_rules::can_deposit(detail::number_kind<typename Patches::value_type>,
                                                detail::number_kind<Charges>),
                "sporos::deposit needs patches and charges that are both real or both complex");
  call.values = read(q).as_reals();
  run_adjoint(context, call);
}

template <ExecutionSpace Exec, detail::stack::Source Patches, ReadableArray Coords, class Charges,
          class... Options>
  requires ReadableArray<Charges> || Value<Charges>
void deposit(Exec const& exec, Patches const& patches, Coords const& coords, Charges const& q,
             Sampler const& sampler, Options const&... options) {
  sporos::deposit(exec, patches, none, coords, q, sampler, options...);
}

/// Adds the gradients of `deposit` to `d_coords` and `d_q`, given the gradient `d_patches` of the
/// patches after it. Either may be `sporos::none`. In the example of `deposit`, `d_patches`
/// {10, 20, 40} adds {20, 80} and {15, 25}.
template <ExecutionSpace Exec, GradientArray CoordGradient, GradientArray ChargeGradient,
          class Which, ReadableArray Coords, class Charges, detail::stack::Source Incoming,
          class... Options>
  requires ReadableArray<Charges> || Value<Charges>
void deposit_adjoint(Exec const& exec, CoordGradient const& d_coords, ChargeGradient const& d_q,
                     Which const& which, Coords const& coords, Charges const& q,
                     Incoming const& d_patches, Sampler const& sampler, Options const&... options) {
  using namespace detail::stack;
  require_real_output<CoordGradient>();
  require_real_output<ChargeGradient>();
  detail::Context context("deposit_adjoint", exec, options...);
  PointInputReader<Exec> const read{
      exec, context, {detail::describe<Exec>(d_coords), detail::describe<Exec>(d_q)}};
  SampleCall call = call_with<CallKind::adjoint>(read, which, coords, sampler, options...);
  call.images = describe_images<Exec>(d_patches);
  call.d_coords = detail::describe<Exec>(d_coords);
  call.values = read(q).as_reals();
  run_deposit_adjoint(context, call, detail::describe<Exec>(d_q).as_reals());
}

template <ExecutionSpace Exec, GradientArray CoordGradient, GradientArray ChargeGradient,
          ReadableArray Coords, class Charges, detail::stack::Source Incoming, class... Options>
  requires ReadableArray<Charges> || Value<Charges>
void deposit_adjoint(Exec const& exec, CoordGradient const& d_coords, ChargeGradient const& d_q,
                     Coords const& coords, Charges const& q, Incoming const& d_patches,
                     Sampler const& sampler, Options const&... options) {
  sporos::deposit_adjoint(exec, d_coords, d_q, none, coords, q, d_patches, sampler, options...);
}

} // namespace sporos

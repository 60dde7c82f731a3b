// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr.hpp>
#include <sporos/stack.hpp>
#include <sporos/tape/detail/sampling.hpp>
#include <sporos/tape/tape.hpp>

#include <type_traits>

namespace sporos {

/// `sample`, recorded. The gradient reaches the pixels, the points and the weights. It throws if
/// the frames are followed.
template <class Exec, OutputArray Out, detail::stack::Source Images, class Which,
          ReadableArray Coords, class... Options>
void sample(TapeOn<Exec> const& on, Out const& out, Images const& images, Which const& which,
            Coords const& coords, Sampler const& sampler, Options const&... options) {
  using namespace detail;
  using namespace detail::tape;
  Call<Exec> call(on.recorder(), "sample");
  name_images(call, images, Role::input, name_points(call, which, coords, options...));
  call.assigns(out);

  auto const adjoint = [=, exec = on.exec()](Backward<Exec> const& back) {
    HeldImages const pixels = images_then(back, images, Side::values);
    HeldImages const d_pixels = images_then(back, images, Side::gradient);
    auto const run = [&](auto const& read, stack::SampleCall& reverse) {
      reverse.images = pixels.erased();
      reverse.targets = d_pixels.erased();
      reverse.values = back.erased.incoming(describe<Exec>(out)).as_reals();
      reverse_sample(read.context, reverse);
    };
    with_points("sample_adjoint", exec, back, which, coords, sampler, run, options...);
  };
  call.run([&] { sporos::sample(on.exec(), out, images, which, coords, sampler, options...); },
           adjoint);
}

template <class Exec, OutputArray Out, detail::stack::Source Images, ReadableArray Coords,
          class... Options>
void sample(TapeOn<Exec> const& on, Out const& out, Images const& images, Coords const& coords,
            Sampler const& sampler, Options const&... options) {
  sporos::sample(on, out, images, none, coords, sampler, options...);
}

/// `deposit`, recorded. The gradient reaches the charges, the points, the weights and what the
/// patches held before. It throws if the frames are followed.
template <class Exec, detail::stack::Source Patches, class Which, ReadableArray Coords,
          class Charges, class... Options>
  requires ReadableArray<Charges> || Value<Charges>
void deposit(TapeOn<Exec> const& on, Patches const& patches, Which const& which,
             Coords const& coords, Charges const& q, Sampler const& sampler,
             Options const&... options) {
  using namespace detail;
  using namespace detail::tape;
  Call<Exec> call(on.recorder(), "deposit");
  name_input<typename Patches::value_type>(call, q, name_points(call, which, coords, options...));
  name_images(call, patches, has_option<Overwrite, Options...> ? Role::assigned : Role::added_to,
              false);

  auto const adjoint = [=, exec = on.exec()](Backward<Exec> const& back) {
    HeldImages const d_patches = images_then(back, patches, Side::incoming);
    InputGradient const d_q(back, q, false);
    auto const charges = values_of(back, q);
    auto const run = [&](auto const& read, stack::SampleCall& reverse) {
      reverse.images = d_patches.erased();
      reverse.values = read(charges).as_reals();
      reverse_deposit(read.context, reverse, d_q.target().array.as_reals());
    };
    with_points("deposit_adjoint", exec, back, which, coords, sampler, run, options...);
    unpack(adding_options(options...), [&](auto const&... adding) { d_q.finish(exec, adding...); });
  };
  call.run([&] { sporos::deposit(on.exec(), patches, which, coords, q, sampler, options...); },
           adjoint);
}

template <class Exec, detail::stack::Source Patches, ReadableArray Coords, class Charges,
          class... Options>
  requires ReadableArray<Charges> || Value<Charges>
void deposit(TapeOn<Exec> const& on, Patches const& patches, Coords const& coords, Charges const& q,
             Sampler const& sampler, Options const&... options) {
  sporos::deposit(on, patches, none, coords, q, sampler, options...);
}

/// `assign` to a stack, recorded.
template <class Exec, detail::stack::AnyStack Stack, class Source, class... Options>
void assign(TapeOn<Exec> const& on, Stack const& out, Source const& source,
            Options const&... options) {
  using namespace detail;
  using namespace detail::tape;
  using Item = typename Stack::value_type;
  auto const node = lazy(source);
  Call<Exec> call(on.recorder(), "assign");
  name_input<Item>(call, node, false);
  call.add(stack_memory(out), Role::assigned, false);

  auto const adjoint = [=, target = lazy(out),
                        exec = on.exec()]([[maybe_unused]] Backward<Exec> const& back) {
    if constexpr (pulls<Exec, Item, std::remove_const_t<decltype(node)>>) {
      auto incoming = target;
      incoming.values = expr::StackOwner(back.members(target.values.get(), Side::incoming));
      pull(exec, back, node, incoming, options...);
    }
  };
  call.run([&] { sporos::assign(on.exec(), out, node, options...); }, adjoint);
}

} // namespace sporos

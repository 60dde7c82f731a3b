// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/lazy.hpp>
#include <sporos/indexing/selectors.hpp>
#include <sporos/stack/options.hpp>
#include <sporos/stack/stack.hpp>

#include <concepts>
#include <type_traits>

// A call with its types erased, as the compiled kernels take it.

namespace sporos::detail::stack {

/// A stack, one plain View, or neither.
struct Images {
  MemberTable const* table = nullptr;
  Array view;

  explicit operator bool() const { return table != nullptr || view; }
};

/// A call with its types erased. What it does not have is false.
struct SampleCall {
  Images images;  ///< read
  Images targets; ///< added to: the images' gradient, or the patches of a deposit
  Array which;
  int which_origin = 0;
  Array coords;
  Array values; ///< `out`, `dout` or `q`
  Array weights;
  Array d_coords;
  Array d_weights;
  Array origin;
  Array spacing;
  Sampler sampler;
  Bounds bounds = Bounds::check;
  bool overwrite = false;
  Strategy strategy = Strategy::automatic;
  bool reproducible = false;
};

/// Each checks the arguments, then does the work. A deposit is an adjoint without `images`.
void run_sample(Context& context, SampleCall const& given);
void run_adjoint(Context& context, SampleCall const& given);

/// `given.images` is the gradient of the patches, and `given.values` the charges.
void run_deposit_adjoint(Context& context, SampleCall const& given, Array const& d_charges);

/// What `sample` reads.
template <class T>
concept Source = AnyStack<T> || InputArray<T>;

template <class T>
concept HoldsReals =
    Value<typename T::value_type> &&
    type_rules::holds_fractions(number_kind<std::remove_const_t<typename T::value_type>>);

template <class T>
constexpr void require_real_output() {
  if constexpr (!std::same_as<T, None>) {
    static_assert(!std::is_const_v<typename T::value_type>, "sporos: an output is const");
    static_assert(HoldsReals<T>, "sporos: samples, deposits and gradients go into floating-point "
                                 "arrays, also where the pixels are integers");
  }
}

template <class Exec, class T>
Images describe_images(T const& images) {
  if constexpr (AnyStack<T>) {
    static_assert(can_access<Exec, typename T::memory_space>,
                  "sporos: the stack is not accessible from the execution space");
    static_assert(Value<typename T::value_type> && T::member_rank <= 4,
                  "sporos: an image holds numbers, on 1 to 3 axes and one more of channels");
    return {&images.table(), {}};
  } else if constexpr (InputArray<T>) {
    static_assert(static_rank<T> != 0 && static_rank<T> <= 4,
                  "sporos: an image holds numbers, on 1 to 3 axes and one more of channels");
    return {nullptr, describe<Exec>(images).as_reals()};
  } else {
    return {};
  }
}

/// Describes the inputs over the points. Lazy ones are evaluated into temporaries.
template <class Exec>
struct PointInputReader {
  Exec const& exec;
  Context& context;
  Written written;

  template <class T>
  Array operator()(T const& input) const {
    return describe<Exec>(settled(exec, context, input, written));
  }
};

template <class Exec>
struct SampleOptionReader {
  PointInputReader<Exec> const& read;
  SampleCall& call;

  void operator()(Overwrite const& /*option*/) const { call.overwrite = true; }
  void operator()(Reproducible const& /*option*/) const { call.reproducible = true; }

  template <Bounds Picked>
  void operator()(Choice<Picked> const& /*option*/) const {
    call.bounds = Picked;
  }

  template <Strategy Picked>
  void operator()(Choice<Picked> const& /*option*/) const {
    call.strategy = Picked;
  }

  template <class Origin, class Spacing>
  void operator()(FramesOption<Origin, Spacing> const& option) const {
    call.origin = describe<Exec>(option.origin);
    call.spacing = describe<Exec>(option.spacing);
  }

  template <class Option>
    requires OptionOf<Option, Weighting> || OptionOf<Option, WeightingWithGradient>
  void operator()(Option const& option) const {
    static_assert(LeafNumber<Element<decltype(option.values)>> &&
                      type_rules::is_real(number_kind<decltype(option.values)>),
                  "sporos::weights takes real numbers");
    require_real_output<decltype(option.gradient)>();
    call.weights = read(option.values);
    call.d_weights = describe<Exec>(option.gradient);
  }
};

template <class T>
inline constexpr bool asks_weights_gradient = false;

template <class View, OutputArray Gradient, class Input>
inline constexpr bool asks_weights_gradient<WeightsOption<View, Gradient, Input>> = true;

template <class Exec, class Which>
void read_which(PointInputReader<Exec> const& read, SampleCall& call, Which const& which) {
  if constexpr (!std::same_as<Which, None>) {
    static_assert(holds_indices<Which>, "sporos: which is a View of integers");
    call.which = read(which);
  }
}

template <class Exec, class Which>
void read_which(PointInputReader<Exec> const& read, SampleCall& call,
                OneBased<Which> const& which) {
  read_which(read, call, which.indices);
  call.which_origin = 1;
}

enum class CallKind : std::uint8_t { sample, adjoint, deposit };

/// The part of a call that the three functions have in common.
template <CallKind Way, class Exec, class Which, class Coords, class... Options>
SampleCall call_with(PointInputReader<Exec> const& read, Which const& which, Coords const& coords,
                     Sampler const& sampler, Options const&... options) {
  Takes<Framing, Weighting, Reproducible, Bounds, Arena,
        std::conditional_t<Way != CallKind::sample, Overwrite, None>,
        std::conditional_t<Way != CallKind::sample, Strategy, None>,
        std::conditional_t<Way == CallKind::adjoint, WeightingWithGradient,
                           None>>::template check<Options...>();
  static_assert(Way == CallKind::adjoint || !(asks_weights_gradient<Options> || ...),
                "sporos::weights with a gradient makes no sense for this call");
  static_assert(!has_option<Weighting, Options...> ||
                    !has_option<WeightingWithGradient, Options...>,
                "sporos: two options of the same kind were given");
  static_assert(!std::same_as<Which, None> || picked<Bounds::check, Options...> <= Bounds::skip,
                "sporos::bounds::clamp and sporos::bounds::wrap apply to which; the sampler's "
                "border decides about coordinates");
  static_assert(type_rules::is_real(number_kind<Coords>) && static_rank<Coords> != 0,
                "sporos: coords is a View of real numbers, with an axis");
  SampleCall call;
  read_which(read, call, which);
  call.coords = read(coords);
  call.sampler = sampler;
  [[maybe_unused]] auto const take = [&]<class T>(T const& option) {
    if constexpr (std::invocable<SampleOptionReader<Exec>, T>)
      SampleOptionReader<Exec>{read, call}(option);
  };
  (take(options), ...);
  return call;
}

} // namespace sporos::detail::stack

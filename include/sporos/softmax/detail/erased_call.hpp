// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/lazy.hpp>
#include <sporos/core/errors.hpp>
#include <sporos/core/launch.hpp>
#include <sporos/softmax/detail/rules.hpp>
#include <sporos/softmax/options.hpp>

#include <limits>
#include <optional>

// A call with its types erased, as the compiled kernels take it.

namespace sporos::detail::softmax {

/// A call with its types erased. Arrays that it does not have are false.
struct SoftmaxCall {
  Form form = Form::softmax;
  Array result; ///< y or dx
  Array x;
  Array y;
  Array dy;
  Array s; ///< the output of `logsumexp`
  Array ds;
  Array keep;
  Array weights;
  Array d_weights;
  Array offsets;
  std::optional<Selectors> groups;
  Index group_count = 0;
  std::optional<int> axis;
  double scale = 1;
  Index scratch_budget = std::numeric_limits<Index>::max();
  Bounds bounds = Bounds::check;
  bool overwrite = false;
};

/// Checks the arguments, then does the work.
void run(Context& context, SoftmaxCall const& call);

/// Checks what the host can see, and tells what `run` would launch.
LaunchReport explain(Context const& context, SoftmaxCall const& call);

template <class T>
concept LazyReals = LazyArray<T> && std::floating_point<Element<T>>;

template <class... Arrays>
KOKKOS_INLINE_FUNCTION constexpr void require_reals() {
  static_assert(((RealArray<Arrays> || LazyReals<Arrays> || std::same_as<Arrays, None>) && ...),
                "sporos: softmax works on float, double and half precision");
}

template <class First, class... Others>
constexpr void require_alike() {
  require_reals<First, Others...>();
  static_assert(static_rank<First> != 0, "sporos: softmax needs an array with an axis");
  static_assert((may_be_equal(static_rank<Others>, static_rank<First>) && ...),
                "sporos: the arrays of a softmax must have one rank");
}

/// Describes the inputs of a call. Lazy ones are evaluated into temporaries.
template <class Exec>
struct InputReader {
  Exec const& exec;
  Context& context;
  Array output;

  template <class T>
  Array operator()(T const& input, bool in_place = true) const {
    return describe<Exec>(settled(exec, context, input, {output, {}, in_place}));
  }
};

template <class Exec, Form Which>
struct OptionReader {
  SoftmaxCall& call;
  InputReader<Exec> const& read;

  void operator()(AxisOption const& option) const { call.axis = option.value; }
  void operator()(ScaleOption const& option) const { call.scale = option.value; }
  void operator()(BudgetOption const& option) const { call.scratch_budget = option.bytes; }
  void operator()(Overwrite const& /*option*/) const { call.overwrite = true; }

  template <class Space>
  void operator()(Workspace<Space> const& /*taken by the context*/) const {}

  template <Bounds Picked>
  void operator()(Choice<Picked> const& /*option*/) const {
    call.bounds = Picked;
  }

  template <class View>
  void operator()(MaskOption<View> const& option) const {
    call.keep = read(option.keep);
  }

  template <class View>
  void operator()(SegmentsOption<View> const& option) const {
    call.offsets = describe<Exec>(option.offsets);
  }

  template <class Where>
  void operator()(GroupsOption<Where> const& option) const {
    call.groups = describe_selection<Exec>(
        settled_selection(read.exec, read.context, option.where, {read.output}));
    call.group_count = option.count;
  }

  template <class View, class Gradient, class Input>
  void operator()(WeightsOption<View, Gradient, Input> const& option) const {
    require_reals<View, Gradient, Input>();
    static_assert(is_adjoint(Which) || std::same_as<Input, None>,
                  "sporos::weights with a gradient makes no sense for this call");
    call.weights = read(option.values);
    call.d_weights = describe<Exec>(option.gradient);
    if (call.d_weights) call.x = describe<Exec>(option.input);
  }
};

template <class T>
inline constexpr bool is_index_groups = false;

template <class Where>
inline constexpr bool is_index_groups<GroupsOption<Where>> =
    SelectorTraits<Where>::axes != known_at_run_time;

template <Form Which, class Exec, class... Options>
SoftmaxCall call_with(InputReader<Exec> const& inputs, Options const&... options) {
  using Assigns = std::conditional_t<is_adjoint(Which), Overwrite, None>;
  Takes<AxisOption, ScaleOption, Masking, Weighting, Partition, BudgetOption, Bounds, Arena,
        Assigns>::template check<Options...>();
  static_assert(picked<Bounds::check, Options...> <= Bounds::skip ||
                    (is_index_groups<Options> || ...),
                "sporos::bounds::clamp and sporos::bounds::wrap make no sense for a softmax "
                "without sporos::groups(indices, count)");
  SoftmaxCall call;
  call.form = Which;
  [[maybe_unused]] auto const read = [&]<class T>(T const& option) {
    if constexpr (std::invocable<OptionReader<Exec, Which>, T>)
      OptionReader<Exec, Which>{call, inputs}(option);
  };
  (read(options), ...);
  return call;
}

template <Form Which, class Exec, class Result, class Input, class... Options>
SoftmaxCall forward_call(Exec const& exec, Context& context, Result const& y, Input const& x,
                         Options const&... options) {
  require_alike<Input, Result>();
  InputReader<Exec> const read{exec, context, describe<Exec>(y)};
  SoftmaxCall call = call_with<Which>(read, options...);
  call.result = read.output;
  call.x = read(x);
  return call;
}

template <Form Which, class Exec, class Gradient, class Output, class Incoming, class... Options>
SoftmaxCall adjoint_call(Exec const& exec, Context& context, Gradient const& dx, Output const& y,
                         Incoming const& dy, Options const&... options) {
  require_alike<Output, Incoming, Gradient>();
  InputReader<Exec> const read{exec, context, describe<Exec>(dx)};
  SoftmaxCall call = call_with<Which>(read, options...);
  call.result = read.output;
  call.y = read(y);
  call.dy = read(dy);
  return call;
}

template <class Sums, class Input, class... Options>
constexpr void require_sums() {
  require_alike<Input>();
  require_reals<Sums>();
  static_assert(static_rank<Input> == known_at_run_time ||
                    may_be_equal(static_rank<Sums>,
                                 static_rank<Input> - (has_option<Partition, Options...> ? 0 : 1)),
                "sporos: logsumexp drops the axis, and keeps it only with segments or groups");
}

} // namespace sporos::detail::softmax

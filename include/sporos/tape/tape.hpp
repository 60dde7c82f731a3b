// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/options.hpp>
#include <sporos/tape/arguments.hpp>
#include <sporos/tape/detail/call.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace sporos {

/// Stands where an execution space instance does, in every call that has an adjoint. It runs the
/// call on that instance and records it, so that `backward` gives the gradient of them all.
/// With `u` = {2, 3}, `watch(u, du)`, twice `assign(tape, u, lazy(u) * lazy(u))` and then
/// `backward(u, ones)` add {32, 108} to `du`.
///
/// It can be moved but not copied, and serves one thread at a time. As a const View can be written,
/// a const Tape records.
template <ExecutionSpace Exec>
class TapeOn {
public:
  using execution_space = Exec;
  using memory_space = typename Exec::memory_space;

  /// With `bounds::skip`, you promise that only recorded calls change a followed array until
  /// `backward`. The tape then neither checks that, nor copies such an array unless a call is about
  /// to overwrite it.
  template <class... Options>
  explicit TapeOn(Exec const& exec, Options const&... /*options*/)
      : exec_(exec), owned_(detail::tape::make_recorder(exec, checks<Options...>())),
        recorder_(owned_.get()) {}

  TapeOn(TapeOn const&) = delete;
  TapeOn(TapeOn&&) = default;
  TapeOn& operator=(TapeOn const&) = delete;
  TapeOn& operator=(TapeOn&&) = default;
  ~TapeOn() = default;

  [[nodiscard]] Exec const& exec() const { return exec_; }

  /// Follows `values`, and whatever recorded calls compute from it, in this and all later rounds.
  /// `backward` adds to `gradient` that by `values` as the round's first recorded use finds it.
  template <InputArray View, OutputArray Gradient>
  void watch(View const& values, Gradient const& gradient) const {
    using namespace detail;
    static_assert(!std::integral<Leaf<Element<View>>> && !std::integral<Leaf<Element<Gradient>>>,
                  "sporos::Tape::watch takes arrays of real or complex numbers");
    static_assert(rank_of<View> == rank_of<Gradient>,
                  "sporos::Tape::watch needs a gradient of the rank of its values");
    require_convertible<Gradient, View>();
    detail::tape::watch(*recorder_, memory_of(values), memory_of(gradient));
  }

  /// The same for every member of a stack. Between rounds, the members may be replaced.
  template <detail::stack::AnyStack Stack, detail::stack::AnyStack Gradient>
  void watch(Stack const& values, Gradient const& gradient) const {
    using namespace detail;
    static_assert(!std::integral<Leaf<typename Stack::value_type>> &&
                      !std::integral<Leaf<typename Gradient::value_type>>,
                  "sporos::Tape::watch takes arrays of real or complex numbers");
    static_assert(!std::is_const_v<typename Gradient::value_type>, "sporos: an output is const");
    static_assert(can_access<Exec, typename Stack::memory_space> &&
                      can_access<Exec, typename Gradient::memory_space>,
                  "sporos: the stack is not accessible from the execution space");
    detail::tape::watch(*recorder_, detail::tape::stack_memory(values),
                        detail::tape::stack_memory(gradient));
  }

  /// Promises that nothing unrecorded changes these arrays between a recorded use and `backward`,
  /// in any round. The tape then need not copy them.
  template <class... Views>
    requires((Kokkos::is_view_v<Views> || detail::stack::AnyStack<Views>) && ...)
  void constant(Views const&... arrays) const {
    for (detail::tape::Memory const& array : memories_of(arrays...))
      detail::tape::declare_constant(*recorder_, array);
  }

  /// Runs `forward()`, a kernel of your own on `exec()`, and records it. `adjoint` gets the inputs'
  /// gradients to add to, the inputs as they were, and the outputs' gradients: for `outputs(y)` and
  /// `inputs(a, b)` it is called as `adjoint(da, db, a, b, dy)`.
  template <class... Out, class... In, std::invocable Forward, class Adjoint>
  void record(detail::tape::ViewList<detail::tape::Outputs, Out...> const& outputs,
              detail::tape::ViewList<detail::tape::Inputs, In...> const& inputs, Forward&& forward,
              Adjoint adjoint) const {
    using namespace detail;
    static_assert(std::invocable<Adjoint const&, typename In::non_const_type&..., In&..., Out&...>,
                  "sporos::Tape::record needs an adjoint that takes the inputs' gradients, the "
                  "inputs and the outputs' gradients");
    detail::tape::Call<Exec> call(*recorder_, "Tape::record");
    unpack(inputs.views, [&](auto const&... view) { (call.keeps(view), ...); });
    unpack(outputs.views, [&](auto const&... view) { (call.assigns(view), ...); });
    call.run([&] { forward(); },
             [inputs, outputs, adjoint = std::move(adjoint)](Backward const& back) {
               unpack(inputs.views, [&](In const&... in) {
                 unpack(outputs.views, [&](Out const&... out) {
                   [&](auto&&... all) {
                     adjoint(all...);
                   }(summed_gradient(back, in)..., back.values(in)..., back.incoming(out)...);
                 });
               });
             });
  }

  /// Runs `step(on, k)` for each `k` below `steps`, where `on` is a tape like this. Of the steps it
  /// keeps only copies of `state`, and `backward` runs them again from those: 1000 steps with 20
  /// checkpoints run 3750 times in all. `step` is copied, and what it refers to must outlive that.
  template <class... Views, class Step>
  void repeat(Index steps, detail::tape::ViewList<detail::tape::State, Views...> const& state,
              Step step, detail::tape::Checkpoints kept = sporos::checkpoints(20)) const {
    static_assert(std::invocable<Step&, TapeOn&, int>,
                  "sporos::Tape::repeat needs a step that takes a Tape& and an int");
    auto const run_step = [exec = exec_, recorder = recorder_,
                           step = std::move(step)](int k) mutable {
      TapeOn on(recorder, exec);
      step(on, k);
    };
    detail::unpack(state.views, [&](Views const&... view) {
      detail::tape::run_repeat(*recorder_, steps, memories_of(view...), run_step, kept.count);
    });
  }

  /// Adds to the gradient of each watched array, given the gradient `incoming` of `output`, and
  /// ends the round. If something unrecorded had changed a followed array that a call then read, it
  /// ends the round with an `Error` that names the array, and writes nothing. If `output` is
  /// neither watched nor computed by a call of this round, it throws `Error`, and the round goes
  /// on.
  template <InputArray Output, InputArray Incoming>
  void backward(Output const& output, Incoming const& incoming) const {
    static_assert(detail::rank_of<Output> == detail::rank_of<Incoming>,
                  "sporos::Tape::backward needs a gradient of the rank of its array");
    detail::require_convertible<Output, Incoming>();
    start_backward(output, detail::describe<Exec>(incoming));
  }

  /// The same for the gradient of one number.
  template <InputArray Loss>
  void backward(Loss const& loss) const {
    static_assert(detail::rank_of<Loss> == 0 && leaf_count<detail::Element<Loss>> == 1,
                  "sporos::Tape::backward takes a rank-0 View, or an array and its gradient");
    double const one = 1;
    start_backward(loss, detail::describe<Exec>(one));
  }

  /// Ends the round without a gradient. The watches, the constants and the memory stay.
  void clear() const { detail::tape::clear(*recorder_); }

  /// The memory that it holds for copies and gradients.
  [[nodiscard]] std::size_t bytes() const { return detail::tape::bytes_of(*recorder_); }

  /// For the calls that record.
  [[nodiscard]] detail::tape::Recorder& recorder() const { return *recorder_; }

private:
  using Backward = detail::tape::Backward<Exec>;

  /// For a step, which its tape holds.
  TapeOn(detail::tape::Recorder* recorder, Exec exec)
      : exec_(std::move(exec)), recorder_(recorder) {}

  template <class... Options>
  static constexpr bool checks() {
    using detail::Bounds;
    detail::Takes<Bounds>::check<Options...>();
    constexpr Bounds bounds = detail::picked<Bounds::check, Options...>;
    static_assert(bounds == Bounds::check || bounds == Bounds::skip,
                  "sporos::bounds::clamp and sporos::bounds::wrap make no sense for a Tape");
    return bounds == Bounds::check;
  }

  template <class View>
  static detail::tape::Memory memory_of(View const& view) {
    return detail::tape::memory_of<Exec>(view);
  }

  /// Of Views, and of the members of stacks.
  template <class... Views>
  static std::vector<detail::tape::Memory> memories_of(Views const&... arrays) {
    std::vector<detail::tape::Memory> all;
    [[maybe_unused]] auto const append = [&]<class T>(T const& array) {
      if constexpr (detail::stack::AnyStack<T>) {
        for (auto const& member : members_of(detail::tape::stack_memory(array)))
          all.push_back(member);
      } else {
        all.push_back(memory_of(array));
      }
    };
    (append(arrays), ...);
    return all;
  }

  /// A user's adjoint may read what it adds to, so that holds numbers even if nobody wants them.
  template <class View>
  static auto summed_gradient(Backward const& back, View const& input) {
    auto gradient = back.gradient(input);
    if (!back.is_followed(input))
      detail::tape::clear_array(back.erased.context(), detail::tape::array_of<Exec>(gradient));
    return gradient;
  }

  template <class Output>
  void start_backward(Output const& output, detail::Array const& incoming) const {
    static_assert(!std::integral<Leaf<detail::Element<Output>>>,
                  "sporos::Tape::backward takes an array of real or complex numbers");
    detail::tape::run_backward(*recorder_, memory_of(output), incoming);
  }

  Exec exec_;
  std::shared_ptr<detail::tape::Recorder> owned_;
  detail::tape::Recorder* recorder_;
};

/// The tape of the default execution space.
using Tape = TapeOn<Kokkos::DefaultExecutionSpace>;

/// The first argument of a function that runs with or without a tape.
template <class T>
concept SpaceOrTape = ExecutionSpace<T> || std::same_as<T, TapeOn<typename T::execution_space>>;

} // namespace sporos

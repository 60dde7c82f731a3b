// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/tape/detail/members.hpp>
#include <sporos/tape/detail/recorder.hpp>

#include <span>
#include <type_traits>
#include <utility>
#include <vector>

// How a call is recorded. It names its arrays, and then gives what runs it and its adjoint:
//
//     Call<Exec> call(tape.recorder(), "square");
//     call.keeps(x);
//     call.assigns(y);
//     call.run([&] { square(exec, y, x); }, [=](Backward<Exec> const& back) {
//       square_adjoint(exec, back.gradient(x), back.values(x), back.incoming(y));
//     });
//
// The adjoint holds the call's own Views, and uses them only as keys. It runs if an input was
// followed and a gradient has reached an output.

namespace sporos::detail::tape {

/// `Reversal`, in the Views' own types.
template <class Exec>
struct Backward {
  Reversal& erased;
  std::vector<NamedStack> const& stacks;

  template <class View>
  [[nodiscard]] View values(View const& input) const {
    return view_like<View>(input, erased.values(array_of<Exec>(input)));
  }

  template <class View>
  [[nodiscard]] View result(View const& output) const {
    return view_like<View>(output, erased.result(array_of<Exec>(output)));
  }

  template <class View>
  [[nodiscard]] View incoming(View const& output) const {
    return view_like<View>(output, erased.incoming(array_of<Exec>(output)));
  }

  template <class View>
  [[nodiscard]] auto gradient(View const& input) const {
    return view_like<typename View::non_const_type>(input, erased.gradient(array_of<Exec>(input)));
  }

  /// Uninitialised, and like any View.
  template <class View>
  [[nodiscard]] auto temporary(View const& model) const {
    return view_like<typename View::non_const_type>(model, erased.temporary(array_of<Exec>(model)));
  }

  template <class View>
  [[nodiscard]] auto zeros(View const& model) const {
    auto view = temporary(model);
    clear_array(erased.context(), array_of<Exec>(view));
    return view;
  }

  template <class View>
  [[nodiscard]] bool is_followed(View const& input) const {
    return erased.is_followed(array_of<Exec>(input));
  }

  [[nodiscard]] bool follows(Array const& input) const { return erased.is_followed(input); }

  [[nodiscard]] bool follows(stack::MemberTable const& input) const {
    return find_stack(stacks, input).is_followed(erased);
  }

  [[nodiscard]] SharedTable members(stack::MemberTable const& table, Side side) const {
    return find_stack(stacks, table).side(erased, side);
  }

  template <class View>
  [[nodiscard]] bool is_reached(View const& output) const {
    return erased.is_reached(array_of<Exec>(output));
  }
};

template <class Exec>
class Call {
public:
  Call(Recorder& recorder, char const* function) : recorder_(recorder), summary_{function} {}

  /// An input whose gradient does not depend on its values.
  void reads(auto const& view) { add(view, Role::input, false); }

  /// An input whose values the adjoint reads.
  void keeps(auto const& view) { add(view, Role::input, true); }

  void selects_by(auto const& view) { add(view, Role::selector, true); }
  void takes_as_constant(auto const& view) { add(view, Role::constant, true); }

  /// Every entry is assigned. An output of which some may stay is also an input.
  void assigns(auto const& view) { add(view, Role::assigned, false); }
  void assigns_and_keeps(auto const& view) { add(view, Role::assigned, true); }
  void adds_to(auto const& view) { add(view, Role::added_to, false); }

  /// A function or a struct of the user's. No gradient reaches its Views, so none may be followed.
  template <class T>
  void takes_object([[maybe_unused]] T const& object) {
    if constexpr (!std::is_trivially_copy_constructible_v<T>) {
      if (!summary_.hidden.empty()) return;
      auto const while_copied = [&](FunctionRef<void()> look) {
        // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it raises the use counts
        [[maybe_unused]] T const copy = object;
        look();
      };
      summary_.hidden =
          followed_view_in(recorder_, std::as_bytes(std::span(&object, 1)), while_copied);
    }
  }

  void add(Operand operand) { summary_.operands.push_back(std::move(operand)); }

  void add(StackMemory stack, Role role, bool is_kept) {
    stacks_.emplace_back(recorder_, summary_, std::move(stack), role, is_kept);
  }

  /// Makes the call collective. It is then recorded on all ranks or on none, and its adjoint runs
  /// on all, whatever `is_followed` and `is_reached` say on one.
  void shares_with(Peers peers) {
    if (peers) summary_.peers = std::move(peers);
  }

  [[nodiscard]] bool follows(Array const& array) const { return tape::follows(recorder_, array); }
  [[nodiscard]] bool follows(stack::MemberTable const& table) const {
    return tape::follows(recorder_, table);
  }

  template <class F>
  void run(FunctionRef<void()> forward, F adjoint) const {
    run_call(recorder_, summary_, forward,
             [adjoint = std::move(adjoint), stacks = stacks_](Reversal& reversal) {
               adjoint(Backward<Exec>{reversal, stacks});
             });
  }

private:
  template <class View>
  void add(View const& view, Role role, bool is_kept) {
    add({memory_of<Exec>(view), role, is_kept});
  }

  Recorder& recorder_;
  CallSummary summary_;
  std::vector<NamedStack> stacks_;
};

} // namespace sporos::detail::tape

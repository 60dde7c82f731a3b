// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/tape/detail/expressions.hpp>

namespace sporos::detail::tape {

/// The gradient of an input. That of an expression is stored, and then goes on to its leaves.
template <class Exec, class Source>
class InputGradient {
public:
  InputGradient(Backward<Exec> const& back, Source const& source, bool may_assign)
      : back_(back), source_(source) {
    if constexpr (InputArray<Source>) {
      Array const input = describe<Exec>(source);
      if (!back.erased.is_followed(input)) return;
      target_ = may_assign ? back.erased.target(input) : Target{back.erased.gradient(input), false};
    } else if constexpr (passes_gradient<Exec, Source>) {
      if (!is_followed(back, source)) return;
      target_ = {gradient_room(back, source).erased(), may_assign};
      if (!may_assign) clear_array(back.erased.context(), target_.array);
    }
  }

  [[nodiscard]] Target const& target() const { return target_; }

  void finish([[maybe_unused]] Exec const& exec, [[maybe_unused]] auto const&... adding) const {
    if constexpr (LazyArray<Source> && passes_gradient<Exec, Source>) {
      if (!target_.array) return;
      pull(exec, back_, source_,
           expr::stored(strided_at<Element<Source>, rank_of<Source>>(target_.array)), adding...);
    }
  }

private:
  Backward<Exec> const& back_;
  Source const& source_;
  Target target_{};
};

} // namespace sporos::detail::tape

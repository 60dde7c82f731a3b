// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <utility>

namespace sporos::detail {

template <class Signature>
class FunctionRef;

/// Refers to a callable that outlives it. Unlike `std::function` it never allocates.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
public:
  template <class F>
  FunctionRef(F const& f) // NOLINT(google-explicit-constructor)
      : callable_(&f), call_([](void const* callable, Arguments... arguments) -> Result {
          return (*static_cast<F const*>(callable))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const {
    return call_(callable_, std::forward<Arguments>(arguments)...);
  }

private:
  void const* callable_;
  Result (*call_)(void const*, Arguments...);
};

} // namespace sporos::detail

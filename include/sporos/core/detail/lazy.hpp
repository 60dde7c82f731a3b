// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

// How a call takes a lazy input that its compiled kernels cannot read.

namespace sporos::detail {

/// What a call writes, and its lazy inputs must therefore not read.
struct Written {
  Array first;
  Array second{};
  bool in_place = false; ///< an element may read its own place
};

/// A lazy input, as a temporary.
template <class T, int Rank>
struct Evaluated {
  Array array;
};

template <class T, int Rank>
struct ArrayTraits<Evaluated<T, Rank>> {
  using Element = T;
  static constexpr int rank = Rank;
};

template <class Exec, class T, int Rank>
Array describe(Evaluated<T, Rank> const& input) {
  return input.array;
}

/// An argument that `describe` takes: a lazy one evaluated, and any other as it is.
template <class Exec, class T>
decltype(auto) settled([[maybe_unused]] Exec const& exec, [[maybe_unused]] Context& context,
                       T const& input, [[maybe_unused]] Written const& written) {
  if constexpr (LazyArray<T>) {
    return Evaluated<Element<T>, rank_of<T>>{evaluate_input(exec, context, input, written)};
  } else {
    return input;
  }
}

} // namespace sporos::detail

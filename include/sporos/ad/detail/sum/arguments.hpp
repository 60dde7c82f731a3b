// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/each.hpp>
#include <sporos/ad/detail/sum/gathered.hpp>
#include <sporos/ad/detail/sum/ragged.hpp>
#include <sporos/ad/detail/sum/shared.hpp>
#include <sporos/ad/detail/sum/totals.hpp>

#include <concepts>

// Turns what a user passes into arguments of the driver.

namespace sporos::detail::ad {

template <class... Parts>
struct Fields {
  Tuple<Parts...> parts;
};

template <class X>
inline constexpr bool is_fields = false;

template <class... Parts>
inline constexpr bool is_fields<Fields<Parts...>> = true;

/// `Rows` is the `Gathered` constant that reads the same entries.
template <class Rows>
struct Scattered {
  Rows rows;
};

template <class X>
inline constexpr bool is_scattered = false;

template <class Rows>
inline constexpr bool is_scattered<Scattered<Rows>> = true;

template <class X>
auto parts_of(X const& x) {
  if constexpr (is_fields<X>) {
    return x.parts;
  } else {
    return tuple_of(x);
  }
}

/// The side for the host of what a user passes.
template <class X>
auto argument_of(X const& x) {
  static_assert(!is_direction<X>,
                "sporos::direction goes inside each, gathered, ragged, displacements or shared");
  static_assert(!is_scattered<X>,
                "sporos::scattered is an output, and comes before the number of terms");
  if constexpr (std::derived_from<X, Argument>) {
    return x;
  } else {
    return ConstantArgument<X>{{}, x};
  }
}

template <class X, class Gradient>
SharedActive<X, Gradient> argument_of(Active<X, Gradient> const& x) {
  return {{}, x.value, x.gradient};
}

template <class X, class Gradient>
TermIndex argument_of(Duplicated<X, Gradient> const& /*x*/) {
  static_assert(never<X>,
                "sporos::duplicated is for one call; in a sum use active, each or shared");
  return {};
}

template <class X>
auto arguments_of(X const& x) {
  if constexpr (is_fields<X>) {
    return unpack(x.parts, [](auto const&... part) { return tuple_of(argument_of(part)...); });
  } else {
    return tuple_of(argument_of(x));
  }
}

/// The arguments for the function, each as its side for the host.
template <class... Arguments>
auto inputs_among(Arguments const&... arguments) {
  return unpack(pointers_to<false>(arguments...),
                [](auto const*... x) { return joined(arguments_of(*x)...); });
}

template <class View, int Width>
using Plain = Source<View, Width, None, None>;

template <class View, int Width>
using Written = Source<View, Width, View, None, false>;

template <class View, int Width>
Written<View, Width> written(Plain<View, Width> const& source) {
  static_assert(!std::is_const_v<typename View::value_type>,
                "sporos: an output cannot be a const View");
  using Entry = EntryOf<View>;
  using Large = Forward<double, 14>; // 128 bytes, beside which no alignment needs padding
  require_differentiable<Entry>();
  static_assert(
      sizeof(WithLeaves<Entry, Large>) == leaves_in<Entry> * sizeof(Large),
      "sporos: every member of an output's struct must hold its scalar type, since results "
      "are added; sporos::output stores the others");
  return {{}, source.values, source.values, {}};
}

template <class X>
TermIndex no_output() {
  static_assert(never<X>,
                "sporos: an output is scattered(R, indices), each(R), or fields of those");
  return {};
}

/// An output, as the argument that adds to it.
template <int N, class View, int Width, class Indices>
Gathered<N, Written<View, Width>, Indices>
adding_to(Scattered<Gathered<N, Plain<View, Width>, Indices>> const& output) {
  return {written(output.rows), output.rows.indices};
}

template <class View, int Width>
Each<Written<View, Width>> adding_to(Each<Plain<View, Width>> const& output) {
  return {written(output)};
}

template <class X>
auto adding_to(X const& /*output*/) {
  return no_output<X>();
}

/// An output's adjoint, as the argument that reads it.
template <class Rows>
Rows reading(Scattered<Rows> const& output) {
  return output.rows;
}

template <class View, int Width>
auto reading(Each<Plain<View, Width>> const& output) {
  return output;
}

template <class X>
auto reading(X const& /*output*/) {
  return no_output<X>();
}

template <class X>
auto outputs_of(X const& x) {
  return unpack(parts_of(x), [](auto const&... part) { return tuple_of(adding_to(part)...); });
}

template <class X>
auto weights_of(X const& x) {
  return unpack(parts_of(x), [](auto const&... part) { return tuple_of(reading(part)...); });
}

} // namespace sporos::detail::ad

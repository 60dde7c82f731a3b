// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <cstdint>

// An option is a type with a `Kind`, of which a call takes at most one, and an `admit` that names
// the option in the compiler's message when a call has no use for it.

namespace sporos::detail {

/// `rescaled_prod` serves the gradient of `prod`: it is right up to a power of two, and never
/// leaves the range of `double`.
enum class Operation : std::uint8_t { sum, prod, min, max, mean, last, rescaled_prod };

constexpr bool multiplies(Operation operation) {
  return operation == Operation::prod || operation == Operation::rescaled_prod;
}

enum class Bounds : std::uint8_t { check, skip, clamp, wrap };
enum class Strategy : std::uint8_t { automatic, atomic, cached, duplicated, sorted };
enum class OldValue : std::uint8_t { include, exclude };

/// An option that picks one value of an enumeration.
template <auto Picked>
struct Choice {
  using Kind = decltype(Picked);
  static constexpr Kind value = Picked;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed || !std::same_as<Kind, Operation>,
                  "an operation from sporos::op makes no sense for this call");
    static_assert(Allowed || !std::same_as<Kind, Bounds>,
                  "an option from sporos::bounds makes no sense for this call");
    static_assert(Allowed || !std::same_as<Kind, Strategy>,
                  "an option from sporos::strategy makes no sense for this call");
    static_assert(Allowed || !std::same_as<Kind, OldValue>,
                  "sporos::include_old and sporos::exclude_old make no sense for this call");
  }
};

struct Overwrite {
  using Kind = Overwrite;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::overwrite makes no sense for this call");
  }
};

struct Reproducible {
  using Kind = Reproducible;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::reproducible makes no sense for this call");
  }
};

struct Bound {
  using Kind = Bound;
  double value;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::bound makes no sense for this call");
  }
};

template <class T>
concept Option = requires { typename T::Kind; };

template <class T, class Kind>
concept OptionOf = Option<T> && std::same_as<typename T::Kind, Kind>;

template <class Kind, class... Options>
inline constexpr int option_count = (0 + ... + (OptionOf<Options, Kind> ? 1 : 0));

template <class Kind, class... Options>
inline constexpr bool has_option = option_count<Kind, Options...> > 0;

/// The kinds of option that a call takes.
template <class... Kinds>
struct Takes {
  template <class... Options>
  static constexpr void check() {
    static_assert(((option_count<Kinds, Options...> <= 1) && ...),
                  "sporos: two options of the same kind were given");
    (check_one<Options>(), ...);
  }

  template <class T>
  static constexpr void check_one() {
    static_assert(Option<T>, "sporos: an argument after the inputs is not an option");
    if constexpr (Option<T>) T::template admit<(OptionOf<T, Kinds> || ...)>();
  }
};

/// The value that `Options` pick for the enumeration of `Default`.
template <auto Default, class... Options>
inline constexpr auto picked = Default;

template <auto Default, class First, class... Rest>
inline constexpr auto picked<Default, First, Rest...> = picked<Default, Rest...>;

template <auto Default, auto Picked, class... Rest>
  requires std::same_as<decltype(Default), decltype(Picked)>
inline constexpr auto picked<Default, Choice<Picked>, Rest...> = Picked;

/// The option of a kind that `has_option` has found.
template <class Kind, class First, class... Rest>
constexpr auto const& find_option(First const& first, Rest const&... rest) {
  if constexpr (OptionOf<First, Kind>) {
    return first;
  } else {
    return find_option<Kind>(rest...);
  }
}

} // namespace sporos::detail

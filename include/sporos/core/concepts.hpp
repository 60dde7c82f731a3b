// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/detail/type_rules.hpp>
#include <sporos/core/values.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <type_traits>

// Its own header would add to the time of every file that does not use it.
namespace Kokkos {
template <typename DataType, class... Properties>
class DynRankView;
} // namespace Kokkos

namespace sporos {
namespace detail {

template <class T>
inline constexpr bool is_dyn_rank_view = false;

template <class DataType, class... Properties>
inline constexpr bool is_dyn_rank_view<Kokkos::DynRankView<DataType, Properties...>> = true;

} // namespace detail

template <class T>
concept ExecutionSpace = Kokkos::is_execution_space_v<T>;

template <class T>
concept MemorySpace = Kokkos::is_memory_space_v<T>;

/// A View of any layout whose elements are values. The calls that compile no kernel in your file
/// also take a `DynRankView`.
template <class T>
concept InputArray =
    (Kokkos::is_view_v<T> || detail::is_dyn_rank_view<T>) && Value<typename T::value_type>;

template <class T>
concept OutputArray = InputArray<T> && !std::is_const_v<typename T::value_type>;

/// An array whose entries are computed when they are read. It has `value_type`, `rank()` and
/// `extent(axis)`. The part that defines one also defines, for argument-dependent lookup,
/// `evaluate_input`, `gather_lazily` and `scatter_lazily`.
template <class T>
concept LazyArray = requires { typename T::IsLazyArray; };

template <class T>
concept ReadableArray = InputArray<T> || LazyArray<T>;

/// Stands for a gradient that is not wanted, or for a bias that is absent.
struct None {};
SPOROS_TAG None none;

template <class T>
concept GradientArray = OutputArray<T> || std::same_as<T, None>;

namespace detail {

/// The shape and element type of an argument, as far as the compiler knows them.
template <class T>
struct ArrayTraits;

template <InputArray T>
struct ArrayTraits<T> {
  using Element = typename T::non_const_value_type;
  static constexpr int rank = static_cast<int>(T::rank());
};

/// It has no `rank`, so that code which needs one fails to compile.
template <InputArray T>
  requires is_dyn_rank_view<T>
struct ArrayTraits<T> {
  using Element = typename T::non_const_value_type;
};

template <LazyArray T>
struct ArrayTraits<T> {
  using Element = typename T::value_type;
  static constexpr int rank = T::rank();
};

template <Value T>
struct ArrayTraits<T> {
  using Element = T;
  static constexpr int rank = 0;
};

template <class T>
using Element = typename ArrayTraits<T>::Element;

template <class T>
inline constexpr int rank_of = [] {
  static_assert(!is_dyn_rank_view<T>,
                "sporos: this argument cannot be a DynRankView; assign it to a View of its rank");
  return ArrayTraits<T>::rank;
}();

/// Stands for a rank, or a number of axes, that a type does not tell.
inline constexpr int known_at_run_time = -1;

/// `rank_of`, or `known_at_run_time`.
template <class T>
inline constexpr int static_rank = [] {
  if constexpr (requires { ArrayTraits<T>::rank; }) {
    return ArrayTraits<T>::rank;
  } else {
    return known_at_run_time;
  }
}();

KOKKOS_INLINE_FUNCTION constexpr bool may_be_equal(int rank, int other) {
  return rank == other || rank == known_at_run_time || other == known_at_run_time;
}

/// The numbers of an argument, as the `type_rules` take them.
template <class T>
inline constexpr type_rules::Kind number_kind = type_rules::kind_of<Leaf<Element<T>>>;

template <class Exec, class Space>
inline constexpr bool can_access = Kokkos::SpaceAccessibility<Exec, Space>::accessible;

/// Fails to compile unless the elements of `From` can be converted to those of `To`.
template <class To, class From>
constexpr void require_convertible() {
  static_assert(leaf_count<Element<From>> == leaf_count<Element<To>> || LeafNumber<From>,
                "sporos: the arrays' elements must have the same number of entries");
  static_assert(type_rules::keeps_imaginary_part(number_kind<To>, number_kind<From>),
                "sporos: complex values cannot go into a real array");
  static_assert(type_rules::keeps_magnitude(number_kind<To>, number_kind<From>),
                "sporos: numbers cannot go into an array of bool");
}

template <class Target>
constexpr void require_summable() {
  static_assert(type_rules::can_combine(number_kind<Target>),
                "sporos: values cannot be combined in an array of bool");
}

} // namespace detail
} // namespace sporos

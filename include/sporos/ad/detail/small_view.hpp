// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/leaves.hpp>
#include <sporos/ad/detail/outside.hpp>
#include <sporos/core/concepts.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>

// A whole View as an input. Its leaves are numbered in row-major order.

namespace sporos::detail::ad {

template <class View>
using EntryOf = typename View::non_const_value_type;

template <class View>
inline constexpr int axes_of = static_cast<int>(View::rank());

/// The element at a row-major position.
template <class View>
SPOROS_INLINE decltype(auto) element_at(View const& view, Index position) {
  Index at[max_rank] = {};
  for (int axis = axes_of<View> - 1; axis > 0; --axis) {
    at[axis] = position % static_cast<Index>(view.extent(axis));
    position /= static_cast<Index>(view.extent(axis));
  }
  at[0] = position;
  return view.access(at[0], at[1], at[2], at[3], at[4], at[5]);
}

/// Gives a View's elements as they are.
struct NoDirection {
  template <class View>
  using Result = EntryOf<View>;

  template <class View, class... I>
  [[nodiscard]] SPOROS_INLINE EntryOf<View> read(View const& view, I... i) const {
    return view(i...);
  }
};

/// What a function gets for a View: the same subscripts, but AD scalars. The input has the
/// `array()`, and `read(i...)` for its elements.
template <class Input, class Seed>
class LiftedView {
  using View = std::remove_cvref_t<decltype(std::declval<Input const&>().array())>;

public:
  using ViewSeed = Seed;
  using value_type = LiftedEntry<Input, Seed>;

  SPOROS_INLINE LiftedView(Input const& input, Seed const& seed, int first)
      : input_(input), seed_(seed), first_(first) {}

  template <std::integral... I>
  SPOROS_INLINE value_type operator()(I... i) const {
    static_assert(sizeof...(I) == axes_of<View>, "sporos: give one subscript for each axis");
    note_read<Seed, Habit::reads_weights>();
    int position = 0;
    [[maybe_unused]] int axis = 0;
    ((position = (position * extent_int(axis++)) + static_cast<int>(i)), ...);
    return lift_entry(input_.read(i...), input_, seed_, first_,
                      position * leaves_in<EntryOf<View>>);
  }

  SPOROS_INLINE value_type operator[](std::integral auto i) const { return (*this)(i); }

  SPOROS_INLINE static constexpr std::size_t rank() { return axes_of<View>; }
  [[nodiscard]] SPOROS_INLINE std::size_t size() const { return input_.array().size(); }

  [[nodiscard]] SPOROS_INLINE std::size_t extent(int axis) const {
    return input_.array().extent(axis);
  }

  [[nodiscard]] SPOROS_INLINE int extent_int(int axis) const {
    return input_.array().extent_int(axis);
  }

  [[nodiscard]] SPOROS_INLINE Input const& input() const { return input_; }
  [[nodiscard]] SPOROS_INLINE Seed const& seed() const { return seed_; }

private:
  Input input_;
  Seed seed_;
  int first_;
};

/// The outside input for `duplicated(x, dx)` of Views.
template <class View, class Gradient>
struct ViewInput {
  static constexpr int leaves = 0;
  static constexpr int per_element = leaves_in<EntryOf<View>>;

  using Entry = EntryOf<View>;

  View const& x;
  Gradient const& dx;

  [[nodiscard]] SPOROS_INLINE View const& array() const { return x; }
  [[nodiscard]] SPOROS_INLINE Entry read(auto... i) const { return x(i...); }

  [[nodiscard]] SPOROS_INLINE int size() const { return static_cast<int>(x.size()) * per_element; }

  template <class Seed>
  [[nodiscard]] SPOROS_INLINE auto lift(Seed const& seed, int first) const {
    return LiftedView<ViewInput, Seed>(*this, seed, first);
  }

  template <class T>
  SPOROS_INLINE void add(int leaf, T const& term) const {
    auto&& element = element_at(dx, leaf / per_element);
    if constexpr (RealLeaf<EntryOf<Gradient>>) {
      element += static_cast<EntryOf<Gradient>>(term);
    } else {
      T terms[per_element];
      for (int i = 0; i < per_element; ++i) terms[i] = i == leaf % per_element ? term : T(-0.0);
      add_to_leaves(element, terms);
    }
  }
};

/// Throws `ShapeError` for the first axis on which the Views of `sporos::duplicated` differ.
[[noreturn]] void fail_duplicated(int axis, Index extent, Index gradient_extent);

template <class View, class Gradient>
SPOROS_INLINE void require_same_extents(View const& x, Gradient const& dx) {
  for (int axis = 0; axis < axes_of<View>; ++axis) {
    if (x.extent(axis) == dx.extent(axis)) continue;
    KOKKOS_IF_ON_HOST((fail_duplicated(axis, x.extent(axis), dx.extent(axis));))
    KOKKOS_IF_ON_DEVICE(
        (Kokkos::abort("sporos::duplicated: the View and its gradient differ in shape");))
  }
}

} // namespace sporos::detail::ad

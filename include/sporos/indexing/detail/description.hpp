// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/array_option_types.hpp>
#include <sporos/core/detail/lazy.hpp>
#include <sporos/indexing/selectors.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

// Turns the many types of selection into one run-time description.

namespace sporos::detail {

struct PlanData;

/// What a selection says about one axis.
struct Selector {
  enum class Kind : std::uint8_t {
    whole,
    range,
    integer, ///< in `range.begin`
    indices,
    zipped ///< indices that share their axes with those of the selector before
  };

  Kind kind = Kind::whole;
  Range range{};
  Array indices;
  int origin = 0;
  std::uint32_t mask = ~0U; ///< the bits of a 32-bit index that count; plans use the others
};

/// A selection before it meets an array.
struct Selectors {
  int count = 0;
  std::array<Selector, max_rank> list;
  std::optional<int> along; ///< the axis that `list[0]` indexes, for `sporos::along`
  PlanData const* plan = nullptr;

  Selector& add(Selector::Kind kind) {
    list[count].kind = kind;
    return list[count++];
  }
};

/// Says how many `axes` of an array a selector takes, the `rank` it leaves in their place, and how
/// to `describe` it for kernels that run on `Exec`. Specialise it to add a kind of selection.
template <class T>
struct SelectorTraits;

template <class T>
concept AnySelector = requires { SelectorTraits<T>::axes; };

template <>
struct SelectorTraits<Kokkos::ALL_t> {
  static constexpr int axes = 1;
  static constexpr int rank = 1;

  template <class Exec>
  static void describe(Kokkos::ALL_t /*unused*/, Selectors& into) {
    into.add(Selector::Kind::whole);
  }
};

template <>
struct SelectorTraits<Range> {
  static constexpr int axes = 1;
  static constexpr int rank = 1;

  template <class Exec>
  static void describe(Range const& range, Selectors& into) {
    into.add(Selector::Kind::range).range = range;
  }
};

template <template <class, class> class Pair, Integer Begin, Integer End>
  requires std::same_as<Pair<Begin, End>, Kokkos::pair<Begin, End>> ||
           std::same_as<Pair<Begin, End>, std::pair<Begin, End>>
struct SelectorTraits<Pair<Begin, End>> : SelectorTraits<Range> {
  template <class Exec>
  static void describe(Pair<Begin, End> const& pair, Selectors& into) {
    into.add(Selector::Kind::range).range = range(pair.first, pair.second);
  }
};

template <Integer T>
struct SelectorTraits<T> {
  static constexpr int axes = 1;
  static constexpr int rank = 0;

  template <class Exec>
  static void describe(T index, Selectors& into) {
    Selector& selector = into.add(Selector::Kind::integer);
    selector.range.begin = static_cast<Index>(index);
    selector.indices.type = type_of<T>;
  }
};

template <Integer T, int Rank>
inline constexpr bool holds_indices<Evaluated<T, Rank>> = true;

/// A lazy one is described once it is `Evaluated`.
template <class View>
  requires holds_indices<View> && requires { typename ArrayTraits<View>::Element; }
struct SelectorTraits<View> {
  static constexpr int axes = leaf_count<Element<View>>;
  static constexpr int rank = static_rank<View>;

  template <class Exec>
  static void describe(View const& view, Selectors& into) {
    Array const all = detail::describe<Exec>(view);
    for (int leaf = 0; leaf < axes; ++leaf) {
      into.add(leaf == 0 ? Selector::Kind::indices : Selector::Kind::zipped).indices =
          all.slice(all.shape.rank(), leaf, 1);
    }
  }
};

template <class Indices>
struct SelectorTraits<OneBased<Indices>> : SelectorTraits<Indices> {
  template <class Exec>
  static void describe(OneBased<Indices> const& selector, Selectors& into) {
    int const first = into.count;
    SelectorTraits<Indices>::template describe<Exec>(selector.indices, into);
    for (int i = first; i < into.count; ++i) into.list[i].origin = 1;
  }
};

template <class Exec, std::size_t... I, class... Parts>
void describe_each(Slots<std::index_sequence<I...>, Parts...> const& parts, Selectors& into) {
  (SelectorTraits<Parts>::template describe<Exec>(slot<I>(parts), into), ...);
}

template <class... Indices>
struct SelectorTraits<Points<Indices...>> {
  static constexpr int axes = (SelectorTraits<Indices>::axes + ...);
  static constexpr int rank = std::max({SelectorTraits<Indices>::rank...});

  template <class Exec>
  static void describe(Points<Indices...> const& selector, Selectors& into) {
    static_assert((may_be_equal(SelectorTraits<Indices>::rank, rank) && ...),
                  "sporos::points takes Views of one shape");
    int const first = into.count;
    describe_each<Exec>(selector.indices, into);
    for (int i = first + 1; i < into.count; ++i) into.list[i].kind = Selector::Kind::zipped;
  }
};

template <class T>
inline constexpr bool is_along = false;

template <class Indices>
inline constexpr bool is_along<Along<Indices>> = true;

template <class Indices>
struct SelectorTraits<Along<Indices>> {
  static constexpr int rank = SelectorTraits<Indices>::rank;
  static constexpr int axes = rank == known_at_run_time ? 1 : rank;

  template <class Exec>
  static void describe(Along<Indices> const& selector, Selectors& into) {
    static_assert(SelectorTraits<Indices>::axes == 1, "sporos::along takes one View of integers");
    SelectorTraits<Indices>::template describe<Exec>(selector.indices, into);
    into.along = selector.axis;
  }
};

template <AnySelector... Parts>
struct SelectorTraits<At<Parts...>> {
  static constexpr int axes = (0 + ... + SelectorTraits<Parts>::axes);
  static constexpr int rank = ((SelectorTraits<Parts>::rank == known_at_run_time) || ...)
                                  ? known_at_run_time
                                  : (0 + ... + SelectorTraits<Parts>::rank);

  template <class Exec>
  static void describe(At<Parts...> const& selector, Selectors& into) {
    static_assert(((!is_along<Parts> && SelectorTraits<Parts>::axes != known_at_run_time) && ...),
                  "sporos::along and plans are whole selections, and cannot stand in sporos::at");
    describe_each<Exec>(selector.selectors, into);
  }
};

/// A selection that starts at `axis`, which is 0 or more, and leaves the axes before that whole.
template <class Where>
struct FromAxis {
  int axis;
  Where where;
};

template <class T>
inline constexpr bool is_from_axis = false;

template <class Where>
inline constexpr bool is_from_axis<FromAxis<Where>> = true;

template <class Where>
struct SelectorTraits<FromAxis<Where>> : SelectorTraits<Where> {
  template <class Exec>
  static void describe(FromAxis<Where> const& selector, Selectors& into) {
    into.count = selector.axis;
    SelectorTraits<Where>::template describe<Exec>(selector.where, into);
  }
};

/// Counts `axis` from the start. Throws `ShapeError` unless `axes` of the `rank` axes lie from it
/// on.
int first_selected_axis(char const* function, int rank, int axis, int axes);

/// `where`, moved to the axis of `table` that the option `axis` names, if there is one.
template <class Exec, class Table, class Where, class... Options>
decltype(auto) on_axis([[maybe_unused]] Context const& context, [[maybe_unused]] Table const& table,
                       Where const& where, [[maybe_unused]] Options const&... options) {
  constexpr int axes = SelectorTraits<Where>::axes;
  if constexpr (has_option<AxisOption, Options...>) {
    static_assert(axes != known_at_run_time && !is_along<Where>,
                  "sporos::axis makes no sense with sporos::along or a plan, which have their own");
    int const axis = find_option<AxisOption>(options...).value;
    int rank = static_rank<Table>;
    if constexpr (is_dyn_rank_view<Table>) rank = describe<Exec>(table).shape.rank();
    return FromAxis<Where>{first_selected_axis(context.function(), rank, axis, axes), where};
  } else {
    return where;
  }
}

/// Fails to compile unless `Where` fits `Table` and selects the rank of each of `Selected`.
template <class Table, class Where, class... Selected>
KOKKOS_FUNCTION constexpr void require_ranks() {
  using Traits = SelectorTraits<Where>;
  static_assert(Traits::axes <= max_rank, "sporos: a selection names at most 6 axes");
  if constexpr (Traits::rank != known_at_run_time && static_rank<Table> != known_at_run_time) {
    constexpr int rank = rank_of<Table> - Traits::axes + Traits::rank;
    static_assert(Traits::axes <= rank_of<Table>,
                  "sporos: the selection names more axes than the array has");
    static_assert(!is_along<Where> || Traits::axes == rank_of<Table>,
                  "sporos::along needs indices of the array's rank");
    static_assert(rank <= max_rank, "sporos: a selection has at most 6 axes");
    static_assert((may_be_equal(static_rank<Selected>, rank) && ...),
                  "sporos: the values must have the rank of the selection");
  }
}

template <class Exec, class Where>
Selectors describe_selection(Where const& where) {
  Selectors selectors;
  SelectorTraits<Where>::template describe<Exec>(where, selectors);
  return selectors;
}

/// Whether a selection holds a lazy expression.
template <class T>
inline constexpr bool is_lazy_selection = LazyArray<T>;

template <template <class...> class Of, class... Parts>
  requires(!ReadableArray<Of<Parts...>>)
// NOLINTNEXTLINE(misc-redundant-expression): parts may have the same type
inline constexpr bool is_lazy_selection<Of<Parts...>> = (is_lazy_selection<Parts> || ...);

/// The selection with each lazy expression in it `Evaluated`.
template <class Exec, class Where>
decltype(auto) settled_selection(Exec const& exec, Context& context, Where const& where,
                                 Written const& written) {
  [[maybe_unused]] auto const settle = [&](auto const& part) {
    return settled_selection(exec, context, part, written);
  };
  if constexpr (!is_lazy_selection<Where> || LazyArray<Where>) {
    return settled(exec, context, where, written);
  } else if constexpr (is_from_axis<Where>) {
    return FromAxis<decltype(settle(where.where))>{where.axis, settle(where.where)};
  } else if constexpr (is_along<Where>) {
    return along(where.axis, settle(where.indices));
  } else if constexpr (requires { where.selectors; }) {
    return unpack(where.selectors, [&](auto const&... part) { return at(settle(part)...); });
  } else if constexpr (std::same_as<Where, OneBased<decltype(where.indices)>>) {
    return one_based(settle(where.indices));
  } else {
    return unpack(where.indices, [&](auto const&... part) { return points(settle(part)...); });
  }
}

} // namespace sporos::detail

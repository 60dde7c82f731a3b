// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/call.hpp>
#include <sporos/ad/detail/scalar_of.hpp>

#include <cstdint>
#include <type_traits>

// What a sum runs over. `walk(step)` calls `step(own...)` for each iteration, with the inputs that
// come before the sum's arguments: their types are `Own`. If entries are differentiated, they have
// the first `leaves` leaves of the iteration, and `step` returns its `Slopes`.

namespace sporos::detail::ad {

/// The one iteration of `preaccumulate`.
struct Once {
  using Own = Tuple<>;
  static constexpr int leaves = 0;

  SPOROS_INLINE void walk(auto const& step) const { step(); }
};

enum class Unrolling : std::uint8_t {
  never, ///< the iterations of a hexahedron would compete for the registers
  free,
  fully ///< a subscript that is no constant would put a small array into a GPU's memory
};

template <Unrolling How, class Step>
SPOROS_INLINE void repeat(int begin, int end, Step const& step) {
  // NOLINTBEGIN(bugprone-branch-clone): they differ on a GPU
  if constexpr (How == Unrolling::never) {
    SPOROS_NO_UNROLL
    for (int i = begin; i < end; ++i) step(i);
  } else if constexpr (How == Unrolling::fully) {
    SPOROS_UNROLL_SMALL
    for (int i = begin; i < end; ++i) step(i);
  } else {
    for (int i = begin; i < end; ++i) step(i);
  }
  // NOLINTEND(bugprone-branch-clone)
}

template <Unrolling How>
struct Count {
  using Own = Tuple<Fixed<int>>;
  static constexpr int leaves = 0;

  int count;

  SPOROS_INLINE void walk(auto const& step) const {
    repeat<How>(0, count, [&](int i) { step(Fixed<int>{i}); });
  }
};

/// The entries of a list as it gives them.
template <class Entries>
struct GivenEntries {
  using Input = Fixed<typename Pairs<Entries>::value_type>;

  Entries const& list;

  SPOROS_MAY_CALL_HOST
  [[nodiscard]] SPOROS_INLINE int size() const { return static_cast<int>(list.size()); }

  SPOROS_MAY_CALL_HOST
  SPOROS_INLINE Input operator()(int j) const { return {list[j]}; }
};

/// Those of an outside input as constants, in AD scalars of `T`.
template <class T, class Source>
struct HeldEntries {
  using Input = Held<T, Varied<typename Source::Entry>>;

  Source source;

  [[nodiscard]] SPOROS_INLINE int size() const { return source.entry_count(); }
  SPOROS_INLINE Input operator()(int j) const { return {{source.entry(j)}}; }
};

/// Those of an outside input, which gets their derivatives if it `writes`.
template <class T, class Source>
struct VariedEntries {
  using Input = Varied<typename Source::Entry>;
  using Adjoint = Slopes<T, Input::leaves>;

  Source source;
  bool writes;
  bool is_nested; ///< in the body of another sum

  [[nodiscard]] SPOROS_INLINE int size() const { return source.entry_count(); }
  SPOROS_INLINE Input operator()(int j) const { return {source.entry(j)}; }

  /// It `recurs` if this walk may bring more for the same entry.
  SPOROS_INLINE void add(int j, Adjoint const& adjoint, bool recurs) const {
    if (writes && adjoint.is_reached()) source.add_entry(j, adjoint.by, recurs || is_nested);
  }
};

template <class Entries, Unrolling How>
struct Singly {
  using Own = Tuple<Fixed<int>, typename Entries::Input>;
  static constexpr int leaves = Entries::Input::leaves;

  Entries entries;

  SPOROS_INLINE void walk(auto const& step) const {
    repeat<How>(0, entries.size(), [&](int j) {
      if constexpr (leaves > 0) {
        entries.add(j, Entries::Adjoint::part_of(step(Fixed<int>{j}, entries(j)), 0), false);
      } else {
        step(Fixed<int>{j}, entries(j));
      }
    });
  }
};

template <class Entries, Unrolling How>
struct InPairs {
  using Own = Tuple<Fixed<int>, Fixed<int>, typename Entries::Input, typename Entries::Input>;
  static constexpr int leaves = 2 * Entries::Input::leaves;

  Entries entries;

  SPOROS_INLINE void walk(auto const& step) const {
    repeat<How>(0, entries.size() - 1, [&](int j) { pair_with_later(j, entries(j), step); });
  }

private:
  SPOROS_INLINE void pair_with_later(int j, auto const& first, auto const& step) const {
    auto const pair = [&](int k, auto const& second) {
      return step(Fixed<int>{j}, Fixed<int>{k}, first, second);
    };
    if constexpr (leaves > 0) {
      auto by_first = Entries::Adjoint::zero();
      // nvcc moves the root of the first's length out of the loop only if no branch precedes it.
      auto second = entries(j + 1);
      repeat<How>(j + 1, entries.size(), [&](int k) {
        auto const slopes = pair(k, second);
        if (k + 1 < entries.size()) replace(second, entries(k + 1));
        by_first.add(slopes, 0);
        entries.add(k, Entries::Adjoint::part_of(slopes, leaves / 2), true);
      });
      entries.add(j, by_first, true);
    } else {
      repeat<How>(j + 1, entries.size(), [&](int k) { pair(k, entries(k)); });
    }
  }
};

template <class Over>
inline constexpr bool is_pairs = false;

template <class Entries>
inline constexpr bool is_pairs<Pairs<Entries>> = true;

/// The list of what a user sums over. Anything else stands for itself.
template <class Over>
SPOROS_INLINE auto const& list_in(Over const& over) {
  if constexpr (is_pairs<Over>) {
    return over.list;
  } else {
    return over;
  }
}

template <class Over>
using ListIn = std::remove_cvref_t<decltype(list_in(std::declval<Over const&>()))>;

/// The range that goes through `entries` as `Over` asks.
template <class Over, Unrolling How = Unrolling::never, class Entries>
SPOROS_INLINE auto through(Entries const& entries) {
  return std::conditional_t<is_pairs<Over>, InPairs<Entries, How>, Singly<Entries, How>>{entries};
}

/// The range that passes on a count's numbers, or whatever a list gives.
template <Unrolling How, class Over>
SPOROS_INLINE auto as_given(Over const& over) {
  using Entries = ListIn<Over>;
  if constexpr (std::same_as<Over, Once>) {
    return over;
  } else if constexpr (std::same_as<Over, int>) {
    return Count<How>{over};
  } else {
    constexpr bool is_in_registers = SmallArray<Entries> || PlainArray<Entries>;
    constexpr Unrolling how = is_in_registers && (How == Unrolling::free) ? Unrolling::fully : How;
    return through<Over, how>(GivenEntries<Entries>{list_in(over)});
  }
}

/// The sum of what `term(own...)` returns.
template <class Range, class Term>
SPOROS_INLINE auto add_up(Range const& range, Term const& term) {
  if constexpr (std::same_as<Range, Once>) {
    return term();
  } else {
    decltype(unpack(std::declval<typename Range::Own>(), term)) total{};
    range.walk([&](auto const&... own) { total += term(own...); });
    return total;
  }
}

} // namespace sporos::detail::ad

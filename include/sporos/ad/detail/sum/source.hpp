// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <cstddef>
#include <sporos/ad/autodiff.hpp>
#include <sporos/ad/detail/sum/driver.hpp>
#include <sporos/ad/detail/sum/mode.hpp>
#include <sporos/small/vector.hpp>
#include <type_traits>
#include <utility>

// What the arguments of a sum share. Each has a side for the host, which the user makes:
//
//   announce<Exec>(sum)      checks shapes and names its arrays;
//   bind<Mode>(sum, exec)    after all checks, takes memory and returns the side for the kernel;
//   finish(sum, exec, ...)   completes its gradient, and returns a tuple of what the caller gets.
//
// The side for the kernel gives the function's `input(term)`, is handed the derivatives by `store`,
// and may pass them on through the team's scratch in `emit`. `expect(term)` lets it prefetch. One
// that has `kept` numbers gets its `TermMemory` in `input`, and passes the sums on in `close`.
//
// An output is an argument too. Its `store` is handed the function's result in place of
// derivatives.

namespace sporos::detail::ad {

/// One run of the function.
template <class Mode>
struct Term {
  using Real = typename Mode::Real;
  static constexpr bool is_seeded = Mode::seeded;

  WriterThread worker;
  Index number;
  int direction;
  int in_tile;
  Real weight;
  Index place_in_list;

  /// Its place among the terms that run.
  [[nodiscard]] SPOROS_INLINE Index place() const { return Mode::listed ? place_in_list : number; }

  /// What a derivative adds to its gradient. A term of weight 0 is left out.
  [[nodiscard]] SPOROS_INLINE Real share(typename Mode::T const& derivative) const {
    Real plain;
    if constexpr (AdScalar<typename Mode::T>) {
      plain = derivative.tangent(0);
    } else {
      plain = derivative;
    }
    if constexpr (Mode::seeded) plain = weight == 0 ? -Real{0} : weight * plain;
    return plain;
  }

  template <Ways Possible>
  SPOROS_INLINE void add(RowWriter const& to, Index row, Index column, Real term) const {
    to.add<Possible, Mode::reproducible>(worker, row, column, term);
  }
};

/// The defaults for both sides of an argument.
struct Argument : PerTerm {
  using Real = float;
  using Target = float; ///< the widest number that it adds to
  static constexpr bool varies = false;
  static constexpr bool has_direction = false;
  static constexpr bool is_weights = false; ///< whether every term may add to all of its gradient
  static constexpr bool has_cache = false;  ///< whether its writer may have a team cache
  static constexpr int directions = 1;      ///< the runs that it needs of each term
  static constexpr int totals = 0;          ///< the numbers that all terms add to
  static constexpr int staged = 0;          ///< the numbers that a term leaves in scratch
  static constexpr int kept = 0;            ///< the numbers that a term sums while it runs
  static constexpr int noted = 0;           ///< the entries of its list that a term notes
  static constexpr int parts = 0;           ///< the numbers that it sums for those

  template <class Exec>
  void announce(SumDriver& /*sum*/) {}
  static Tuple<> finish(auto const&... /*unused*/) { return {}; }
  SPOROS_INLINE void store(auto const&... /*unused*/) const {}
  SPOROS_INLINE void close(auto const&... /*unused*/) const {}
  SPOROS_INLINE void emit(auto const&... /*unused*/) const {}
  SPOROS_INLINE void expect(Index /*term*/) const {}
};

/// Reads a View's elements together with their rates.
template <class View, class S>
struct Moving {
  View rates;

  template <class Entry, class Rates>
  SPOROS_INLINE static auto moving(Entry const& entry, Rates const& its_rates) {
    using Real = typename S::Inner;
    Real flat[leaves_in<Entry>];
    flatten(its_rates, flat);
    return map_numbered(entry, 0, [&](auto const& leaf, int number) {
      return in_place_of(leaf, S(static_cast<Real>(leaf), 0, flat[number], flat[number] != 0));
    });
  }

  template <class From>
  using Result = decltype(moving(std::declval<EntryOf<From>>(), std::declval<EntryOf<View>>()));

  template <class From, class... I>
  [[nodiscard]] SPOROS_INLINE auto read(From const& view, I... i) const {
    return moving(view(i...), rates(i...));
  }
};

template <class View>
struct Direction {
  View rates;
};

template <class T>
inline constexpr bool is_direction = false;

template <class View>
inline constexpr bool is_direction<Direction<View>> = true;

/// Reads entries: the elements of a rank-1 View, or with a `Width` the rows of a rank-2 one.
template <class View, int Width, class Reader>
struct EntryReader {
  View view;
  Reader reader;

  SPOROS_INLINE auto operator()(Index row) const {
    if constexpr (Width == 0) {
      return reader.read(view, row);
    } else {
      return read_row(row, std::make_index_sequence<Width>{});
    }
  }

  /// Zeros for the row -1, which stands for a skipped index.
  [[nodiscard]] SPOROS_INLINE auto or_zero(Index row) const {
    using Entry = decltype((*this)(row));
    if constexpr (std::is_trivially_default_constructible_v<Entry>) {
      return row < 0 ? Entry{} : (*this)(row);
    } else {
      alignas(Entry) unsigned char const zeros[sizeof(Entry)] = {};
      return row < 0 ? Entry(*reinterpret_cast<Entry const*>(zeros)) : (*this)(row);
    }
  }

private:
  template <std::size_t... J>
  [[nodiscard]] SPOROS_INLINE auto read_row(Index row, std::index_sequence<J...> /*all*/) const {
    return Vector<decltype(reader.read(view, row, 0)), Width>{{reader.read(view, row, J)...}};
  }
};

/// Describes a View of anything. Structs count as bytes.
template <class Exec, class View>
Array describe_any(View const& view) {
  if constexpr (std::same_as<View, None> || InputArray<View>) {
    return describe<Exec>(view);
  } else {
    static_assert(axes_of<View> <= max_rank, "sporos: arrays have at most 6 axes");
    constexpr Index bytes = sizeof(EntryOf<View>);
    Array array{
        const_cast<EntryOf<View>*>(view.data()), Type::uint8, {axes_of<View> + 1, {}}, {}, {}};
    for (int axis = 0; axis < axes_of<View>; ++axis) {
      array.shape.extent[axis] = static_cast<Index>(view.extent(axis));
      array.stride[axis] = static_cast<Index>(view.stride(axis)) * bytes;
    }
    array.shape.extent[axes_of<View>] = bytes;
    array.stride[axes_of<View>] = 1;
    array.name = {&view, [](void const* from) { return static_cast<View const*>(from)->label(); }};
    array.on_host = Reach<Exec, typename View::memory_space>::from_host;
    return array;
  }
}

/// Adds rows of leaves to the structs of a View, or without `leaves` clears them.
template <class View, class Real>
struct AddToStructs {
  View structs;
  Real const* leaves;

  KOKKOS_FUNCTION void operator()(Index position) const {
    constexpr int count = leaves_in<EntryOf<View>>;
    auto& element = element_at(structs, position);
    if (leaves != nullptr) {
      add_to_leaves(element, leaves + (position * count));
    } else {
      Real const zeros[count] = {};
      replace(element, gradient_like(element, zeros));
    }
  }
};

template <class Exec, class View, class Real>
void add_to_structs(SumDriver const& sum, Exec const& /*exec*/, View const& structs,
                    Real const* leaves) {
  for_each_on<Exec>(sum.context(), "structs", structs.size(),
                    AddToStructs<View, Real>{structs, leaves});
}

template <class Real, class Exec, class View>
void clear_structs_later(SumDriver& sum, Exec const& exec, View const& structs) {
  sum.clear_later([&] { add_to_structs(sum, exec, structs, static_cast<Real const*>(nullptr)); });
}

template <class Gradient>
constexpr auto find_target() {
  if constexpr (Kokkos::is_view_v<Gradient>) {
    return std::type_identity<RealOf<EntryOf<Gradient>>>{};
  } else {
    return std::type_identity<float>{};
  }
}

/// The widest number in a View that terms add to, which may be `None`.
template <class Gradient>
using TargetOf = typename decltype(find_target<Gradient>())::type;

/// An array, and perhaps its gradient and a direction. `Width` is as for `EntryReader`. An output
/// is its own gradient, and is not `Read`.
template <class View, int Width, class Gradient, class Rates, bool Read = true>
struct Source : Argument {
  static constexpr int width = Width;
  static constexpr bool is_read = Read;
  static constexpr bool varies = !std::same_as<Gradient, None>;
  static constexpr bool has_direction = !std::same_as<Rates, None>;
  static constexpr int entry_leaves = leaves_in<EntryOf<View>> * (Width > 0 ? Width : 1);
  using Real = std::conditional_t<varies || has_direction, RealOf<EntryOf<View>>, float>;
  using Target = TargetOf<Gradient>;
  using Entry =
      std::conditional_t<Width == 0, EntryOf<View>, Vector<EntryOf<View>, (Width > 0 ? Width : 1)>>;

  /// Whether the gradient's leaves are summed apart, and added to its structs afterwards.
  static constexpr bool holds_structs = varies && !InputArray<Gradient>;

  View values;
  Gradient gradient;
  Rates rates;
  Array target{}; ///< where the terms of the gradient go

  template <class Exec>
  void announce_arrays(SumDriver& sum, bool own_place = false) {
    require_like<Gradient>();
    require_like<Rates>();
    target = describe_any<Exec>(gradient);
    sum.require_width(describe_any<Exec>(values), Width);
    if constexpr (Read)
      sum.announce(describe_any<Exec>(values), target, describe_any<Exec>(rates), own_place);
    sum.adds_to(target);
  }

  template <class Mode, class Exec>
  void prepare_target(SumDriver& sum, Exec const& exec, Index rows, int leaves) {
    if constexpr (holds_structs) {
      clear_structs_later<typename Mode::Real>(sum, exec, gradient);
      target = sum.leaves(rows, leaves);
    }
  }

  template <class Mode>
  [[nodiscard]] auto reader() const {
    if constexpr (has_direction) {
      return Moving<Rates, typename Mode::T>{rates};
    } else {
      return NoDirection{};
    }
  }

  template <class Mode>
  [[nodiscard]] auto entries() const {
    static_assert(axes_of<View> == (Width == 0 ? 1 : 2),
                  "sporos: entries are the elements of a rank-1 View or, with a width as in "
                  "each<3> and gathered<4, 3>, the rows of a rank-2 View");
    return EntryReader<View, Width, decltype(reader<Mode>())>{values, reader<Mode>()};
  }

  template <class Mode, class Exec>
  Tuple<> finish(Mode /*mode*/, SumDriver& sum, Exec const& exec, auto const&... /*totals*/) const {
    if constexpr (holds_structs) {
      if (target.shape.size() > 0)
        add_to_structs(sum, exec, gradient, target.as<typename Mode::Real const>());
    }
    return {};
  }

private:
  template <class Other>
  static constexpr void require_like() {
    if constexpr (!std::same_as<Other, None>) {
      require_differentiable<EntryOf<View>>();
      static_assert(axes_of<Other> == axes_of<View> && SameLeaves<EntryOf<Other>, EntryOf<View>>,
                    "sporos: a gradient or a direction must have the rank and the kind of element "
                    "of its array");
    }
  }
};

/// Whether an argument after the array is its gradient, which indices never are.
template <class T>
constexpr bool is_gradient() {
  if constexpr (InputArray<T>) {
    return !std::integral<Leaf<EntryOf<T>>>;
  } else {
    return std::same_as<T, None> || Kokkos::is_view_v<T>;
  }
}

/// Sorts the arguments `[gradient,] middle... [, direction]`, and returns `make(source,
/// middle...)`.
template <int Width, class Make, class View, class... Rest>
auto with_source(Make const& make, View const& values, Rest const&... rest) {
  static_assert(Kokkos::is_view_v<View>,
                "sporos: each, gathered, scattered, ragged, displacements and shared take a View");
  auto const all = tuple_of(rest..., None{});
  constexpr std::size_t count = sizeof...(Rest);
  using First = std::remove_cvref_t<decltype(slot<0>(all))>;
  constexpr std::size_t begin = count > 0 && is_gradient<First>() ? 1 : 0;
  constexpr std::size_t end = count - (0 + ... + (is_direction<Rest> ? 1 : 0));
  auto const& gradient = slot<(begin == 1 ? 0 : count)>(all);
  using Gradient = std::remove_cvref_t<decltype(gradient)>;
  if constexpr (Kokkos::is_view_v<Gradient>) {
    static_assert(!std::is_const_v<typename Gradient::value_type>,
                  "sporos: a gradient cannot be a const View");
  }
  auto const rates = [&] {
    if constexpr (end < count) {
      return slot<end>(all).rates;
    } else {
      return None{};
    }
  }();
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return make(
        Source<View, Width, Gradient, std::remove_const_t<decltype(rates)>>{
            {}, values, gradient, rates},
        slot<begin + I>(all)...);
  }(std::make_index_sequence<end - begin>{});
}

} // namespace sporos::detail::ad

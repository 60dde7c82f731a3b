// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/run.hpp>
#include <sporos/sparse/detail/assembly.hpp>

#include <algorithm>
#include <concepts>

// The rows or the columns of a term's matrix, from the arguments that stand for them.

namespace sporos::detail::sparse {

template <class X>
inline constexpr int corners_of = 0;

template <int N, class View, int Width, class Indices>
inline constexpr int corners_of<ad::Gathered<N, ad::Plain<View, Width>, Indices>> = N;

template <class View, int Width>
inline constexpr int corners_of<ad::Each<ad::Plain<View, Width>>> = 1;

/// A row or a column of a term's matrix.
struct Line {
  int corner; ///< among those of all fields
  int leaf;
};

template <class Parts>
struct SideOf;

template <class Numbers, class... Parts>
struct SideOf<Slots<Numbers, Parts...>> {
  static_assert(
      ((corners_of<Parts> > 0) && ...),
      "sporos: the unknowns of a matrix come first, by sporos::gathered, each, or fields of "
      "those, without gradients or directions");
  static_assert(std::same_as<typename ad::PeersOf<Parts...>::type, ad::Alone>,
                "sporos: a matrix takes no plan across ranks; the products with it do");
  using Real = ad::RealOf<ad::EntryOf<decltype(Parts::values)>...>;
  static constexpr int fields = sizeof...(Parts);
  static constexpr int corners = (0 + ... + corners_of<Parts>);
  static constexpr int leaves = (0 + ... + (corners_of<Parts> * Parts::entry_leaves));

  /// The leaves of a node, if there is one field.
  static constexpr int block = fields == 1 ? leaves / corners : 1;

  SPOROS_INLINE static constexpr Line line(int number) {
    Line found{};
    int before = 0;
    auto const take = [&](int count, int size) {
      if (number >= 0) found = {before + (number / size), number % size};
      number -= count * size;
      before += count;
    };
    (take(corners_of<Parts>, Parts::entry_leaves), ...);
    return found;
  }
};

/// The constants that have the rows of `outputs`, which may be such constants themselves.
template <class Outputs>
auto constants_for(Outputs const& outputs) {
  auto const rows = []<class Part>(Part const& part) {
    if constexpr (ad::is_scattered<Part>) {
      return part.rows;
    } else {
      return part;
    }
  };
  return unpack(ad::parts_of(outputs),
                [&](auto const&... part) { return tuple_of(rows(part)...); });
}

template <class Exec, int N, class From, class Indices>
Field field_of(ad::SumDriver& sum, ad::Gathered<N, From, Indices> const& part) {
  Array const nodes = ad::describe_any<Exec>(part.values);
  Selectors const cells = ad::IndexKind<Indices>::template describe<Exec>(part.indices);
  sum.require_width(nodes, From::width);
  return {nodes.shape.extent[0],        N,         From::entry_leaves, false,
          sum.corners(nodes, cells, N), cells.plan};
}

template <class Exec, class From>
Field field_of(ad::SumDriver& sum, ad::Each<From> const& part) {
  sum.require_width(ad::describe_any<Exec>(part.values), From::width);
  return {static_cast<Index>(part.values.extent(0)), 1, From::entry_leaves, true};
}

template <class Exec, class Parts>
Side side_of([[maybe_unused]] ad::SumDriver& sum, Parts const& parts) {
  return unpack(parts, [&](auto const&... part) { return Side{field_of<Exec>(sum, part)...}; });
}

/// The terms that all `parts` have rows for.
template <class Exec, class Parts>
Index terms_in(Parts const& parts) {
  auto const terms = []<class Part>(Part const& part) {
    if constexpr (requires { typename Part::Where; }) {
      return terms_of(Part::Where::template describe<Exec>(part.indices));
    } else {
      return static_cast<Index>(part.values.extent(0));
    }
  };
  return unpack(parts, [&](auto const&... part) { return std::min({terms(part)...}); });
}

} // namespace sporos::detail::sparse

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array_options.hpp>
#include <sporos/expr/reduction.hpp>

#include <algorithm>
#include <concepts>
#include <type_traits>

// Turns the options of `reduce` into nodes, on the host and in kernels.

namespace sporos::detail::expr {

/// A sum over a count, in `T`. That of no integers is 0.
template <class T>
struct Mean {
  SPOROS_INLINE static char const* name() { return "reduce"; }

  template <class Sum>
  SPOROS_INLINE T operator()(Sum const& sum, Index count) const {
    T const total = convert<T>(sum);
    if constexpr (std::integral<sporos::Leaf<T>>) {
      return convert<T>(value_of<rule::Divide>(total, count));
    } else if constexpr (Complex<sporos::Leaf<T>>) {
      return total / static_cast<typename sporos::Leaf<T>::value_type>(count);
    } else {
      return convert<T>(total / static_cast<sporos::Leaf<T>>(count));
    }
  }
};

/// What the options of `reduce` ask of `Source`, for an output of rank `Rank`.
template <int Rank, class Source, class... Options>
struct Reducing {
  static constexpr Operation asked = picked<Operation::sum, Options...>;
  static constexpr Operation operation = asked == Operation::mean ? Operation::sum : asked;
  static constexpr bool is_ragged = has_option<Partition, Options...>;
  static constexpr bool keeps_axes = has_option<KeepDims, Options...>;
  static constexpr int named = (0 + ... + axis_count<Options>);
  static constexpr bool takes_all = Rank == 0 && !is_ragged && named == 0 && rank_of<Source> > 1;
  static constexpr int count = takes_all ? rank_of<Source> : std::max(named, 1); ///< of the axes
  static constexpr bool has_rank =
      rank_of<Source> >= count && Rank == rank_of<Source> - (is_ragged || keeps_axes ? 0 : count);
  static constexpr bool is_ordered =
      std::is_arithmetic_v<Element<Source>> || (asked != Operation::min && asked != Operation::max);
  static constexpr bool is_valid = has_rank && (!is_ragged || count == 1) && is_ordered &&
                                   asked != Operation::last &&
                                   (asked != Operation::prod || LeafNumber<Element<Source>>);

  static_assert(has_rank,
                "sporos::reduce drops the axis, and keeps it only with segments or keepdims");
  static_assert(!has_option<AxisOption, Options...> || !has_option<SeveralAxes, Options...>,
                "sporos: two options of the same kind were given");
  static_assert(!is_ragged || (count == 1 && !keeps_axes),
                "sporos::segments cut one axis, which stays without keepdims");
  static_assert(is_ordered, "sporos::op::min and sporos::op::max need real numbers or integers");
  static_assert(asked != Operation::last, "sporos::op::last makes no sense for sporos::reduce");
  static_assert(asked != Operation::prod || LeafNumber<Element<Source>>,
                "sporos::op::prod makes no sense for a reduction of small arrays");

  /// What to combine for an output of `To`, or a reference to `source` if it needs no other type.
  template <class To>
  SPOROS_INLINE static decltype(auto) terms_for(Source const& source) {
    if constexpr (operation == Operation::min || operation == Operation::max) {
      return widened<To, false>(source);
    } else if constexpr (operation == Operation::prod && std::integral<Element<Source>> &&
                         !std::integral<sporos::Leaf<To>>) {
      return sporos::cast<double>(widened<To, true>(source));
    } else {
      return widened_term<To, Combined<operation, Element<Source>>>(source);
    }
  }

  /// The axes that are reduced, or the one that is cut into segments.
  template <class Terms>
  SPOROS_INLINE static AxisBits axes_of([[maybe_unused]] char const* function,
                                        [[maybe_unused]] Terms const& source,
                                        [[maybe_unused]] Options const&... options) {
    if constexpr (takes_all) {
      return (1U << count) - 1;
    } else {
      auto const one = option_or<AxisOption>(AxisOption{is_ragged ? 0 : -1}, options...);
      return axes_in(function, source, option_or<SeveralAxes>(one, options...));
    }
  }

  /// The reduction, which for a mean is its sum.
  template <Operation Op = operation, class Terms>
  SPOROS_INLINE static auto combined([[maybe_unused]] char const* function, Terms const& source,
                                     AxisBits axes, [[maybe_unused]] Options const&... options) {
    if constexpr (is_ragged) {
      return in_segments<Op>(function, source, last_of(axes),
                             option_or<Partition>(None{}, options...).offsets);
    } else {
      return along_axes<Op, count>(source, axes);
    }
  }

  /// The result for entries of type `To`. A mean of integers truncates only if those are integers.
  template <class To, class Node, class Terms>
  SPOROS_INLINE static auto finished(Node const& node, [[maybe_unused]] Terms const& source,
                                     [[maybe_unused]] AxisBits axes) {
    using Sum = typename Node::value_type;
    using Quotient [[maybe_unused]] =
        std::conditional_t<std::integral<Sum> && !std::integral<sporos::Leaf<To>>, double, Sum>;
    if constexpr (asked != Operation::mean) {
      return shaped(node, axes);
    } else if constexpr (is_ragged) {
      auto const within = [&](auto const& edge) {
        return sporos::clamp(sporos::cast<Index>(edge), Index{0}, node.run.length);
      };
      return elementwise(Mean<Quotient>{}, node, within(node.run.last) - within(node.run.first));
    } else {
      Index terms = 1;
      SPOROS_UNROLL
      for (int r = 0; r < rank_of<Terms>; ++r)
        terms *= ((axes >> r) & 1U) != 0 ? source.extent(r) : 1;
      return elementwise(Mean<Quotient>{}, shaped(node, axes), node_of(terms));
    }
  }

  template <class Node>
  SPOROS_INLINE static auto shaped(Node const& node, [[maybe_unused]] AxisBits axes) {
    if constexpr (keeps_axes) {
      return with_unit_axes<count>(node, axes);
    } else {
      return node;
    }
  }
};

} // namespace sporos::detail::expr

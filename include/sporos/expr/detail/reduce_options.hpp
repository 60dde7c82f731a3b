// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array_options.hpp>
#include <sporos/expr/reduction.hpp>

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
  static constexpr bool has_axis = has_option<AxisOption, Options...>;
  static constexpr bool takes_all = Rank == 0 && !is_ragged && !has_axis && rank_of<Source> > 1;
  static constexpr bool has_rank = rank_of<Source> > 0 &&
                                   (takes_all || Rank == rank_of<Source> - (is_ragged ? 0 : 1));
  static constexpr bool is_ordered =
      std::is_arithmetic_v<Element<Source>> || (asked != Operation::min && asked != Operation::max);
  static constexpr bool is_valid = has_rank && is_ordered && asked != Operation::last &&
                                   (asked != Operation::prod || LeafNumber<Element<Source>>);

  static_assert(has_rank, "sporos::reduce drops the axis, and keeps it only with segments");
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

  /// The reduction, which for a mean is its sum.
  template <class Terms>
  SPOROS_INLINE static auto combined(Terms const& source,
                                     [[maybe_unused]] Options const&... options) {
    if constexpr (takes_all) {
      return over_all_axes<operation>(source);
    } else {
      auto const given = option_or<AxisOption>(AxisOption{is_ragged ? 0 : -1}, options...);
      int const axis = axis_number("reduce", source, given.value);
      if constexpr (is_ragged) {
        return in_segments<operation>("reduce", source, axis,
                                      option_or<Partition>(None{}, options...).offsets);
      } else {
        return along_axis<operation>(source, axis);
      }
    }
  }

  /// The result for entries of type `To`. A mean of integers truncates only if those are integers.
  template <class To, class Node, class Terms>
  SPOROS_INLINE static auto finished(Node const& node, [[maybe_unused]] Terms const& source) {
    using Sum = typename Node::value_type;
    using Quotient [[maybe_unused]] =
        std::conditional_t<std::integral<Sum> && !std::integral<sporos::Leaf<To>>, double, Sum>;
    if constexpr (asked != Operation::mean) {
      return node;
    } else if constexpr (is_ragged) {
      auto const within = [&](auto const& edge) {
        return sporos::clamp(sporos::cast<Index>(edge), Index{0}, node.run.length);
      };
      return elementwise(Mean<Quotient>{}, node, within(node.run.last) - within(node.run.first));
    } else {
      return elementwise(Mean<Quotient>{}, node,
                         node_of(takes_all ? source.size() : node.run.length));
    }
  }
};

} // namespace sporos::detail::expr

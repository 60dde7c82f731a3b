// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/detail/assignment.hpp>

#include <concepts>
#include <type_traits>

namespace sporos {

/// A stack as an expression with one axis over all its elements: slot after slot, each member in
/// row-major order. Members {1, 2} and {3} give {1, 2, 3}. It serves calls on an execution space.
template <detail::stack::AnyStack Stack>
auto lazy(Stack const& values) {
  using namespace detail::expr;
  using T = std::remove_const_t<typename Stack::value_type>;
  static_assert(Value<T>, "sporos::lazy needs a stack of numbers or small arrays");
  return Packed<Computed<T>, typename Stack::member_type>{
      {}, values.table().elements(), StackOwner(values.table().shared_from_this())};
}

/// The same, for a stack whose gradient `backward` adds to the stack `gradient`, or to `none`.
template <detail::stack::AnyStack Stack, class Gradient>
  requires detail::stack::AnyStack<Gradient> || std::same_as<Gradient, None>
auto lazy(Stack const& values, [[maybe_unused]] Gradient const& gradient) {
  using namespace detail::expr;
  auto plain = sporos::lazy(values);
  if constexpr (std::same_as<Gradient, None>) {
    return plain;
  } else {
    using T = typename decltype(plain)::value_type;
    using Space = typename Stack::memory_space;
    static_assert(CanHaveGradient<T, std::remove_const_t<typename Gradient::value_type>>,
                  "sporos::lazy takes gradients of float, double and half precision, and of small "
                  "arrays of float or double");
    static_assert(!std::is_const_v<typename Gradient::value_type> &&
                      std::same_as<typename Gradient::memory_space, Space>,
                  "sporos::lazy needs a gradient that can be written, in the memory of its stack");
    return Packed<T, typename Stack::member_type, true>{
        {}, plain.elements, plain.values, StackOwner(gradient.table().shared_from_this())};
  }
}

/// Evaluates an expression into every element of a stack, which it may also read: with stacks `x`
/// and `dx`, `assign(exec, x, lazy(x) - 0.1 * lazy(dx))` is a step of gradient descent. Throws
/// `ShapeError` unless their members have the same extents. Option: a `Workspace`.
template <ExecutionSpace Exec, detail::stack::AnyStack Stack, class Source, class... Options>
void assign(Exec const& exec, Stack const& out, Source const& source, Options const&... options) {
  using namespace detail;
  using namespace detail::expr;
  static_assert(!std::is_const_v<typename Stack::value_type>, "sporos: an output is const");
  Takes<Arena>::check<Options...>();
  if constexpr (stack::AnyStack<Source>) {
    sporos::assign(exec, out, sporos::lazy(source), options...);
  } else if constexpr (auto const target = sporos::lazy(out);
                       require_assignable<std::remove_const_t<decltype(target)>,
                                          NodeOf<Source>>()) {
    using T = Element<std::remove_const_t<decltype(target)>>;
    auto const& given = node_of(source);
    require_shape_of<true>("assign", given, target);
    inspected<Exec>(target, given);
    Context context("assign", exec, options...);
    auto const& wide = widened<T, false>(given);
    auto const& node = screened(exec, context, wide);
    Strided<T, 1> values{context.take<T>(node.size())};
    values.set(0, node.size(), 1);
    Once<Exec> binder{exec, context};
    write(exec, context, "write", values,
          node.bind(plain_axes<1>().part<rank_of<NodeOf<Source>>>(), binder));
    values.extent[0] = target.elements;
    stack::unpack_members(context, out.table(), values.erased());
  }
}

} // namespace sporos

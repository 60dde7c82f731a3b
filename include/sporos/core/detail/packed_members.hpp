// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>

// What expressions need of a stack, which defines these. A *packed* array has one axis over the
// elements of all members: slot after slot, each in row-major order.

namespace sporos::detail::stack {

class MemberTable;

template <class T>
concept AnyStack = requires { typename T::IsStack; };

Name name_of(MemberTable const& table);

/// These convert. They throw `ShapeError` unless `packed` has as many elements as the stack.
void pack_members(Context& context, Array const& packed, MemberTable const& from);
void unpack_members(Context& context, MemberTable const& to, Array const& packed);

/// It leaves `packed` cleared.
void add_to_members(Context& context, MemberTable const& to, Array const& packed);

void clear_members(Context const& context, MemberTable const& table);

/// Throws `ShapeError` unless the stacks have the same slots, with members of the same extents.
void require_alike(char const* function, MemberTable const& a, MemberTable const& b);

/// Throws unless `gradient` can be written, is like `values`, and is apart from it.
void require_gradient_of(char const* function, MemberTable const& gradient,
                         MemberTable const& values);

/// Throws `AliasError` if `array` shares elements with a member. One of the two is an output.
void require_apart_from_members(char const* function, Array const& array, MemberTable const& table,
                                bool stack_is_output);

} // namespace sporos::detail::stack

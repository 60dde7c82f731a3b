// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/indexing/detail/description.hpp>

namespace sporos {

/// Anything that says which entries of an array are meant.
template <class T>
concept Selection = detail::AnySelector<T> && !detail::Integer<T>;

} // namespace sporos

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/ad_scalar.hpp>

#include <Kokkos_Macros.hpp>

#include <cstdint>

// Chooses how a function gets its gradient, for `autodiff` and the sums alike.

namespace sporos::detail::ad {

enum class Method : std::uint8_t {
  forward,
  local,    ///< a `LocalTape`, and forward mode for a term that is too long
  pooled,   ///< a `LongTape` in a GPU's memory, with room for the longest term
  limited,  ///< the same with a size fixed beforehand, and forward mode for a term that is too long
  growing,  ///< a `LongTape` on a CPU
  by_entry, ///< no tape, but only for terms that have the form; counts the others
  measure   ///< only counts nodes
};

/// What `sporos::tape` has asked for: a number of nodes, or nothing.
inline constexpr int any_tape = -1;

/// The nodes of a tape besides its inputs, unless `sporos::tape` says otherwise. Each hundred add
/// a second or two to nvcc's time.
inline constexpr int default_tape_nodes = 128;

/// The most leaves that one run in forward mode takes. A `double` then fills 26 registers.
inline constexpr int widest_forward = 12;

/// Beyond this a function is too long for a tape in registers, whatever it computes.
inline constexpr int most_local_leaves = 64;

KOKKOS_INLINE_FUNCTION constexpr int nodes_for(int asked) {
  return asked == any_tape ? default_tape_nodes : asked;
}

struct MethodFacts {
  bool on_gpu = false;
  int leaves = 0;           ///< of the inputs whose size the compiler knows
  bool has_outside = false; ///< some input is a list or a View
  bool is_nested = false;   ///< the numbers are themselves AD scalars
  int asked = any_tape;
  bool can_allocate = false; ///< the call is made on the host, for all terms of a sum
  bool has_space = false;    ///< the user gave `tape_space`
};

KOKKOS_INLINE_FUNCTION constexpr Method choose_method(MethodFacts const& facts) {
  if (facts.asked == 0 || (facts.leaves == 0 && !facts.has_outside)) return Method::forward;
  bool const is_free = facts.asked == any_tape && !facts.has_space;
  if (!facts.on_gpu) {
    // On a CPU no compiler makes a tape vanish, and one forward run in plain numbers beats it.
    bool const is_small = !facts.is_nested && !facts.has_outside && facts.leaves <= widest_forward;
    return is_free && is_small ? Method::forward : Method::growing;
  }
  if (is_free && facts.can_allocate && (facts.has_outside || facts.leaves > most_local_leaves))
    return Method::pooled;
  return facts.has_space || facts.has_outside ? Method::limited : Method::local;
}

template <class T, class Call, bool OnGpu, int Asked, bool CanAllocate = false,
          bool HasSpace = false>
inline constexpr Method method_for = choose_method(
    {OnGpu, Call::leaves, Call::has_outside, AdScalar<T>, Asked, CanAllocate, HasSpace});

KOKKOS_INLINE_FUNCTION constexpr bool needs_tape_memory(Method method) {
  return method == Method::pooled || method == Method::limited || method == Method::growing;
}

} // namespace sporos::detail::ad

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/ad_scalar.hpp>

#include <Kokkos_Macros.hpp>

#include <cstdint>

// Chooses how a function gets its gradient, for `autodiff` and the sums alike.

namespace sporos::detail::ad {

enum class Method : std::uint8_t {
  direct, ///< no gradient: the results themselves are wanted, with any forward directions
  forward,
  local,   ///< a `LocalTape`, and forward mode for a term that is too long
  pooled,  ///< a `LongTape` in a GPU's memory, with room for the longest term
  limited, ///< the same with a size fixed beforehand, and forward mode for a term that is too long
  growing, ///< a `LongTape` on a CPU
  by_iteration, ///< two runs, for lists and weights that go to the bodies of sums
  measure,      ///< only counts nodes
  census        ///< only counts what subscripts read from lists and weights
};

/// What `sporos::tape` has asked for: a number of nodes, or nothing.
inline constexpr int any_tape = -1;

/// The nodes of a tape besides its inputs, unless `sporos::tape` says otherwise. Each hundred add
/// a second or two to nvcc's time.
inline constexpr int default_tape_nodes = 128;

/// The most leaves that one run in forward mode takes. A `double` then fills 26 registers.
inline constexpr int widest_forward = 12;

/// The directions of one run. Second derivatives of a hexahedron spill 12 KB with 8 of them, and
/// take nvcc three times as long as with one.
KOKKOS_INLINE_FUNCTION constexpr int forward_width(int leaves, bool has_outside, bool is_nested) {
  if (!has_outside && leaves <= widest_forward) return leaves > 0 ? leaves : 1;
  return is_nested ? 1 : 8;
}

/// Beyond this a function is too long for a tape in registers, whatever it computes.
inline constexpr int most_local_leaves = 64;

KOKKOS_INLINE_FUNCTION constexpr int nodes_for(int asked) {
  return asked == any_tape ? default_tape_nodes : asked;
}

/// The tape of a body. On a CPU it lies on the stack, where unused room costs nothing.
KOKKOS_INLINE_FUNCTION constexpr int nodes_for_body(int asked, int leaves) {
  int const usual = on_device ? default_tape_nodes + (4 * leaves) : 1024 + (8 * leaves);
  return asked == any_tape ? usual : asked;
}

struct MethodFacts {
  bool on_gpu = false;
  int leaves = 0;           ///< of the inputs whose size the compiler knows
  bool has_outside = false; ///< some input is a list or a View
  bool is_nested = false;   ///< the numbers are themselves AD scalars
  int asked = any_tape;
  bool can_allocate = false; ///< the call is made on the host, for all terms of a sum
  bool has_space = false;    ///< the user gave `tape_space`
  bool is_body = false;      ///< of `sum_over` or `preaccumulate`, which takes no memory
};

KOKKOS_INLINE_FUNCTION constexpr Method choose_method(MethodFacts const& facts) {
  if (facts.asked == 0 || (facts.leaves == 0 && !facts.has_outside)) return Method::forward;
  bool const is_free = facts.asked == any_tape && !facts.has_space;
  bool const is_small = is_free && !facts.has_outside && facts.leaves <= widest_forward;
  if (!facts.on_gpu) {
    // On a CPU no compiler makes a tape vanish, and one forward run in plain numbers beats it.
    if (facts.is_body) return is_small ? Method::forward : Method::limited;
    return is_small && !facts.is_nested ? Method::forward : Method::growing;
  }
  // One branch keeps a tape in memory. A sum compiles both ways, and then sees whether it has.
  if (is_small && !facts.can_allocate) return Method::forward;
  if (is_free && facts.can_allocate && (facts.has_outside || facts.leaves > most_local_leaves))
    return Method::pooled;
  return facts.has_space || facts.has_outside ? Method::limited : Method::local;
}

template <class T, class Call, bool OnGpu, int Asked, bool CanAllocate = false,
          bool HasSpace = false>
inline constexpr Method method_for =
    choose_method({OnGpu, Call::leaves, Call::has_outside, AdScalar<T>, Asked, CanAllocate,
                   HasSpace, Call::is_body});

/// How the iterations of a sum are differentiated by its arguments.
enum class BodyMode : std::uint8_t {
  as_caller, ///< along the directions of a caller in forward mode
  forward,   ///< along one direction for each leaf, for all numbers of the result at once
  swept      ///< by `choose_method`, for one number of the result at a time
};

/// `caller_directions` is 0 in reverse mode.
KOKKOS_INLINE_FUNCTION constexpr BodyMode choose_body_mode(int leaves, int caller_directions,
                                                           int asked) {
  bool const is_small = leaves <= widest_forward;
  if (caller_directions > 0 && (!is_small || leaves >= caller_directions))
    return BodyMode::as_caller;
  return is_small && asked <= 0 ? BodyMode::forward : BodyMode::swept;
}

/// What the code of a term's function does; see `Habit`.
struct Habits {
  bool has_bodies = false;
  bool reads_lists = false;
  bool reads_weights = false;
  bool is_wide = false;
};

/// The most numbers that a function or a body may read by its own subscripts, and still go by
/// iteration. Each 16 take two more runs of the function, so beyond a few of those a tape in memory
/// is faster.
inline constexpr int most_own_reads = 64;

/// Where the iterations of sums over lists and weights are differentiated.
enum class SumsGo : std::uint8_t {
  on_tape,      ///< as plain loops
  by_iteration, ///< by themselves, with `Method::by_iteration`
  in_slots,     ///< by themselves, with a tape for the rest of the function
  by_census     ///< as `unless_read` says, if a census finds few subscripts, or else on the tape
};

constexpr SumsGo unless_read(Habits const& habits) {
  return habits.is_wide ? SumsGo::in_slots : SumsGo::by_iteration;
}

/// The ranks of a reproducible sum must agree on this without knowing each other's terms.
constexpr SumsGo choose_for_outside(Habits const& habits, Index weights, bool is_reproducible) {
  if (!habits.has_bodies) return SumsGo::on_tape;
  bool const may_read_many = habits.reads_weights && weights > most_own_reads && !habits.is_wide;
  if (!habits.reads_lists && !may_read_many) return unless_read(habits);
  return is_reproducible ? SumsGo::on_tape : SumsGo::by_census;
}

KOKKOS_INLINE_FUNCTION constexpr bool needs_tape_memory(Method method) {
  return method == Method::pooled || method == Method::limited || method == Method::growing;
}

} // namespace sporos::detail::ad

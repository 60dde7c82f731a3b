// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/bound_function.hpp>
#include <sporos/ad/detail/sum/second_order.hpp>
#include <sporos/ad/detail/sweeps.hpp>

// The runs of a function whose results go to outputs as they are: values, tangents, and columns of
// a Jacobian. None needs a tape.

namespace sporos::detail::ad {

template <class Input>
SPOROS_INLINE Input all_moving(Input const& input) {
  return input;
}

template <Differentiable X>
  requires AdScalar<ScalarOf<X>>
SPOROS_INLINE Fixed<X> all_moving(Fixed<X> const& input) {
  return {map_leaves(input.value, [](auto const& leaf) {
    auto const& core = core_of(leaf);
    return in_guise_of(leaf, CoreOf<ScalarOf<X>>(core.value(), 0, core.tangent(0), true));
  })};
}

/// The same call, in which the leaves of the arrays that have a direction move even at a rate of 0.
template <class Call>
SPOROS_INLINE Call with_all_moving(Call const& call) {
  return detail::unpack(call.inputs, [&](auto const&... input) {
    return make_call(call.f, call.unpack, all_moving(input)...);
  });
}

template <class BoundFunction>
class DirectRun {
  using Mode = typename BoundFunction::Mode;
  using Real = typename Mode::Real;
  using T = typename Mode::T;
  using Call = CallOf<BoundFunction>;
  using Arrays = typename BoundFunction::Arrays;
  using Outputs = decltype(BoundFunction::shapes_of(Arrays{}));
  static constexpr int rows = Outputs::leaves;

public:
  SPOROS_INLINE static void run(BoundFunction const& job, Term<Mode> const& term,
                                TermMemory<Mode> const& memory, bool writes, Real* scratch) {
    T leaves[rows];
    if constexpr (Mode::goal == Goal::jacobian) {
      add_columns(job, term, memory, leaves);
    } else if constexpr (Mode::goal == Goal::tangent && BoundFunction::may_read_again) {
      // As in `sweep_as_if_all_move`.
      evaluate(with_all_moving(job.call(term, memory, false)), leaves);
      if (has_nan_rate(leaves)) {
        Term<Mode> const again = afresh(term);
        evaluate(job.call(again, memory, false), leaves);
      }
    } else {
      evaluate(job.call(term, memory, writes), leaves);
    }
    job.store_result(term, leaves, scratch, Arrays{});
  }

private:
  SPOROS_INLINE static void evaluate(Call const& call, T (&leaves)[rows]) {
    // Only weights that move, and constants for a function with one scalar type, become an `S`.
    using S = Forward<T, 1, Constants<Call>>;
    Outputs::for_each_leaf(call.template evaluate<S>(Constants<S>{}),
                           [&](auto const& leaf, int i) { leaves[i] = inner_value(leaf); });
  }

  SPOROS_INLINE static bool has_nan_rate(T const (&leaves)[rows]) {
    bool found = false;
    SPOROS_UNROLL_SMALL
    for (T const& leaf : leaves) found |= is_nan(leaf.tangent(0));
    return found;
  }

  template <class Y>
  SPOROS_INLINE static T inner_value(Y const& leaf) {
    if constexpr (depth<Y> > depth<T>) {
      return core_of(leaf).value();
    } else if constexpr (AdScalar<Y>) {
      return core_of(leaf);
    } else {
      return T(static_cast<Real>(leaf));
    }
  }

  /// The runs of a term take its columns in turn. So the compiler knows which direction a leaf has,
  /// and leaves the others out of all that is made of one corner alone.
  template <class S, bool AssumesMoving>
  struct ColumnSeed {
    int run;

    SPOROS_INLINE auto operator()(auto const& x, int leaf) const {
      bool const moves = Mode::directions == 1 || leaf % Mode::directions == run;
      return in_place_of(x, S(static_cast<Real>(x), leaf / Mode::directions,
                              moves || !AssumesMoving ? 1 : 0, moves || AssumesMoving));
    }
  };

  /// Returns whether a derivative is NaN.
  template <class S, class Seed>
  SPOROS_INLINE static bool find_columns(Call const& call, Seed const& seed, Real (&values)[rows],
                                         Real (&columns)[S::directions][rows]) {
    bool has_nan = false;
    Outputs::for_each_leaf(call.template evaluate<S>(seed), [&](auto const& leaf, int i) {
      values[i] = static_cast<Real>(primal(leaf));
      S const y(
          typename Outermost<S, std::remove_cvref_t<decltype(core_of(leaf))>>::type(core_of(leaf)));
      SPOROS_UNROLL_SMALL
      for (int k = 0; k < S::directions; ++k) has_nan |= is_nan(columns[k][i] = y.tangent(k));
    });
    return has_nan;
  }

  SPOROS_INLINE static void add_columns(BoundFunction const& job, Term<Mode> const& term,
                                        TermMemory<Mode> const& memory, Real (&values)[rows]) {
    constexpr int width = (Call::leaves + Mode::directions - 1) / Mode::directions;
    using S = Forward<Real, width, Call>;
    Real columns[width][rows];
    if constexpr (on_device && Mode::directions > 1) {
      // As in `sweep_as_if_all_move`.
      if (find_columns<S>(job.call(term, memory, false), ColumnSeed<S, true>{term.direction},
                          values, columns)) {
        Term<Mode> const again = afresh(term);
        find_columns<S>(job.call(again, memory, false), ColumnSeed<S, false>{again.direction},
                        values, columns);
      }
    } else {
      find_columns<S>(job.call(term, memory, false), ColumnSeed<S, false>{term.direction}, values,
                      columns);
    }
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < width; ++k) {
      int const column = (k * Mode::directions) + term.direction;
      if (column < Call::leaves) job.matrix().store(term, column, columns[k]);
    }
  }
};

} // namespace sporos::detail::ad

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/arguments.hpp>
#include <sporos/ad/detail/sum/run.hpp>
#include <sporos/ad/sum_options.hpp>

namespace sporos {

/// Sums `f(arguments...)` over `terms` terms, and adds the gradient to the arrays that ask for one.
/// Returns the sum, unless it goes `into` a View, and then the gradient of each `active` argument.
/// With `f(v)` = `v[0] * v[1]`, `x` = {1, 2, 3} and `cells` = {{0, 1}, {1, 2}},
/// `autodiff_sum(exec, 2, f, gathered<2>(x, dx, cells))` returns 8 and adds {2, 4, 2} to `dx`.
///
/// Arguments: `each`, `gathered`, `ragged`, `displacements`, `shared`, `active`, `term_index` and
/// constants. Options: `over`, `into`, `seed`, `terms`, `output`, `tape` or `tape_space`, `report`,
/// `bounds`, `strategy`, `overwrite`, `reproducible`, a `Workspace`.
template <ExecutionSpace Exec, class F, class... Arguments>
auto autodiff_sum(Exec const& exec, Index terms, F const& f, Arguments const&... arguments) {
  using namespace detail::ad;
  return over_terms<Goal::gradient, SumOptions>("autodiff_sum", exec, detail::Tuple<>{}, terms, f,
                                                arguments...);
}

/// As `autodiff_sum`, but in place of the gradient comes its derivative along the `direction`s of
/// the arrays: the Hessian times a vector. In that example, a direction {1, 10, 100} adds
/// {10, 101, 10} to `dx`.
template <ExecutionSpace Exec, class F, class... Arguments>
auto hvp_sum(Exec const& exec, Index terms, F const& f, Arguments const&... arguments) {
  using namespace detail::ad;
  return over_terms<Goal::hessian_product, SumOptions>("hvp_sum", exec, detail::Tuple<>{}, terms, f,
                                                       arguments...);
}

} // namespace sporos

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/arguments.hpp>
#include <sporos/ad/detail/sum/run.hpp>
#include <sporos/ad/sum_options.hpp>

namespace sporos {

/// Adds what `f(arguments...)` returns for each of `terms` terms to `outputs`: `scattered`, `each`,
/// or `fields` of those. With `f(v)` = {v[0] * v[1], v[1]}, `x` = {1, 2, 3} and
/// `cells` = {{0, 1}, {1, 2}}, `assemble(exec, scattered<2>(r, cells), 2, f, gathered<2>(x,
/// cells))` adds {2, 8, 3} to `r`.
///
/// Arguments: those of `autodiff_sum`, without gradients. Options: `fixed`, `over`, `seed`,
/// `output`, `report`, `bounds`, `strategy`, `overwrite`, `reproducible`, a `Workspace`.
template <ExecutionSpace Exec, class Outputs, class F, class... Arguments>
void assemble(Exec const& exec, Outputs const& outputs, Index terms, F const& f,
              Arguments const&... arguments) {
  using namespace detail::ad;
  over_terms<Goal::values, TermOptions<FixedRows, Seeding, Output>>(
      "assemble", exec, outputs_of(outputs), terms, f, arguments...);
}

/// As `assemble`, but adds the derivative of that along the `direction`s of the arrays: the
/// Jacobian times a vector. In that example, a direction {1, 10, 100} adds {12, 240, 100}.
template <ExecutionSpace Exec, class Outputs, class F, class... Arguments>
void assemble_tangent(Exec const& exec, Outputs const& outputs, Index terms, F const& f,
                      Arguments const&... arguments) {
  using namespace detail::ad;
  over_terms<Goal::tangent, TermOptions<Seeding, Output>>(
      "assemble_tangent", exec, outputs_of(outputs), terms, f, arguments...);
}

/// The adjoint of `assemble`: reads `outputs`, and adds the transposed Jacobian times them to the
/// arrays that ask for a gradient. In that example, outputs {1, 10, 100} add {2, 41, 120}. Returns
/// the gradient of each `active` argument. It also takes `tape` or `tape_space`.
template <ExecutionSpace Exec, class Outputs, class F, class... Arguments>
auto assemble_adjoint(Exec const& exec, Outputs const& outputs, Index terms, F const& f,
                      Arguments const&... arguments) {
  using namespace detail::ad;
  return over_terms<Goal::adjoint, TermOptions<Seeding, Output, TapeSize>>(
      "assemble_adjoint", exec, weights_of(outputs), terms, f, arguments...);
}

} // namespace sporos

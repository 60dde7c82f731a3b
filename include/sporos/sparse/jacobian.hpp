// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/assemble.hpp>
#include <sporos/sparse/detail/arguments.hpp>
#include <sporos/sparse/diagonal.hpp>

namespace sporos {

/// As `assemble`, and adds the derivative of that by `unknowns` to a `KokkosSparse::CrsMatrix` or a
/// `diagonal`. With `f(v)` = {v[0] * v[1], v[1]}, `x` = {1, 2, 3} and the cells {{0, 1}, {1, 2}},
/// it adds {{2, 1, 0}, {0, 4, 2}, {0, 0, 1}}. `unknowns` is a `gathered` or `each` argument without
/// a gradient, or `fields` of those. The other arguments are constants. Options: `fixed`, `over`,
/// `seed`, `report`, `bounds`, `strategy`, `overwrite`, `reproducible`, a `Workspace`.
template <ExecutionSpace Exec, class Matrix, class Outputs, class F, class Unknowns,
          class... Arguments>
void assemble_jacobian(Exec const& exec, Matrix const& matrix, Outputs const& outputs, Index terms,
                       F const& f, Unknowns const& unknowns, Arguments const&... arguments) {
  using namespace detail;
  sparse::add_derivatives<ad::Goal::jacobian, ad::TermOptions<ad::FixedRows, ad::Seeding>>(
      "assemble_jacobian", exec, matrix, ad::outputs_of(outputs), ad::weights_of(outputs), terms, f,
      ad::parts_of(unknowns), arguments...);
}

} // namespace sporos

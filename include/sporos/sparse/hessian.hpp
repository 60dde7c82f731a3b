// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/sum.hpp>
#include <sporos/sparse/detail/arguments.hpp>
#include <sporos/sparse/diagonal.hpp>

namespace sporos {

/// Sets the negative eigenvalues of each term's Hessian to zero before it is added.
inline constexpr detail::sparse::ProjectPositive project_positive;

/// Adds the Hessian of a sum by `unknowns`, a `gathered` or `each` argument without a gradient or
/// `fields` of those, to a `KokkosSparse::CrsMatrix` or a `diagonal`. With `f(v)` = `v[0] * v[1]`
/// and the cells
/// {{0, 1}, {1, 2}}, it adds {{0, 1, 0}, {1, 0, 1}, {0, 1, 0}}. Leaf `c` of a node with `B` leaves
/// has row `B * node + c`. The other arguments are constants, as in `autodiff_sum`.
/// Options: `project_positive`, `fixed`, `over`, `tape` or `tape_space`, `report`, `bounds`,
/// `strategy`, `overwrite`, `reproducible`, a `Workspace`.
template <ExecutionSpace Exec, class Matrix, class F, class Unknowns, class... Arguments>
void hessian_sum(Exec const& exec, Matrix const& matrix, Index terms, F const& f,
                 Unknowns const& unknowns, Arguments const&... arguments) {
  using namespace detail;
  using Allowed = ad::TermOptions<sparse::ProjectPositive, ad::FixedRows, ad::TapeSize>;
  auto const parts = ad::parts_of(unknowns);
  sparse::add_derivatives<ad::Goal::hessian, Allowed>("hessian_sum", exec, matrix, Tuple<>{}, parts,
                                                      terms, f, parts, arguments...);
}

} // namespace sporos

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/sparse/detail/hessian_lines.hpp>

namespace sporos {

/// Sets the negative eigenvalues of each term's Hessian to zero before it is added.
inline constexpr detail::sparse::ProjectPositive project_positive;

/// For `hessian_sum`: only the diagonal, with a number for each leaf of the unknowns.
template <OutputArray View>
detail::sparse::Diagonal<View> diagonal(View const& values) {
  static_assert(detail::ad::RealLeaf<Leaf<detail::Element<View>>> && detail::rank_of<View> > 0,
                "sporos::diagonal takes a View of real numbers");
  return {values};
}

/// Adds the Hessian of a sum by the array in `unknowns`, a `gathered` argument without a gradient,
/// to a `KokkosSparse::CrsMatrix` or a `diagonal`. With `f(v)` = `v[0] * v[1]` and the cells
/// {{0, 1}, {1, 2}}, it adds {{0, 1, 0}, {1, 0, 1}, {0, 1, 0}}. Leaf `c` of a node with `B` leaves
/// has row `B * node + c`. The other arguments are constants, as in `autodiff_sum`.
/// Options: `project_positive`, `over`, `tape` or `tape_space`, `report`, `bounds`, `strategy`,
/// `overwrite`, `reproducible`, a `Workspace`.
template <ExecutionSpace Exec, class Matrix, class F, class Unknowns, class... Arguments>
void hessian_sum(Exec const& exec, Matrix const& matrix, Index terms, F const& f,
                 Unknowns const& unknowns, Arguments const&... arguments) {
  using namespace detail;
  constexpr bool is_gathered = requires { Unknowns::corner_count; };
  static_assert(is_gathered, "sporos::hessian_sum takes its unknowns first, by sporos::gathered");
  if constexpr (is_gathered) {
    unpack(ad::pointers_to<true>(arguments...), [&](auto const*... options) {
      sparse::run_hessian(exec, matrix, terms, f, unknowns, ad::inputs_among(arguments...),
                          *options...);
    });
  }
}

} // namespace sporos

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/sparse/detail/columns.hpp>
#include <sporos/sparse/detail/sides.hpp>
#include <sporos/sparse/detail/target.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

// A matrix and its unknowns, as arguments of the driver of all calls over terms.

namespace sporos::detail::sparse {

struct ProjectPositive {
  using Kind = ProjectPositive;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::project_positive makes no sense for this call");
  }
};

/// `RowParts` and `ColumnParts` are tuples of constant arguments. `Mask` may be `None`.
template <class Matrix, class RowParts, class ColumnParts, class Mask, int Directions,
          bool Projects>
struct MatrixOutput : ad::Argument {
  using Rows = SideOf<RowParts>;
  using Columns = SideOf<ColumnParts>;
  static constexpr int directions = Directions;

  Matrix const& matrix;
  RowParts rows;
  ColumnParts columns;
  Mask mask;
  std::shared_ptr<Assembly> assembly{};

  template <class Exec>
  void announce(ad::SumDriver& sum) {
    Side row_side = side_of<Exec>(sum, rows);
    assembly = std::make_shared<Assembly>(sum, describe_target<Exec>(matrix), std::move(row_side),
                                          side_of<Exec>(sum, columns), describe<Exec>(mask));
  }

  template <class Mode>
  auto bind(ad::SumDriver& /*sum*/, auto const& /*exec*/) {
    [[maybe_unused]] MatrixWriter const& writer = assembly->open();
    if constexpr (Mode::goal == ad::Goal::hessian && (Mode::reproducible || Projects)) {
      return IntoBatch<Mode, Rows::leaves>{{}, assembly->start_batches(Projects)};
    } else if constexpr (is_diagonal<Matrix>) {
      return IntoDiagonal<Mode, Rows, Columns>{{}, writer};
    } else {
      return IntoMatrix<Mode, Rows, Columns, !std::same_as<Mask, None>>{{}, writer};
    }
  }

  Tuple<> finish(auto const&... /*unused*/) const {
    assembly->close();
    return {};
  }
};

/// The unknowns of a field, from column `First` on. For a Hessian each run moves one of them.
template <class Mode, class Constants, int First>
struct BoundUnknowns : ad::Argument {
  Constants constants;

  [[nodiscard]] SPOROS_INLINE auto input(ad::Term<Mode> const& term) const {
    auto const values = ad::map_numbered(
        constants.input(term).value, First, [&](auto const& leaf, [[maybe_unused]] int i) {
          if constexpr (Mode::goal == ad::Goal::hessian) {
            return in_place_of(leaf, typename Mode::T(static_cast<typename Mode::Real>(leaf), 0, 1,
                                                      i == term.direction));
          } else {
            return leaf;
          }
        });
    return ad::Varied<std::remove_const_t<decltype(values)>>{values};
  }
};

template <class Part, int First>
struct Unknowns : ad::Argument {
  using Entry = ad::EntryOf<decltype(Part::values)>;
  using Real = ad::RealOf<Entry>;
  static constexpr bool varies = true;

  Part part;

  template <class Exec>
  void announce(ad::SumDriver& sum) {
    ad::require_differentiable<Entry>();
    part.template announce<Exec>(sum);
  }

  template <class Mode>
  auto bind(ad::SumDriver& sum, auto const& exec) {
    auto const constants = part.template bind<Mode>(sum, exec);
    return BoundUnknowns<Mode, std::remove_const_t<decltype(constants)>, First>{{}, constants};
  }
};

template <std::size_t... I, class... Parts>
auto as_unknowns(Slots<std::index_sequence<I...>, Parts...> const& parts) {
  return tuple_of(Unknowns<Parts, ad::sum_before<I, (corners_of<Parts> * Parts::entry_leaves)...>>{
      {}, slot<I>(parts)}...);
}

/// The most entries of a Jacobian that a thread of a GPU finds in one run.
inline constexpr int most_entries_at_once = 32;

/// The runs of each term. On a GPU the leaves of a node go to neighbouring threads, which so add to
/// neighbouring entries.
template <ad::Goal What, class Exec, class Rows, class Columns>
constexpr int runs_for() {
  constexpr int columns = Columns::leaves;
  if (What == ad::Goal::hessian) return columns;
  if (!is_gpu<Exec>) return (columns + ad::widest_forward - 1) / ad::widest_forward;
  int width = std::clamp(most_entries_at_once / Rows::leaves, 1, ad::widest_forward);
  while (columns % (width * Columns::block) != 0) --width;
  return columns / width;
}

template <class Numbers, class... Inputs>
constexpr void require_constants(Slots<Numbers, Inputs...> const& /*inputs*/) {
  static_assert(
      !((Inputs::varies || Inputs::has_direction) || ...),
      "sporos: a matrix is by the first argument alone, and the others take no gradients, "
      "directions or active arguments");
  static_assert(std::same_as<typename ad::PeersOf<Inputs...>::type, ad::Alone>,
                "sporos: a matrix takes no plan across ranks; the products with it do");
}

/// Adds the derivatives by `columns` to `matrix`: those of the results for `outputs`, whose entries
/// `rows` would read, or those of the gradient.
template <ad::Goal What, class Allowed, class Exec, class Matrix, class Outputs, class Rows,
          class F, class Columns, class... Arguments>
void add_derivatives(char const* function, Exec const& exec, Matrix const& matrix,
                     Outputs const& outputs, Rows const& rows, Index terms, F const& f,
                     Columns const& columns, Arguments const&... arguments) {
  static_assert(ad::options_are_checked<Allowed, Arguments...>);
  auto const constants = ad::inputs_among(arguments...);
  require_constants(constants);
  unpack(ad::pointers_to<true>(arguments...), [&]<class... Options>(Options const*... options) {
    auto mask = ad::setting<ad::FixedRows>(*options...);
    MatrixOutput<Matrix, Rows, Columns, decltype(mask),
                 runs_for<What, Exec, SideOf<Rows>, SideOf<Columns>>(),
                 has_option<ProjectPositive, Options...>> const target{
        {}, matrix, rows, columns, mask};
    ad::enter_terms<What>(function, exec, terms, f, joined(tuple_of(target), outputs),
                          joined(as_unknowns(columns), constants), *options...);
  });
}

} // namespace sporos::detail::sparse

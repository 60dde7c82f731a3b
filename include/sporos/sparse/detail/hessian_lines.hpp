// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <algorithm>
#include <cstddef>
#include <sporos/ad/sum.hpp>
#include <sporos/sparse/detail/assembly.hpp>
#include <sporos/sparse/detail/find.hpp>
#include <sporos/sparse/detail/stored_hessians.hpp>
#include <utility>

namespace sporos::detail::sparse {

struct ProjectPositive {
  using Kind = ProjectPositive;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::project_positive makes no sense for this call");
  }
};

template <class View>
struct Diagonal {
  View values;
};

template <class Exec, class View>
MatrixArrays describe_target(Diagonal<View> const& diagonal) {
  return {describe<Exec>(diagonal.values), {}, {}};
}

template <class Exec, class Matrix>
MatrixArrays describe_target(Matrix const& matrix) {
  static_assert(
      requires { matrix.graph.row_map; },
      "sporos::hessian_sum adds to a KokkosSparse::CrsMatrix or to sporos::diagonal");
  static_assert(OutputArray<decltype(matrix.values)> && RealArray<decltype(matrix.values)>,
                "sporos::hessian_sum needs a matrix of real numbers that are not const");
  return {describe<Exec>(matrix.values), describe<Exec>(matrix.graph.row_map),
          describe<Exec>(matrix.graph.entries), static_cast<Index>(matrix.numRows()),
          static_cast<Index>(matrix.numCols())};
}

/// Keeps a term's Hessian among those of its batch.
template <class Real>
struct IntoBatch {
  Real* hessians;
  Index batch; ///< a power of two

  template <int Leaves, class Term>
  SPOROS_INLINE void put(Term const& term, auto const& /*row_of*/,
                         Real const (&line)[Leaves]) const {
    Real* const column = hessians + start_of_hessian(term.place() & (batch - 1), Leaves) +
                         (term.direction * interleaved_terms);
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Leaves; ++i) {
      if (i >= term.direction) column[triangle_size(i) * interleaved_terms] = line[i];
    }
  }
};

/// Adds a line as a column, so that neighbouring threads have neighbouring entries. `Find` is a
/// `Finder`, or `None` for the diagonal.
template <class Find, int Block>
struct IntoMatrix {
  Find find;
  RowWriter to;

  template <int Leaves, class Term, class Real>
  SPOROS_INLINE void put(Term const& term, auto const& row_of, Real const (&line)[Leaves]) const {
    Index const own = row_of(term.place(), term.direction / Block);
    int const leaf = term.direction % Block;
    if (own < 0) return;
    Index nodes[Leaves / Block];
    [[maybe_unused]] bool has_all = true;
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Leaves / Block; ++i) has_all &= (nodes[i] = row_of(term.place(), i)) >= 0;

    if constexpr (std::same_as<Find, None>) {
      SPOROS_UNROLL_SMALL
      for (int k = 0; k < Leaves; ++k) {
        if (nodes[k / Block] == own && k % Block == leaf)
          term.template add<shared_ways<>>(to, own, leaf, line[k]);
      }
    } else {
      Index const column = (own * Block) + leaf;
      Index positions[Leaves];
      if (!has_all || !find.template find_in_blocks<Block>(nodes, column, positions)) {
        int guess = -1;
        SPOROS_UNROLL_SMALL
        for (int k = 0; k < Leaves; ++k) {
          Index const node = nodes[k / Block];
          positions[k] = node < 0 ? -1 : find((node * Block) + (k % Block), column, guess);
        }
      }
      SPOROS_UNROLL_SMALL
      for (int k = 0; k < Leaves; ++k) {
        if (positions[k] >= 0) term.template add<shared_ways<>>(to, positions[k], 0, line[k]);
      }
    }
  }
};

template <class View>
None finder_for(Diagonal<View> const& /*diagonal*/) {
  return {};
}

template <class Matrix>
auto finder_for(Matrix const& matrix) {
  return Finder<decltype(matrix.graph.row_map.data()), decltype(matrix.graph.entries.data())>{
      matrix.graph.row_map.data(), matrix.graph.entries.data()};
}

/// Each run of a term moves one of its leaves, and so gives one line of its Hessian.
template <class Mode, class Read, int Leaves, class Into>
struct BoundUnknowns : ad::Argument {
  using Real = typename Mode::Real;
  static constexpr bool moves_one_leaf = true;

  Read corners;
  Into into;

  [[nodiscard]] SPOROS_INLINE auto input(ad::Term<Mode> const& term) const {
    auto const moving = ad::map_numbered(corners(term.place()), 0, [&](auto const& leaf, int i) {
      return typename Mode::T(static_cast<Real>(leaf), 0, 1, i == term.direction);
    });
    return ad::Varied<std::remove_const_t<decltype(moving)>>{moving};
  }

  SPOROS_INLINE void store(ad::Term<Mode> const& term, typename Mode::T const* by,
                           auto const&... /*unused*/) const {
    Real line[Leaves];
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < Leaves; ++i) line[i] = by[i].tangent(0);
    into.put(term, corners.row_of, line);
  }
};

/// Stands for the unknowns where the scalar type of a sum is worked out.
template <class RealType>
struct Unknowns : ad::Argument {
  using Real = RealType;
  static constexpr bool varies = true;
};

template <class Exec, class Matrix, class F, class Nodes, std::size_t... I, class... Inputs,
          class... Options>
void run_hessian(Exec const& exec, Matrix const& matrix, Index terms, F const& f, Nodes nodes,
                 [[maybe_unused]] Slots<std::index_sequence<I...>, Inputs...> inputs,
                 Options const&... options) {
  using namespace ad;
  Takes<ProjectPositive, Over, Reporting, TapeSize, Bounds, Strategy, Overwrite, Reproducible,
        Arena>::check<Options...>();
  static_assert(!((Nodes::varies || Nodes::has_direction) || ... ||
                  (Inputs::varies || Inputs::has_direction)),
                "sporos::hessian_sum differentiates by its first argument alone, and takes no "
                "gradients, directions or active arguments");
  using Entry = EntryOf<decltype(nodes.values)>;
  require_differentiable<Entry>();
  using Known = Compiled<2, Tuple<Unknowns<RealOf<Entry>>>, Options...>;
  using Mode = typename Known::Mode;
  constexpr int leaves = Nodes::corner_count * Nodes::entry_leaves;

  Contexts contexts("hessian_sum", exec, options...);
  SumDriver sum(contexts.main(), terms, Known::settings(leaves));
  auto const list = setting<Over>(options...);
  announce_terms<Exec>(sum, list);
  nodes.template announce<Exec>(sum);
  (slot<I>(inputs).template announce<Exec>(sum), ...);
  Assembly assembly(sum, describe_target<Exec>(matrix),
                    {nodes.table, Nodes::corner_count, Nodes::entry_leaves},
                    has_option<ProjectPositive, Options...>);
  sum.check();

  constexpr bool in_batches = Mode::reproducible || has_option<ProjectPositive, Options...>;
  [[maybe_unused]] RowWriter const to = assembly.open();
  auto const into = [&] {
    if constexpr (in_batches) {
      using Real = typename Mode::Real;
      return IntoBatch<Real>{static_cast<Real*>(assembly.start_batches()), assembly.batch()};
    } else {
      return IntoMatrix<decltype(finder_for(matrix)), Nodes::entry_leaves>{finder_for(matrix), to};
    }
  }();
  BoundUnknowns<Mode, decltype(nodes.template corners<Mode>()), leaves, decltype(into)> const
      unknowns{{}, nodes.template corners<Mode>(), into};
  auto const job =
      bind_function<Mode, leaves>(f, bind_terms(sum, list), None{}, None{}, None{}, unknowns,
                                  slot<I>(inputs).template bind<Mode>(sum, exec)...);
  Launcher<Exec, std::remove_const_t<decltype(job)>, Options...> launcher(sum, contexts.tapes(),
                                                                          job, options...);
  launcher.reserve();
  launcher.secure_tapes(in_batches ? assembly.batch() : terms);
  if constexpr (in_batches) {
    auto const run = [&](Pass pass) {
      for (Index first = 0; first < terms; first += assembly.batch()) {
        Index const count = std::min(assembly.batch(), terms - first);
        launcher.run(pass, first, count);
        assembly.add(pass, first, count);
      }
    };
    if (Mode::reproducible) run(Pass::scales);
    run(Pass::terms);
  } else {
    launcher.run(Pass::terms, 0, terms);
  }
  sum.start_writing();
  sum.destinations().close();
  launcher.report();
}

} // namespace sporos::detail::sparse

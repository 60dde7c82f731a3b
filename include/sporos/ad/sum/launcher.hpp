// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/sum/kernel.hpp>
#include <sporos/ad/sum/options.hpp>
#include <sporos/ad/sum/shared.hpp>

#include <memory>
#include <optional>

// Chooses how a job gets its derivatives, and launches it.

namespace sporos::detail::ad {

/// A warp or more, and few enough that several teams share a multiprocessor's registers.
inline constexpr int largest_tile = 128;

/// The scratch that every back end gives a team without being asked for more.
inline constexpr Index staging_bytes = 32000;

/// Beyond this a function is too long for a tape in registers, whatever it computes.
inline constexpr int most_local_leaves = 64;

constexpr int tile_for(Index bytes_per_term) {
  int tile = largest_tile;
  while (tile > 1 && tile * bytes_per_term > staging_bytes) tile /= 2;
  return tile;
}

constexpr int lanes_for(int tile) {
  return tile > 32 ? tile : 32;
}

/// The side for the host of what a user passes.
template <class X>
auto argument_of(X const& x) {
  static_assert(!is_direction<X>, "sporos::direction goes inside each, gathered, ragged or shared");
  if constexpr (std::derived_from<X, Argument>) {
    return x;
  } else {
    return Constant<X>{{}, x};
  }
}

template <class X, class Gradient>
SharedActive<X, Gradient> argument_of(Active<X, Gradient> const& x) {
  return {{}, x.value, x.gradient};
}

template <class X, class Gradient>
TermIndex argument_of(Duplicated<X, Gradient> const& /*x*/) {
  static_assert(never<X>,
                "sporos::duplicated is for one call; in a sum use active, each or shared");
  return {};
}

/// What the types of its arguments and options say of a sum.
template <int Order, class Inputs, class... Options>
struct Compiled;

template <int Order, class Numbers, class... Inputs, class... Options>
struct Compiled<Order, Slots<Numbers, Inputs...>, Options...> {
  using Real = std::conditional_t<((Inputs::varies || Inputs::has_direction) || ...),
                                  RealOf<typename Inputs::Real...>, double>;
  static constexpr Index term_bytes = (0 + ... + Inputs::staged) * Index{sizeof(Real)};
  static_assert(term_bytes <= staging_bytes,
                "sporos::gathered takes too many numbers for each term; use sporos::ragged");
  static_assert(Order == 2 || !(Inputs::has_direction || ...),
                "sporos::direction belongs to hvp_sum");
  using Mode =
      ad::Mode<Real, Order, has_option<Reproducible, Options...>, picked<Bounds::check, Options...>,
               has_option<Seeding, Options...>, tile_for(term_bytes)>;

  static constexpr SumSettings settings(int directions) {
    return {type_of<Real>,
            Mode::bounds,
            picked<Strategy::automatic, Options...>,
            has_option<Overwrite, Options...>,
            Mode::reproducible,
            Mode::tile,
            lanes_for(Mode::tile),
            term_bytes * Mode::tile,
            directions};
  }
};

/// The contexts of a call: for its temporaries, and for its tapes. A lone Workspace serves both.
class Contexts {
public:
  template <class Exec, class... Options>
  Contexts(char const* function, Exec const& exec, Options const&... options) {
    if constexpr ((is_tape_space<Options> || ...)) {
      auto const& workspace = find_option<TapeSize>(options...).workspace;
      if constexpr (has_option<Arena, Options...>) {
        if (&find_option<Arena>(options...).arena() != &workspace.arena())
          tapes_.emplace(function, exec, workspace);
      }
      main_ = std::make_unique<Context>(function, exec, options..., workspace);
    } else {
      main_ = std::make_unique<Context>(function, exec, options...);
    }
  }

  [[nodiscard]] Context& main() { return *main_; }
  [[nodiscard]] Context& tapes() { return tapes_ ? *tapes_ : *main_; }

private:
  std::unique_ptr<Context> main_;
  std::optional<Context> tapes_;
};

template <class Exec, class Job, class... Options>
class Launcher {
  using Call = CallOf<Job>;
  static constexpr bool on_gpu = !can_access<Exec, Kokkos::HostSpace>;
  static constexpr bool has_space = (is_tape_space<Options> || ...);
  static constexpr int asked = tape_nodes<Options...>;
  static constexpr int nodes = asked == any_tape ? default_tape_nodes : asked;

  static constexpr Method method =
      asked == 0 || (Call::leaves == 0 && !Call::has_outside) ? Method::forward
      : !on_gpu && !has_space && goes_forward_on_host<typename Job::Mode::T, Call, asked>
          ? Method::forward
      : !on_gpu                                               ? Method::growing
      : has_space || (Call::has_outside && asked != any_tape) ? Method::limited
      : Call::has_outside || (Call::leaves > most_local_leaves && asked == any_tape)
          ? Method::pooled
          : Method::local;

  /// Whether a tape stays in registers is known only once it is compiled.
  static constexpr bool has_rival = method == Method::local && asked == any_tape;

  template <Method How>
  using Kernel = SumKernel<Job, How, nodes, on_gpu ? lanes_for(Job::Mode::tile) : 1>;

public:
  Launcher(Exec const& exec, Sum& sum, Context& tapes, Job const& job, Options const&... options)
      : exec_(exec), sum_(sum), job_(job), traits_(traits_on<Kernel<method>>(exec)) {
    if constexpr (has_rival) {
      KernelTraits const rival = traits_on<Kernel<Method::forward>>(exec);
      goes_forward_ = prefers_forward(traits_, rival, nodes, Call::leaves);
      if (goes_forward_) traits_ = rival;
    }
    shape_ = sum.shape(traits_);
    if constexpr (method >= Method::pooled) {
      if (sum.terms() > 0)
        launch_.tapes = sum.tapes(tapes, shape_, tape_capacity(options...),
                                  sizeof(TapeNode<typename Job::Mode::T>));
    }
    launch_.totals = sum.totals(shape_, Job::total_count);
    if constexpr (has_option<Reporting, Options...>) {
      char const* const name = goes_forward_             ? "forward"
                               : method == Method::local ? "local tape"
                                                         : "tape in memory";
      *setting<Reporting>(options...) = sum.report(name, shape_, traits_, launch_.tapes.capacity);
    }
  }

  void run(Pass pass, Index first_term, Index terms) {
    launch_.pass = pass;
    if constexpr (has_rival) {
      if (goes_forward_) return start<Method::forward>("terms", shape_, first_term, terms);
    }
    start<method>("terms", shape_, first_term, terms);
  }

private:
  template <Method How>
  void start(char const* step, TeamShape const& shape, Index first_term, Index terms) {
    if (terms == 0) return;
    launch_.first_term = first_term;
    launch_.runs = terms * Job::directions;
    launch_.teams = shape.league_size;
    launch_on(exec_, sum_.context().label(step), shape, Kernel<How>{job_, launch_});
  }

  int tape_capacity([[maybe_unused]] Options const&... options) {
    if constexpr (has_space) {
      return Call::leaves + Kokkos::min(find_option<TapeSize>(options...).nodes, 1 << 30);
    } else if constexpr (method == Method::pooled) {
      launch_.needs = sum_.start_measuring();
      start<Method::measure>("measure", sum_.shape(traits_on<Kernel<Method::measure>>(exec_)), 0,
                             sum_.terms());
      return sum_.tape_capacity(launch_.needs);
    } else {
      return Call::leaves + nodes;
    }
  }

  Exec const& exec_;
  Sum& sum_;
  Job const& job_;
  KernelTraits traits_;
  bool goes_forward_ = method == Method::forward;
  TeamShape shape_;
  Launch launch_;
};

template <class Mode, int Directions, class F, class Seeds, class Values, class States,
          class... Bound>
Job<Mode, Directions, F, Seeds, Values, States, Bound...>
make_job(F const& f, Seeds const& seeds, Values const& values, States const& states,
         Bound const&... bound) {
  return {f, seeds, values, states, {{bound}...}};
}

/// The arguments for the function, each as its side for the host.
template <class... Arguments>
auto inputs_among(Arguments const&... arguments) {
  return unpack(pointers_to<false>(arguments...),
                [](auto const*... x) { return tuple_of(argument_of(*x)...); });
}

/// Announces a View that has an entry for each term, or one for all.
template <class Exec, class View>
Array per_term(Sum const& sum, View const& view) {
  if constexpr (Kokkos::is_view_v<View>) {
    Array const array = describe_any<Exec>(view);
    if (axes_of<View> > 0) sum.require_row_for_each_term(array);
    return array;
  } else {
    return {};
  }
}

} // namespace sporos::detail::ad

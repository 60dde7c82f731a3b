// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/sum/kernel.hpp>
#include <sporos/ad/sum/options.hpp>
#include <sporos/ad/sum/shared.hpp>

#include <memory>
#include <optional>
#include <utility>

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
  static constexpr bool replays =
      (Inputs::is_weights || ...) && !has_option<Reproducible, Options...>;
  static constexpr Index thread_bytes = replays ? WarpRow<Real>::thread_bytes : 0;
  using Mode =
      ad::Mode<Real, Order, has_option<Reproducible, Options...>, picked<Bounds::check, Options...>,
               has_option<Seeding, Options...>, tile_for(term_bytes + thread_bytes)>;

  static constexpr SumSettings settings(int directions) {
    return {type_of<Real>,
            Mode::bounds,
            picked<Strategy::automatic, Options...>,
            has_option<Overwrite, Options...>,
            Mode::reproducible,
            Mode::tile,
            lanes_for(Mode::tile),
            term_bytes * Mode::tile,
            directions,
            thread_bytes * lanes_for(Mode::tile)};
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

  static constexpr Method choose() {
    if (asked == 0 || (Call::leaves == 0 && !Call::has_outside)) return Method::forward;
    if (!on_gpu) {
      bool const is_small = goes_forward_on_host<typename Job::Mode::T, Call, asked>;
      return is_small && !has_space ? Method::forward : Method::growing;
    }
    if (has_space || (Call::has_outside && asked != any_tape)) return Method::limited;
    bool const is_large = Call::leaves > most_local_leaves && asked == any_tape;
    return Call::has_outside || is_large ? Method::pooled : Method::local;
  }

  static constexpr Method method = choose();

  /// Whether a tape stays in registers is known only once it is compiled.
  static constexpr bool has_rival = method == Method::local && asked == any_tape;

  template <Method How>
  using Kernel = SumKernel<Job, How, asked, on_gpu ? lanes_for(Job::Mode::tile) : 1>;

public:
  Launcher(Exec const& exec, Sum& sum, Context& tapes, Job const& job, Options const&... options)
      : exec_(exec), sum_(sum), tapes_(tapes), job_(job) {
    if constexpr (has_space) nodes_ = Kokkos::min(find_option<TapeSize>(options...).nodes, 1 << 30);
    if constexpr (has_option<Reporting, Options...>) report_ = setting<Reporting>(options...);
  }

  /// Takes the memory of the launches now, unless only running the function tells what they need.
  void reserve() {
    if constexpr (method != Method::pooled && !(on_gpu && tries_by_entry<Job, asked>)) {
      prepare();
      is_prepared_ = true;
    }
  }

  void run(Pass pass, Index first_term, Index terms) {
    launch_.pass = pass;
    if constexpr (on_gpu && tries_by_entry<Job, asked>) {
      launch_.needs = sum_.start_measuring();
      settle("by entry", traits_on<Kernel<Method::by_entry>>(exec_));
      start<Method::by_entry>("entries", shape_, first_term, terms);
      if (!has_space && sum_.read(launch_.needs).all == 0) return;
      launch_.left_over = launch_.needs;
    }
    if (!std::exchange(is_prepared_, true)) prepare();
    if constexpr (has_rival) {
      if (goes_forward_) return start<Method::forward>("terms", shape_, first_term, terms);
    }
    start<method>("terms", shape_, first_term, terms);
  }

private:
  void prepare() {
    KernelTraits traits = traits_on<Kernel<method>>(exec_);
    if constexpr (has_rival) {
      KernelTraits const rival = traits_on<Kernel<Method::forward>>(exec_);
      goes_forward_ = prefers_forward(traits, rival, nodes_, Call::leaves);
      if (goes_forward_) traits = rival;
    }
    int capacity = method >= Method::pooled && sum_.terms() > 0 ? Call::leaves + nodes_ : 0;
    if constexpr (method == Method::pooled) {
      launch_.needs = sum_.start_measuring();
      start<Method::measure>("measure", sum_.shape(traits_on<Kernel<Method::measure>>(exec_)), 0,
                             sum_.terms());
      capacity = sum_.tape_capacity(sum_.read(launch_.needs));
    }
    settle(goes_forward_              ? "forward"
           : method == Method::local  ? "local tape"
           : replays_on<Call, on_gpu> ? "replayed tape"
                                      : "tape in memory",
           traits, capacity);
  }

  /// Sizes the launches that follow, and takes their memory.
  void settle(char const* name, KernelTraits const& traits, int capacity = 0) {
    shape_ = sum_.shape(traits);
    if (capacity > 0)
      launch_.tapes = sum_.tapes(tapes_, shape_, capacity, sizeof(TapeNode<typename Job::Mode::T>));
    launch_.totals = sum_.totals(shape_, Job::total_count);
    if (report_ != nullptr) *report_ = sum_.report(name, shape_, traits, capacity);
  }

  template <Method How>
  void start(char const* step, TeamShape const& shape, Index first_term, Index terms) {
    if (How != Method::measure) sum_.start_writing();
    if (terms == 0) return;
    launch_.first_term = first_term;
    launch_.runs = terms * Job::directions;
    launch_.teams = shape.league_size;
    launch_on(exec_, sum_.context().label(step), shape, Kernel<How>{job_, launch_});
  }

  Exec const& exec_;
  Sum& sum_;
  Context& tapes_;
  Job const& job_;
  int nodes_ = nodes_for(asked);
  SumReport* report_ = nullptr;
  bool is_prepared_ = false;
  bool goes_forward_ = method == Method::forward;
  TeamShape shape_;
  Launch launch_;
};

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

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/kernel.hpp>
#include <sporos/ad/detail/sum/options.hpp>
#include <sporos/ad/detail/sum/shared.hpp>

#include <atomic>
#include <memory>
#include <optional>
#include <utility>

// Chooses how a job gets its derivatives, and launches it.

namespace sporos::detail::ad {

/// A warp or more, and few enough that several teams share a multiprocessor's registers.
inline constexpr int largest_tile = 128;

/// The scratch that every back end gives a team without being asked for more.
inline constexpr Index staging_bytes = 32000;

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
    return ConstantArgument<X>{{}, x};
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

template <class Exec, class BoundFunction, class... Options>
class Launcher {
  using Call = CallOf<BoundFunction>;
  static constexpr bool on_gpu = is_gpu<Exec>;
  static constexpr bool has_space = (is_tape_space<Options> || ...);
  static constexpr int asked = tape_nodes<Options...>;

  static constexpr Method method =
      method_for<typename BoundFunction::Mode::T, Call, on_gpu, asked, true, has_space>;

  /// Whether a tape stays in registers is known only once it is compiled.
  static constexpr bool has_rival = method == Method::local && asked == any_tape;

  /// A GPU has a kernel for the terms that go by entry, and takes tapes only if it leaves some.
  static constexpr bool starts_by_entry = on_gpu && tries_by_entry<BoundFunction, asked>;

  /// Whether a launch that writes may find that it needs more memory. The first pass of a
  /// reproducible sum writes nothing, and leaves tapes that suit the second.
  static constexpr bool may_run_out =
      !BoundFunction::Mode::reproducible &&
      (method == Method::growing || (starts_by_entry && method == Method::pooled));

  static constexpr Index node_bytes = sizeof(TapeNode<typename BoundFunction::Mode::T>);

  template <Method How>
  using Kernel =
      SumKernel<BoundFunction, How, asked, on_gpu ? lanes_for(BoundFunction::Mode::tile) : 1>;

  /// A kernel that has been sized, and has its memory.
  struct Stage {
    KernelTraits traits;
    TeamShape shape;
    Writer totals;
  };

public:
  /// Whether only running the function tells how much memory the tapes need.
  static constexpr bool measures_tapes = method == Method::pooled || method == Method::growing;

  Launcher(SumDriver& sum, Context& tapes, BoundFunction const& job, Options const&... options)
      : sum_(sum), tapes_(tapes), job_(job) {
    if constexpr (has_space) nodes_ = Kokkos::min(find_option<TapeSize>(options...).nodes, 1 << 30);
    if constexpr (has_option<Reporting, Options...>) report_ = setting<Reporting>(options...);
  }

  /// Takes the memory whose size is known without running the function.
  void reserve() {
    if constexpr (starts_by_entry) {
      entries_ = stage_for(kernel_traits<Kernel<Method::by_entry>>(sum_.context()));
      left_over_ = start_counting_needs();
    }
    if constexpr (method != Method::pooled) prepare();
  }

  /// Sees to it that a lack of memory for the tapes leaves the outputs as they are, in runs of
  /// `batch` terms. Returns true if a copy of the outputs serves, which is mostly cheaper than a
  /// trial run.
  bool secure_tapes([[maybe_unused]] Index batch) {
    if constexpr (may_run_out) {
      if (sum_.keep_outputs(Call::leaves)) {
        sum_.reserve_finish();
        return true;
      }
      launch_.is_trial = true;
      for (Index first = 0; first < sum_.terms(); first += batch)
        run(Pass::terms, first, Kokkos::min(batch, sum_.terms() - first));
      launch_.is_trial = false;
    } else if constexpr (method == Method::pooled) {
      prepare();
    }
    return false;
  }

  void run(Pass pass, Index first_term, Index terms) {
    launch_.pass = pass;
    launch_.first_term = first_term;
    launch_.runs = terms * BoundFunction::directions;
    if (pass == Pass::terms && !launch_.is_trial) sum_.start_writing();
    if (terms == 0) return;
    try {
      run_stages();
    } catch (...) {
      sum_.restore_outputs();
      throw;
    }
  }

  /// Fills the report, if there is one, after the last run.
  void report() const {
    if (report_ == nullptr) return;
    TapeUse const use =
        launch_.use != nullptr ? sum_.read(launch_.use) : TapeUse{host_tapes_.longest()};
    if (launch_.use != nullptr && method == Method::local)
      always_fits = terms_.traits.local_bytes == 0 && use.was_outgrown == 0;
    int const nodes = Kokkos::max(use.longest - Call::leaves, 0);
    // A term that lacks the form joins two entries, which takes a node.
    bool const went_by_entry = tries_by_entry<BoundFunction, asked> && nodes == 0;
    char const* const name = went_by_entry                            ? "by entry"
                             : goes_forward_ || use.was_outgrown != 0 ? "forward"
                             : method == Method::local                ? "local tape"
                             : replays_on<Call, on_gpu>               ? "replayed tape"
                                                                      : "tape in memory";
    Stage const& stage = went_by_entry && starts_by_entry ? entries_ : terms_;
    *report_ = sum_.report(name, stage.shape, stage.traits, nodes);
  }

private:
  void run_stages() {
    if constexpr (starts_by_entry) {
      launch_.left_over = nullptr;
      launch_.needs = left_over_;
      start<Method::by_entry>("entries", entries_);
      if (!is_prepared_ && sum_.read(left_over_).all == 0) return;
      launch_.left_over = left_over_;
      if (!is_prepared_) prepare();
      if (launch_.is_trial) return;
    }
    if constexpr (has_rival) {
      if (goes_forward_) return start<Method::forward>("terms", terms_);
    }
    start<method>("terms", terms_);
    if constexpr (method == Method::growing)
      host_tapes_.require_enough(sum_.context().function(), node_bytes);
  }

  /// Sizes the kernel of `method`, and takes its memory and that of the sum's last steps.
  void prepare() {
    KernelTraits traits = kernel_traits<Kernel<method>>(sum_.context());
    if constexpr (has_rival) {
      KernelTraits const rival = kernel_traits<Kernel<Method::forward>>(sum_.context());
      goes_forward_ = prefers_forward(traits, rival, nodes_, Call::leaves);
      if (goes_forward_) traits = rival;
    }
    int capacity = needs_tape_memory(method) && sum_.terms() > 0 ? Call::leaves + nodes_ : 0;
    if constexpr (method == Method::pooled) capacity = measure();
    terms_ = stage_for(traits, capacity);
    is_prepared_ = true;
    if constexpr (method == Method::growing)
      launch_.host_tapes = host_tapes_.open(terms_.shape.league_size);
    if (on_gpu && report_ != nullptr) {
      auto* const use = sum_.context().template take<TapeUse>(1);
      if (!goes_forward_ && !always_fits && sum_.terms() > 0)
        launch_.use = sum_.start_counting(use);
    }
    sum_.reserve_finish();
  }

  /// The room that each thread of a GPU gets.
  int measure() {
    if (sum_.terms() == 0) return 0;
    TeamShape const shape = sum_.shape(kernel_traits<Kernel<Method::measure>>(sum_.context()));
    Launch const all{.runs = sum_.terms() * BoundFunction::directions,
                     .teams = shape.league_size,
                     .needs = start_counting_needs()};
    launch_teams(sum_.context(), "measure", shape, Kernel<Method::measure>{job_, all});
    return sum_.tape_capacity(sum_.read(all.needs));
  }

  TapeNeeds* start_counting_needs() {
    return sum_.start_counting(sum_.context().template take<TapeNeeds>(1));
  }

  Stage stage_for(KernelTraits const& traits, int capacity = 0) {
    TeamShape shape = sum_.shape(traits);
    if (capacity > 0) launch_.tapes = sum_.tapes(tapes_, shape, capacity, node_bytes);
    return {traits, shape, sum_.totals(shape, BoundFunction::total_count)};
  }

  template <Method How>
  void start(char const* step, Stage const& stage) {
    launch_.teams = stage.shape.league_size;
    launch_.totals = stage.totals;
    launch_.caches = sum_.destinations().caches();
    launch_teams(sum_.context(), step, stage.shape, Kernel<How>{job_, launch_});
  }

  /// A local tape that stays in registers has one length for all terms. Once that has been seen to
  /// fit, a report need not wait for the kernel.
  static inline std::atomic<bool> always_fits = false;

  SumDriver& sum_;
  Context& tapes_;
  BoundFunction const& job_;
  int nodes_ = nodes_for(asked);
  SumReport* report_ = nullptr;
  bool goes_forward_ = method == Method::forward;
  Stage entries_;
  Stage terms_;
  bool is_prepared_ = false;       ///< whether `terms_` is
  TapeNeeds* left_over_ = nullptr; ///< counts the terms that do not go by entry
  HostTapes host_tapes_;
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
Array per_term(SumDriver const& sum, View const& view) {
  if constexpr (Kokkos::is_view_v<View>) {
    Array const array = describe_any<Exec>(view);
    if (axes_of<View> > 0) sum.require_row_for_each_term(array);
    return array;
  } else {
    return {};
  }
}

} // namespace sporos::detail::ad

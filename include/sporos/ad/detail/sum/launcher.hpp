// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/kernel.hpp>
#include <sporos/ad/detail/sum/options.hpp>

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
  return tile > warp::least_team ? tile : warp::least_team;
}

/// What the types of its arguments and options say of a call.
template <Goal What, int Outputs, class Arguments, class... Options>
struct Compiled;

template <Goal What, int Outputs, class Numbers, class... Arguments, class... Options>
struct Compiled<What, Outputs, Slots<Numbers, Arguments...>, Options...> {
  using Real = std::conditional_t<((Arguments::varies || Arguments::has_direction) || ...),
                                  RealOf<typename Arguments::Real...>, double>;
  static constexpr int directions = (1 * ... * Arguments::directions);
  static constexpr Index term_bytes = directions > 1
                                          ? 0
                                          : (0 + ... + Arguments::staged) * Index{sizeof(Real)};
  static_assert(term_bytes <= staging_bytes,
                "sporos::gathered takes too many numbers for each term; use sporos::ragged");
  using Mode =
      ad::Mode<Real, What, Outputs, directions, has_option<Reproducible, Options...>,
               picked<Bounds::check, Options...>, has_option<Seeding, Options...>,
               has_option<Output, Options...>, has_option<Over, Options...>, tile_for(term_bytes)>;

  /// The value is summed as precisely as any gradient is.
  using Sum = RealOf<Real, typename Arguments::Target...>;

  static constexpr SumSettings settings{type_of<Real>,
                                        type_of<Sum>,
                                        Mode::bounds,
                                        picked<Strategy::automatic, Options...>,
                                        has_option<Overwrite, Options...>,
                                        Mode::reproducible,
                                        Mode::tile,
                                        lanes_for(Mode::tile),
                                        term_bytes* Mode::tile,
                                        directions};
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
  using T = typename BoundFunction::Mode::T;
  static constexpr bool on_gpu = is_gpu<Exec>;
  static constexpr bool has_space = (is_tape_space<Options> || ...);
  static constexpr int asked = tape_nodes<Options...>;

  static constexpr Method method = BoundFunction::Mode::is_direct
                                       ? Method::direct
                                       : method_for<T, Call, on_gpu, asked, true, has_space>;

  /// Whether a tape stays in registers is known only once it is compiled.
  static constexpr bool has_rival = method == Method::local && asked == any_tape;

  /// Whether a function that leaves its loops to `sum_over` does without the tape of `method`.
  static constexpr bool may_go_by_iteration = Call::has_outside && asked == any_tape && !has_space;

  static constexpr Index node_bytes = sizeof(TapeNode<T>);

  template <Method How>
  using Kernel =
      SumKernel<BoundFunction, How, asked, on_gpu ? lanes_for(BoundFunction::Mode::tile) : 1>;

  using ByIteration = Kernel<Method::by_iteration>;

  template <Method How>
  using WithSlots = OnDemand<typename ByIteration::template InSlots<How>>;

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
    if constexpr (may_go_by_iteration) {
      Habits const habits = habits_of<ByIteration>();
      bool const is_known = !habits.reads_lists && few_read_of == sum_.weights();
      SumsGo const way =
          choose_for_outside(habits, sum_.weights(), BoundFunction::Mode::reproducible);
      take(way == SumsGo::by_census && is_known ? unless_read(habits) : way);
    }
    if (!waits_for_inputs()) prepare();
  }

  /// Sees to it that a lack of memory for the tapes leaves the outputs as they are,
  /// Returns true if a copy of the outputs serves, which is mostly cheaper than a
  /// trial run.
  bool secure_tapes() {
    if (waits_for_inputs()) {
      if constexpr (may_go_by_iteration) {
        if (chosen_ == Method::census) take_census();
      }
      prepare();
    }
    // The first pass of a reproducible sum writes nothing, and leaves tapes that suit the second.
    if (chosen_ != Method::growing || BoundFunction::Mode::reproducible) return false;
    if (sum_.keep_outputs(Call::leaves)) {
      sum_.reserve_finish();
      return true;
    }
    launch_.is_trial = true;
    run(Pass::terms);
    launch_.is_trial = false;
    return false;
  }

  void run(Pass pass) {
    launch_.pass = pass;
    if (pass == Pass::terms && !launch_.is_trial) sum_.start_writing();
    try {
      for (Index first = 0; first < sum_.terms(); first += sum_.batch()) {
        Index const count = Kokkos::min(sum_.batch(), sum_.terms() - first);
        launch_.first_term = first;
        launch_.runs = count * BoundFunction::directions;
        start();
        host_tapes_.require_enough(sum_.context().function(), node_bytes);
        if (!launch_.is_trial) sum_.end_batch(pass, first, count);
      }
    } catch (...) {
      sum_.restore_outputs();
      throw;
    }
  }

  /// Fills the report, if there is one, after the last run.
  void report() const {
    if (report_ == nullptr) return;
    if constexpr (method == Method::direct) {
      bool const is_plain = BoundFunction::Mode::goal == Goal::values;
      *report_ = sum_.report(is_plain ? "plain" : "forward", shape_, traits_, 0, false);
      return;
    }
    TapeUse const use =
        launch_.use != nullptr ? sum_.read(launch_.use) : TapeUse{host_tapes_.longest()};
    bool const knows_registers = traits_.registers_per_thread > 0;
    if (launch_.use != nullptr && method == Method::local && knows_registers)
      always_fits = traits_.local_bytes == 0 && use.was_outgrown == 0;
    int const nodes = Kokkos::max(use.longest - Call::leaves, 0);
    if (chosen_ == Method::by_iteration || has_only_joined_bodies(nodes)) {
      *report_ = sum_.report("by iteration", shape_, traits_, 0, false);
      return;
    }
    if (goes_by_layer()) {
      *report_ = sum_.report("by layer", shape_, traits_, nodes, false);
      return;
    }
    char const* const name = chosen_ == Method::forward || use.was_outgrown != 0 ? "forward"
                             : method == Method::local                           ? "local tape"
                                                                                 : "tape in memory";
    *report_ = sum_.report(name, shape_, traits_, nodes, needs_tape_memory(chosen_));
  }

private:
  void take(SumsGo way) {
    has_slots_ = way == SumsGo::in_slots;
    chosen_ = way == SumsGo::by_iteration ? Method::by_iteration
              : way == SumsGo::by_census  ? Method::census
                                          : method;
  }

  /// Whether the function must run before its kernel can be chosen and sized.
  [[nodiscard]] bool waits_for_inputs() const {
    return chosen_ == Method::census || chosen_ == Method::pooled;
  }

  /// Whether the tape has only what is left around layers and sums.
  [[nodiscard]] bool goes_by_layer() const {
    if constexpr (may_go_by_iteration) {
      Habits const habits = habits_of<ByIteration>();
      return has_slots_ || (habits.is_wide && !habits.has_bodies && !habits.reads_lists);
    } else {
      return false;
    }
  }

  /// On a CPU, a few nodes that join the bodies are what a GPU keeps in its registers.
  [[nodiscard]] bool has_only_joined_bodies([[maybe_unused]] int nodes) const {
    if constexpr (method == Method::growing && !Call::has_outside && !has_space) {
      return asked == any_tape && nodes <= nodes_ && habits_of<ByIteration>().has_bodies;
    } else {
      return false;
    }
  }

  void start() {
    launch_.caches = sum_.destinations().caches();
    if constexpr (has_rival) {
      if (chosen_ == Method::forward)
        return launch_teams(sum_.context(), "terms", shape_,
                            Kernel<Method::forward>{job_, launch_});
    }
    if constexpr (may_go_by_iteration) {
      if (chosen_ == Method::by_iteration)
        return OnDemand<ByIteration>::launch(sum_.context(), "terms", shape_, {job_, launch_});
    }
    start<method>("terms", shape_, launch_);
  }

  template <Method How>
  void start(char const* step, TeamShape const& shape, Launch const& launch) const {
    if constexpr (may_go_by_iteration) {
      if (has_slots_) return WithSlots<How>::launch(sum_.context(), step, shape, {job_, launch});
    }
    launch_teams(sum_.context(), step, shape, Kernel<How>{job_, launch});
  }

  template <Method How>
  [[nodiscard]] KernelTraits traits() const {
    return has_slots_ ? WithSlots<How>::traits(sum_.context())
                      : kernel_traits<Kernel<How>>(sum_.context());
  }

  /// Sizes the chosen kernel, and takes its memory and that of the sum's last steps.
  void prepare() {
    Context& context = sum_.context();
    traits_ = chosen_ == method ? traits<method>() : OnDemand<ByIteration>::traits(context);
    if constexpr (has_rival) {
      KernelTraits const rival = kernel_traits<Kernel<Method::forward>>(context);
      if (prefers_forward(traits_, rival, nodes_, Call::leaves)) {
        chosen_ = Method::forward;
        traits_ = rival;
      }
    }
    int capacity = needs_tape_memory(chosen_) && sum_.terms() > 0 ? Call::leaves + nodes_ : 0;
    if constexpr (method == Method::pooled) {
      if (chosen_ == method) capacity = sum_.tape_capacity(count<Method::measure>());
    }
    shape_ = sum_.shape(traits_);
    if (capacity > 0) launch_.tapes = sum_.tapes(tapes_, shape_, capacity, node_bytes);
    launch_.teams = shape_.league_size;
    launch_.totals = sum_.totals(shape_, BoundFunction::total_count);
    if (chosen_ == Method::growing) launch_.host_tapes = host_tapes_.open(shape_.league_size);
    if (on_gpu && report_ != nullptr) {
      auto* const use = context.template take<TapeUse>(1);
      if (chosen_ == method && method != Method::forward && method != Method::direct &&
          !always_fits && sum_.terms() > 0)
        launch_.use = sum_.start_counting(use);
    }
    sum_.reserve_finish();
  }

  void take_census() {
    bool const are_few = count<Method::census>().most <= most_own_reads;
    take(are_few ? unless_read(habits_of<ByIteration>()) : SumsGo::on_tape);
    if (are_few && sum_.terms() > 0) few_read_of = sum_.weights();
  }

  /// Runs a kernel that only counts, and fences.
  template <Method How>
  TapeNeeds count() {
    if (sum_.terms() == 0) return {};
    TeamShape const shape = sum_.shape(traits<How>());
    Launch const all{.runs = sum_.terms() * BoundFunction::directions,
                     .teams = shape.league_size,
                     .needs = sum_.start_counting(sum_.context().template take<TapeNeeds>(1))};
    start<How>("measure", shape, all);
    return sum_.read(all.needs);
  }

  /// A local tape that stays in registers has one length for all terms. Once that has been seen to
  /// fit, a report need not wait for the kernel.
  static inline std::atomic<bool> always_fits = false;

  /// The number of weights of which a census has seen only a few read, as of a table. Later calls
  /// with as many count on that, and need no fence.
  static inline std::atomic<Index> few_read_of = -1;

  SumDriver& sum_;
  Context& tapes_;
  BoundFunction const& job_;
  int nodes_ = nodes_for(asked);
  SumReport* report_ = nullptr;
  Method chosen_ = method;
  bool has_slots_ = false;
  KernelTraits traits_;
  TeamShape shape_;
  HostTapes host_tapes_;
  Launch launch_;
};

/// Announces a View that has an entry for each term, or one for all.
template <class Exec, class View>
Array per_term(SumDriver& sum, View const& view) {
  if constexpr (Kokkos::is_view_v<View>) {
    Array const array = describe_any<Exec>(view);
    if (axes_of<View> > 0) sum.require_row_for_each_term(array);
    return array;
  } else {
    return {};
  }
}

} // namespace sporos::detail::ad

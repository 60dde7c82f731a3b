// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <sporos/accumulate/detail/destination.hpp>
#include <sporos/ad/sum_report.hpp>
#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/axis_rule.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/index_reader.hpp>
#include <sporos/core/detail/team_shape.hpp>
#include <sporos/core/launch.hpp>
#include <sporos/core/options.hpp>
#include <sporos/indexing/detail/description.hpp>
#include <sporos/indexing/detail/tile_plan.hpp>
#include <utility>
#include <vector>

// The compiled side of a sum over terms: everything but the kernel that calls the user's function.

namespace sporos::detail::ad {

struct SumSettings {
  Type real;
  Type total; ///< of the value, and of the other numbers that all terms add to
  Bounds bounds;
  Strategy strategy;
  bool overwrite;
  bool reproducible;
  int tile = 1;       ///< the terms that a team takes at a time
  int team_size;      ///< on a GPU
  Index scratch;      ///< bytes a team
  int directions = 1; ///< the runs of the function for each term
};

/// Lists of neighbours: `offsets` into `indices` or into the source itself, or padded `indices`
/// with `counts`.
struct Lists {
  Array indices;
  int origin = 0;
  Array offsets{};
  Array counts{};
  Index mask = -1; ///< the bits of a stored index that count
};

/// The terms of a sum: 0 to `count - 1`, unless `numbers` names others.
struct TermList {
  Index count = 0;
  Array numbers{};
  int origin = 0;
  Index limit = std::numeric_limits<Index>::max(); ///< the terms for which all arrays have rows
  Name shortest{};                                 ///< the array that sets the limit
};

/// What the tapes of the terms need.
struct TapeNeeds {
  Index most = 0;
  Index all = 0;
};

/// What the tapes of the terms were used for, which a report tells.
struct TapeUse {
  int longest = 0;      ///< in nodes, with the inputs
  int was_outgrown = 0; ///< 1 if a term went to forward mode
};

/// Tapes in global memory, `capacity` nodes a thread.
struct TapePool {
  void* nodes = nullptr;
  int capacity = 0;
};

struct GroupSumRoom {
  void* sums;
  bool is_wide; ///< they are `double`, whatever the terms are
};

/// The one driver of all calls over terms.
/// A call goes through three stages: its arrays are announced, then `check` throws or lets it go
/// on, and then it takes memory, launches and does `finish`.
class SumDriver {
public:
  SumDriver(Context& context, Index terms, SumSettings const& settings);

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] Index terms() const { return list_.count; }
  [[nodiscard]] Type real() const { return settings_.real; }

  [[nodiscard]] bool is_reproducible() const { return settings_.reproducible; }

  [[nodiscard]] int directions() const { return settings_.directions; }
  [[nodiscard]] Bounds bounds() const { return settings_.bounds; }

  /// As `Mode::follows_plans`.
  [[nodiscard]] bool follows_plans() const {
    return !is_reproducible() && !runs_over_list() && settings_.directions == 1;
  }

  /// Has the sum run over the terms that `numbers` names. It comes before all arrays.
  void run_over(Selectors const& numbers);
  [[nodiscard]] bool runs_over_list() const { return static_cast<bool>(list_.numbers); }

  /// Reads that list, once all arrays are announced. It skips a term for which one has no row.
  [[nodiscard]] IndexReader term_reader() const;

  /// `own_place` says that term `k` reads row `k` alone.
  void reads(Array const& array, bool own_place = false);
  void writes(Array const& array, bool may_replace_input = false);

  /// A gradient or a result, which `overwrite` clears unless it holds structs; those count as
  /// bytes. Unless it `is_alone`, another argument may add to the very same array.
  void adds_to(Array const& array, bool is_alone = false);

  /// What one argument reads. `gradient` and `direction` may be absent, or else have its shape.
  void announce(Array const& source, Array const& gradient, Array const& direction, bool own_place);

  /// Its rows have `width` entries, unless that is 0.
  void require_width(Array const& array, int width) const;

  /// `spare` rows must follow that of the last term.
  void require_row_for_each_term(Array const& array, Index spare = 0);
  void require_countable(Array const& array, Index leaves) const;
  void require_leaves(Array const& array, Index leaves, int wanted) const;

  /// `corners` indices into `source` for each term, from an index array or a plan. If the sum runs
  /// over a list, they are 64-bit rows or -1, in that list's order.
  IndexReader corners(Array const& source, Selectors const& where, int corners);
  IndexReader lists(Array const& source, Lists const& lists);

  /// Adds a check that reads arrays, which `bounds::skip` turns off.
  void check_later(std::function<void()> check) { index_checks_.push_back(std::move(check)); }

  void check();

  /// Leaves the numbers of `targets` that `mask` marks as they are. It has an entry for each number
  /// of the first, in row-major order, then for those of the next.
  void fix_rows(Array const& mask, std::vector<Array> const& targets);
  void restore_fixed_rows() const;

  /// Has the terms run `batch` at a time, with `then(pass, first, count)` after each batch.
  void run_in_batches(Index batch, std::function<void(Pass, Index, Index)> then);
  [[nodiscard]] Index batch() const { return after_batch_ ? batch_ : terms(); }
  void end_batch(Pass pass, Index first, Index count) const;

  /// `overwrite` clears the gradients, once, when nothing can throw any more.
  void clear_later(std::function<void()> clear) { struct_clearings_.push_back(std::move(clear)); }
  void start_writing();

  /// Copies the outputs, for a call that may run out of memory after it has begun to write. Returns
  /// false instead if that would cost much beside terms of so many `leaves`.
  bool keep_outputs(int leaves);
  void restore_outputs();

  /// Announces terms for a gradient, whose rows then get a writer from `open`.
  void expect(Array const& gradient, WriteDemand demand);
  RowWriter open(Array const& gradient);

  /// For one row, to all of which every term may add.
  void expect_weights(Array const& gradient);

  /// The numbers in all those rows.
  [[nodiscard]] Index weights() const { return weights_; }

  [[nodiscard]] Destinations& destinations() { return destinations_; }

  /// Zeros, for the leaves of `rows` structs.
  Array leaves(Index rows, int leaves);

  /// Room for the sums of the groups of `tiles`, which `finish` adds to `target`.
  GroupSumRoom group_sums(Array const& target, TilePlan const& tiles);

  /// A launch that keeps the device full, with teams that go on from tile to tile.
  [[nodiscard]] TeamShape shape(KernelTraits const& kernel) const;

  /// Clears what a kernel counts in.
  template <class Counts>
  Counts* start_counting(Counts* counts) const {
    clear_words(counts, sizeof(Counts) / sizeof(std::int32_t));
    return counts;
  }

  /// It fences.
  template <class Counts>
  [[nodiscard]] Counts read(Counts const* counts) const {
    Counts found;
    context_.download(&found, counts, sizeof(found));
    return found;
  }

  [[nodiscard]] int tape_capacity(TapeNeeds const& needs) const;

  /// Takes tapes from `memory`, and makes the launch smaller if they would exceed the budget.
  TapePool tapes(Context& memory, TeamShape& shape, int capacity, Index node_bytes) const;

  /// For `count` numbers that all terms add to, which may be none: fixed point if they are
  /// reproducible, or else a copy in `double` for each warp.
  Writer totals(TeamShape const& shape, int count);

  /// Those of a reproducible sum, whatever the launch.
  Destination const& exact_totals(int count);

  /// Makes room for the temporaries of `finish`. Nothing may be taken between the two.
  void reserve_finish();

  /// Completes the gradients, stores the first total in `value` unless that is absent, and returns
  /// the totals.
  Array finish(Array const& value);

  [[nodiscard]] SumReport report(char const* method, TeamShape const& shape,
                                 KernelTraits const& kernel, int tape_nodes, bool is_taped) const;

private:
  struct Use {
    Array array;
    bool own_place; ///< for an output: whether it may be an input that is read so
    bool is_gradient;
    bool may_repeat = false;
    Array kept{}; ///< a copy of an output
  };

  struct GroupSums {
    Array target;
    TilePlan tiles;
    Array sums;
  };

  /// Indices that have been announced, and their reader.
  struct Table {
    Array indices;
    int origin;
    IndexReader reader;
  };

  struct KeptRows {
    Array target;
    Array mask; ///< with the shape of `target`
    Array kept;
  };

  IndexReader in_listed_order(IndexReader const& table, int corners);
  void clear_outputs() const;
  void check_overlap() const;
  [[nodiscard]] bool updates_in_place() const;
  void clear_words(void* words, Index count) const;
  void add_all_group_sums();

  Context& context_;
  SumSettings settings_;
  Destinations destinations_;
  std::vector<Use> inputs_;
  std::vector<Use> outputs_;
  TermList list_;
  std::vector<std::function<void()>> preparations_; ///< which the checks of indices may need
  std::vector<std::function<void()>> index_checks_;
  std::vector<std::function<void()>> struct_clearings_;
  std::vector<GroupSums> group_sums_;
  Array totals_;
  Array partial_totals_; ///< of each warp
  Index weights_ = 0;
  std::vector<Table> tables_;
  std::vector<KeptRows> fixed_rows_;
  bool has_started_ = false;
  Index batch_ = 0;
  std::function<void(Pass, Index, Index)> after_batch_;
};

/// `array` as one row.
Array as_one_row(Array array);

/// Assigns or adds `totals`, from `first` on, to all the leaves of `to`.
void deliver(Context const& context, Array const& to, Array const& totals, int first, bool adds);

/// Whether forward mode is likely to beat a local tape that did not stay in registers.
bool prefers_forward(KernelTraits const& taped, KernelTraits const& forward, int tape_nodes,
                     int leaves);

} // namespace sporos::detail::ad

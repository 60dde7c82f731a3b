// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/write_plan.hpp>
#include <sporos/accumulate/detail/writer.hpp>
#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/launcher.hpp>

#include <list>
#include <optional>

// The host's side of a `Writer`: where its words lie, and how they reach the table.

namespace sporos::detail {

struct StagedCopies;

TableFacts facts_of(Array const& table);

/// A table of real numbers or integers, and the words that stand for it while a kernel adds.
class Destination {
public:
  /// `memory` has the room that `bytes_for` asks for.
  Destination(Array const& table, WritePlan const& plan, void* memory);

  static Index bytes_for(WritePlan const& plan, Index cells);

  [[nodiscard]] WritePlan const& plan() const { return plan_; }
  [[nodiscard]] Writer const& writer() const { return writer_; }

  /// What a step along each axis of the table adds to a writer's `at`.
  [[nodiscard]] PerAxis const& stride() const { return stride_; }

  /// For a demand that `is_by_rows`. A row's columns are counted in row-major order.
  [[nodiscard]] RowWriter rows() const;

  /// Empties the words, if they are staged.
  void clear(Context const& context) const;

  /// Leaves the sum of all copies of the words in the first.
  void fold(Context const& context) const;

  /// Adds staged words to the table, and leaves them empty for another round unless this `is_last`.
  /// A number that has had no term stays as it is. `scale` is that of a bounded sum.
  void drain(Context const& context, bool is_last, int scale = 0) const;

private:
  friend class Destinations;

  /// The first word of each number.
  [[nodiscard]] Array words() const;
  [[nodiscard]] StagedCopies copies() const;

  Array table_;
  WritePlan plan_;
  PerAxis stride_;
  Writer writer_;
};

/// The tables that one kernel adds to, with their words among the call's temporaries.
class Destinations {
public:
  Destinations(Context& context, WriteSettings const& settings);

  /// A table may be announced more than once, but not after it was opened.
  void expect(Array const& table, WriteDemand demand);

  /// Chooses the way for a table that was announced, and clears its words. The result lives until
  /// `close`.
  Destination const& open(Array const& table);

  /// The threads of a CPU that may add.
  [[nodiscard]] int workers() const { return settings_.workers; }

  /// Of the tables that are open.
  [[nodiscard]] TeamCaches const& caches() const { return caches_; }

  /// A team's own scratch and those caches.
  [[nodiscard]] Index scratch_bytes() const { return settings_.own_scratch; }

  /// Adds to the tables what has not gone there directly.
  void close();

private:
  struct Entry {
    Array table;
    WriteDemand demand;
    std::optional<Destination> destination;
  };

  Entry* find(Array const& table);

  Context& context_;
  WriteSettings settings_;
  std::list<Entry> entries_;
  TeamCaches caches_;
};

template <class F>
struct WithWorker {
  F f;
  Pass pass;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    f(WriterThread{warp::number_in_league(), pass}, i);
  }
};

/// Calls `f(worker, i)` for each i below `count`, for tables that have no team caches.
template <class F>
void for_each_adding(Context const& context, char const* step, Destinations const& to, Pass pass,
                     Index count, F const& f) {
  if (context.limits().is_gpu) return for_each_on_gpu(context, step, count, WithWorker<F>{f, pass});
  int const workers = to.workers();
  for_each_task(context, step, workers, [&](int worker) {
    Index const end = part_begin(count, workers, worker + 1);
    for (Index i = part_begin(count, workers, worker); i < end; ++i)
      f(WriterThread{worker, pass}, i);
  });
}

/// Any type with the size of the limbs of `real` can hold them, and its zero is theirs.
constexpr Type limbs_type(Type real) {
  return real == Type::float32 ? Type::uint64 : Type::complex128;
}

/// Adds fixed-point `sums` of terms of type `real` to `table`. They have the strides of `scales`.
void round_sums(Context const& context, Type real, Array const& table, Array const& scales,
                Array const& sums);

/// Throws unless `bound` is positive and finite as a number of `type`.
void require_usable_bound(char const* function, double bound, Type type);

} // namespace sporos::detail

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>
#include <sporos/core/launch.hpp>
#include <sporos/core/options.hpp>
#include <sporos/core/values.hpp>

#include <Kokkos_Macros.hpp>

#include <cstdint>

// The chooser for kernels that make their terms themselves: a plain function of sizes.

namespace sporos::detail {

/// The most that the copies of a table may take.
inline constexpr Index copies_budget = Index{256} << 20;

/// A long sum into a table of at most this many entries has its partial sums in `double`.
inline constexpr Index small_table = 4096;

/// The size and kind of a `TeamCache`.
struct CacheShape {
  std::uint32_t slots = 0;  ///< 0 for no cache
  std::uint32_t copies = 0; ///< of each cell, a power of 2; 0 if cells compete for slots by a hash
  std::uint32_t width = 1;  ///< of a row

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_hashed() const { return copies == 0; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index bytes(Index slot_bytes) const {
    return slots * (slot_bytes + (is_hashed() ? 4 : 0));
  }
};

/// How a sum is made independent of its order, if it is.
enum class FixedPointKind : std::uint8_t {
  none,
  two_passes, ///< the first finds each cell's scale
  bounded     ///< one scale serves all, and a further word counts the terms over the bound
};

/// What holds for all the arrays that one kernel adds to.
struct WriteSettings {
  Strategy strategy = Strategy::automatic;
  FixedPointKind fixed_point = FixedPointKind::none;
  int workers = 1;       ///< the threads that add, on a CPU
  int team_size = 0;     ///< on a GPU, if the kernel opens `TeamCaches`; else 0
  Index own_scratch = 0; ///< what a team takes already; the caches come after it
  Index most_copied_bytes = copies_budget;
};

/// What a kernel adds to one array.
struct WriteDemand {
  Type term = Type::float32;
  Index terms = 0;           ///< about how many
  bool is_exclusive = false; ///< no two threads add to one cell
  bool is_by_rows = false;   ///< the kernel needs one stride for the rows, and one within a row
  bool takes_rows = false;   ///< neighbouring lanes add to the cells of one row
  bool keeps_layout = false; ///< the kernel has the table's strides, and cannot take others
  bool skips_cache = false;  ///< the kernel is not compiled for one, and so gets copies instead
  bool is_even = false;      ///< all cells get about as many terms, so that none is hot
};

/// What the chooser knows of the array itself.
struct TableFacts {
  Type type = Type::float32;
  Index cells = 0;
  Index span = 0;              ///< from the first cell to past the last; 0 if a stride is negative
  bool has_row_strides = true; ///< as `is_by_rows` needs them
  bool has_packed_rows = true;
  Index leaves = 1; ///< the cells of one entry
};

enum class WriteMode : std::uint8_t {
  exclusive, ///< plain additions
  atomic,
  own_copies,   ///< a copy of the table for each thread of a CPU
  shared_copies ///< atomics, with a GPU's warps spread over a few copies
};

struct WritePlan {
  WriteMode mode = WriteMode::exclusive;
  FixedPointKind fixed_point = FixedPointKind::none;
  Type term = Type::float32;
  Type word = Type::float32; ///< what the kernel adds to
  int words = 1;             ///< for each number of the table
  int copies = 1;
  bool is_staged = false; ///< the words lie in memory of their own, and reach the table afterwards
  bool is_by_rows = false;
  CacheShape cache{}; ///< in front of the atomics
};

/// A slot of a writer's cache is a `double`, or a 64-bit integer.
inline constexpr Index cache_slot_bytes = 8;

WritePlan choose_writing(DeviceLimits const& device, WriteSettings const& settings,
                         WriteDemand const& demand, TableFacts const& table);

/// The words from one copy of a table of `words` to the next. No two share a cache line.
Index copy_stride(Index words);

} // namespace sporos::detail

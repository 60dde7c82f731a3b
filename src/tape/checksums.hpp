// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "tape/pool.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace sporos::detail::tape {

/// A number in the instance's memory: the sum over an array's entries of a hash of each one's bits
/// and address. So it does not depend on the order, and follows a change of a part.
using Checksum = std::shared_ptr<std::uint64_t>;

/// Finds out, without a fence, whether arrays have changed. Only `blank` can throw.
class Checksums {
public:
  explicit Checksums(Pool& pool) : pool_(pool) {}

  /// 0, for one of the next two to add to.
  Checksum blank(Context const& context);

  /// Adds the entries of `held`. With `copy_to`, which has its strides, also copies them.
  static void add(Context const& context, Checksum const& sum, HeldArray const& held,
                  void* copy_to = nullptr);

  /// Adds them as they are in `copy`, which has the same strides.
  static void add_copy(Context const& context, Checksum const& sum, HeldArray const& held,
                       void const* copy);

  /// `sum += plus - minus`
  static void correct(Context const& context, Checksum const& sum, Checksum const& plus,
                      Checksum const& minus);

  /// Notes `held` as changed if the sums differ.
  void compare(Context const& context, Checksum const& a, Checksum const& b, HeldArray const& held);

  /// Sets `flag`, which comes from `blank`, if the sums differ.
  void compare(Context const& context, Checksum const& a, Checksum const& b, Checksum const& flag);

  /// It fences.
  [[nodiscard]] bool is_set(Context const& context, Checksum const& flag);

  struct Change {
    std::string array; ///< its name in a message
    std::string reader;
    friend bool operator==(Change const&, Change const&) = default;
  };

  /// The first that was noted. It fences, unless nothing was compared.
  [[nodiscard]] std::optional<Change> first_change(Context const& context);

  void end_round();

private:
  /// Stores `number` in `flag` if the sums differ, unless that has one.
  struct Comparison {
    Checksum a;
    Checksum b;
    Checksum flag;
    std::uint64_t number;
  };

  void queue(Context const& context, Comparison comparison);
  void make_comparisons(Context const& context);
  std::uint64_t read(Context const& context, Checksum const& flag);

  Pool& pool_;
  Block block_;
  Index used_ = 0;               ///< of the block
  Checksum verdict_;             ///< 0, or the number of a suspect from 1
  std::vector<Change> suspects_; ///< each once
  std::vector<Comparison> queued_;
};

} // namespace sporos::detail::tape

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/detail/overlap.hpp>

#include "core/messages.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <numeric>
#include <vector>

namespace sporos::detail {
namespace {

/// The bytes of an array lie from `lowest` to `highest`, both included.
struct AddressSet {
  Index lowest;
  Index highest;
};

AddressSet footprint_of(Array const& array) {
  auto const first = static_cast<Index>(reinterpret_cast<std::uintptr_t>(array.data));
  AddressSet bytes{first, first + size_of(array.type) - 1};
  for (int axis = 0; axis < array.shape.axes; ++axis) {
    Index const span = (array.shape.extent[axis] - 1) * array.stride[axis] * size_of(array.type);
    (span < 0 ? bytes.lowest : bytes.highest) += span;
  }
  return bytes;
}

/// Looks for whole numbers 0 <= x[i] <= most[i] such that the sum of step[i] * x[i] is a goal.
class Search {
public:
  /// Adds the axes of an array, and one more over the bytes of a scalar.
  void add(Array const& array) {
    most_by_step_[1] += size_of(array.type) - 1;
    for (int axis = 0; axis < array.shape.axes; ++axis) {
      Index const step = std::abs(array.stride[axis]) * size_of(array.type);
      if (step > 0) most_by_step_[step] += array.shape.extent[axis] - 1;
    }
  }

  bool can_reach(Index goal) {
    Term term{};
    for (auto const& [step, most] : most_by_step_) {
      if (most == 0) continue;
      // Steps that the smaller ones fill without a gap only lengthen those.
      if (!terms_.empty() && step % term.step == 0 && step <= term.step * (term.most + 1)) {
        term.most += most * (step / term.step);
        terms_.back() = term;
        continue;
      }
      term = {step, most, term.rest + (term.step * term.most), std::gcd(term.divisor, term.step)};
      terms_.push_back(term);
    }
    return solve(static_cast<int>(terms_.size()) - 1, goal);
  }

private:
  struct Term {
    Index step;
    Index most;
    Index rest;    ///< the most that the smaller steps add up to
    Index divisor; ///< divides whatever they add up to
  };

  bool solve(int i, Index goal) {
    if (i < 0) return goal == 0;
    Term const& term = terms_[i];
    if (goal % std::gcd(term.divisor, term.step) != 0) return false;
    Index const least = goal > term.rest ? ceil_div(goal - term.rest, term.step) : 0;
    for (Index x = std::min(term.most, goal / term.step); x >= least && tries_ > 0; --x, --tries_) {
      if (solve(i - 1, goal - (x * term.step))) return true;
    }
    return false;
  }

  std::map<Index, Index> most_by_step_;
  std::vector<Term> terms_;
  int tries_ = 10'000;
};

} // namespace

bool identical(Array const& a, Array const& b) {
  if (a.data != b.data || size_of(a.type) != size_of(b.type) || a.shape != b.shape) return false;
  for (int axis = 0; axis < a.shape.axes; ++axis) {
    if (a.shape.extent[axis] > 1 && a.stride[axis] != b.stride[axis]) return false;
  }
  return true;
}

bool overlap(Array const& a, Array const& b) {
  if (!a || !b || a.on_host != b.on_host || a.shape.size() == 0 || b.shape.size() == 0)
    return false;
  AddressSet const of_a = footprint_of(a);
  AddressSet const of_b = footprint_of(b);
  if (of_a.highest < of_b.lowest || of_b.highest < of_a.lowest) return false;
  // A shared byte is so many steps above the lowest of a, and so many below the highest of b.
  Search search;
  search.add(a);
  search.add(b);
  return search.can_reach(of_b.highest - of_a.lowest);
}

void require_distinct_elements(char const* function, Array const& output) {
  if (output.shape.size() == 0) return;
  for (int axis = 0; axis < output.shape.axes; ++axis) {
    if (output.stride[axis] == 0 && output.shape.extent[axis] > 1) {
      fail<AliasError>(function, "the output ", output.name, " has stride 0 on axis ", axis,
                       ", whose ", output.shape.extent[axis], " entries are then one");
    }
  }
}

void require_disjoint(char const* function, Array const& output, Array const& input) {
  if (overlap(output, input)) {
    fail<AliasError>(function, "the output ", output.name, " shares elements with ", input.name);
  }
}

void require_disjoint_or_identical(char const* function, Array const& output, Array const& input) {
  if (!identical(output, input)) require_disjoint(function, output, input);
}

} // namespace sporos::detail

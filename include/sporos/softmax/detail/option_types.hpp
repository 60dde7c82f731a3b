// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array_options.hpp>
#include <sporos/indexing/plan.hpp>

namespace sporos::detail {

struct ScaleOption {
  using Kind = ScaleOption;
  double value;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::scale makes no sense for this call");
  }
};

struct Masking;

template <class View>
struct MaskOption {
  using Kind = Masking;
  View keep;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::mask makes no sense for this call");
  }
};

template <class Where>
struct GroupsOption {
  using Kind = Partition;
  Where where;
  Index count; ///< a plan knows its own

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::groups makes no sense for this call");
  }
};

struct BudgetOption {
  using Kind = BudgetOption;
  Index bytes;

  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::scratch_budget makes no sense for this call");
  }
};

} // namespace sporos::detail

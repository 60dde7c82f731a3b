// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/options.hpp>

// The options of `displacements`.

namespace sporos::detail::ad {

struct Periodic {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::periodic goes inside sporos::displacements");
  }
};

struct Shifts {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::shifts goes inside sporos::displacements");
  }
};

struct Within {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::within goes inside sporos::displacements");
  }
};

struct IndexMask {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::index_mask goes inside sporos::displacements");
  }
};

struct Virial {
  template <bool Allowed>
  static constexpr void admit() {
    static_assert(Allowed, "sporos::virial goes inside sporos::displacements");
  }
};

} // namespace sporos::detail::ad

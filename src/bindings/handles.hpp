// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/type_rules.hpp>
#include <sporos/indexing/plan.hpp>
#include <sporos/sporos.h>
#include <sporos/stack/detail/member_table.hpp>

#include "bindings/device.hpp"

#include <memory>

namespace sporos::detail::bindings {

/// Holds something of Kokkos's for a caller, who may keep it beyond `Kokkos::finalize`. That
/// empties every handle, so that destroying one is safe at any time.
class Handle {
public:
  explicit Handle(std::shared_ptr<void const> content);
  Handle(Handle const&) = delete;
  Handle& operator=(Handle const&) = delete;
  ~Handle();

  template <class T>
  [[nodiscard]] T const& get() const {
    return *static_cast<T const*>(content_.get());
  }

private:
  static void empty_all();

  std::shared_ptr<void const> content_;
};

} // namespace sporos::detail::bindings

struct sporos_context {
  sporos::detail::bindings::Handle instance; ///< a `Device`
};

struct sporos_plan {
  sporos::detail::bindings::Handle data; ///< a `PlanData`
  sporos_array array{};
};

struct sporos_stack {
  sporos::detail::bindings::Handle table; ///< a `MemberTable`
  sporos::detail::type_rules::Kind kind;
  sporos_array array{};
};

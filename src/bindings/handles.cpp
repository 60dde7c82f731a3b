// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bindings/handles.hpp"

#include <mutex>
#include <set>
#include <utility>

namespace sporos::detail::bindings {
namespace {

struct LiveHandles {
  std::mutex mutex;
  std::set<Handle*> handles;
  bool has_hook = false;
};

/// Never destroyed, since a handle may be from the destructor of an older static object.
LiveHandles& live_handles() {
  static LiveHandles& all = *new LiveHandles;
  return all;
}

} // namespace

Handle::Handle(std::shared_ptr<void const> content) : content_(std::move(content)) {
  LiveHandles& live = live_handles();
  std::scoped_lock const lock(live.mutex);
  if (!std::exchange(live.has_hook, true)) Kokkos::push_finalize_hook(empty_all);
  live.handles.insert(this);
}

Handle::~Handle() {
  std::scoped_lock const lock(live_handles().mutex);
  live_handles().handles.erase(this);
}

void Handle::empty_all() {
  std::scoped_lock const lock(live_handles().mutex);
  for (Handle* const handle : live_handles().handles) handle->content_.reset();
}

} // namespace sporos::detail::bindings

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/pool.hpp"

#include <sporos/core/errors.hpp>
#include <sporos/core/temporaries.hpp>

#include "core/backend/device.hpp"
#include "core/messages.hpp"

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <list>
#include <mutex>
#include <string>
#include <variant>

namespace sporos {
namespace detail {
namespace {

using Arenas = std::list<Arena>;

struct Pools {
  Pools() { Kokkos::push_finalize_hook(release_temporaries); }

  std::mutex mutex;
  Arenas arenas; ///< the last to be used comes last
};

/// Never destroyed, since Kokkos may be finalized from the destructor of an older static object.
Pools& pools() {
  static Pools& all = *new Pools;
  return all;
}

/// Frees the idle arenas for which `goes` holds, oldest first and outside the lock.
template <class Goes>
std::size_t free_arenas(Goes const& goes) {
  Arenas leaving;
  std::size_t bytes = 0;
  {
    std::scoped_lock const lock(pools().mutex);
    Arenas& all = pools().arenas;
    for (auto next = all.begin(); next != all.end();) {
      auto const arena = next++;
      if (arena->is_lent || !goes(*arena)) continue;
      bytes += arena->bytes;
      leaving.splice(leaving.end(), all, arena);
    }
  }
  // An arena's instance may be gone, and its stream with it, so it cannot be fenced by itself.
  if (std::ranges::any_of(leaving, [](Arena const& arena) { return arena.queue.is_gpu(); }))
    Kokkos::fence("sporos::release_temporaries");
  return bytes;
}

} // namespace

Queue queue_of(Instance const& instance) {
  return std::visit([](auto const& exec) { return queue_on(exec); }, instance);
}

Buffer allocate_on(Instance const& instance, char const* label, std::size_t bytes) {
  return std::visit(
      [&]<class Exec>(Exec const& exec) {
        using Bytes = Kokkos::View<char*, typename Exec::memory_space>;
        auto const view = allocate_view<Bytes>(label, bytes, exec, Kokkos::WithoutInitializing);
        return Buffer{{view.data(), [view](void* /*freed with the view*/) {}}, bytes};
      },
      instance);
}

Arena& borrow_from_pool(Context const& context) {
  // A graph would keep the addresses, long after the pool has given them to another call.
  if (std::visit([](auto const& exec) { return is_being_captured(exec); }, context.instance()))
    fail<Error>(context.function(),
                "this call has temporaries, so in a graph it needs a Workspace");
  Queue const queue = queue_of(context.instance());
  std::scoped_lock const lock(pools().mutex);
  Arenas& all = pools().arenas;
  auto found = std::ranges::find_if(
      all, [&](Arena const& arena) { return !arena.is_lent && arena.queue == queue; });
  if (found == all.end()) found = all.emplace(all.end());
  all.splice(all.end(), all, found);
  found->queue = queue;
  found->is_lent = true;
  return *found;
}

void return_to_pool(Context const& context, Arena& arena) {
  Queue const queue = arena.queue;
  if (arena.bytes > most_kept_bytes) {
    context.fence("free_temporaries");
    arena.buffers.clear();
    arena.bytes = 0;
  }
  std::size_t kept = 0;
  {
    std::scoped_lock const lock(pools().mutex);
    arena.is_lent = false;
    for (Arena const& each : pools().arenas) {
      if (!each.is_lent && each.queue.device == queue.device) kept += each.bytes;
    }
  }
  if (kept <= most_kept_bytes) return;
  free_arenas([&](Arena const& oldest) {
    bool const goes = kept > most_kept_bytes && oldest.queue.device == queue.device;
    if (goes) kept -= std::min<std::size_t>(kept, oldest.bytes);
    return goes;
  });
}

} // namespace detail

std::size_t kept_temporaries() {
  std::scoped_lock const lock(detail::pools().mutex);
  std::size_t bytes = 0;
  for (detail::Arena const& arena : detail::pools().arenas) bytes += arena.bytes;
  return bytes;
}

std::size_t release_temporaries() {
  return detail::free_arenas([](detail::Arena const& /*any*/) { return true; });
}

} // namespace sporos

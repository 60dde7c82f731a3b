// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/detail/context.hpp>
#include <sporos/core/errors.hpp>

#include "core/backend/device.hpp"
#include "core/pool.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <string>
#include <utility>
#include <variant>

namespace sporos::detail {
namespace {

template <class Space>
auto bytes_at(void const* address, std::size_t count) {
  return Kokkos::View<char*, Space, Kokkos::MemoryUnmanaged>(
      static_cast<char*>(const_cast<void*>(address)), count);
}

} // namespace

Context::Context(char const* function, Instance instance)
    : function_(function), instance_(std::move(instance)),
      limits_(std::visit([](auto const& exec) { return limits_of(exec); }, instance_)),
      is_profiled_(Kokkos::Tools::profileLibraryLoaded()) {
  if (is_profiled_) Kokkos::Profiling::pushRegion(std::string("sporos::") + function_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): a device that cannot be waited for is lost
Context::~Context() {
  if (is_pooled_) {
    return_to_pool(*this, *arena_);
  } else if (arena_ != nullptr) {
    arena_->is_lent.store(false, std::memory_order_release);
  }
  if (is_profiled_) Kokkos::Profiling::popRegion();
}

// While another thread has the Workspace, this call does without. Waiting for it could hang ranks
// whose threads come in different orders.
void Context::borrow(Arena& arena, Allocator allocator) {
  if (arena.is_lent.exchange(true, std::memory_order_acquire)) return;
  arena_ = &arena;
  allocator_ = allocator;
  Queue const queue = queue_of(instance_);
  Queue const before = std::exchange(arena.queue, queue);
  if (before == queue || !before.is_gpu() || arena.bytes == 0) return;
  // The earlier instance may be gone, and its stream with it, so it cannot be fenced by itself.
  Kokkos::fence(label("move_workspace"));
  if (before.device != queue.device && allocator == nullptr) {
    arena.buffers.clear();
    arena.bytes = 0;
  }
}

std::string Context::label(char const* step) const {
  return std::string("sporos::") + function_ + "::" + step;
}

void Context::fence(char const* step) const {
  if (!is_rehearsing()) wait(step);
}

void Context::wait(char const* step) const {
  std::visit([&](auto const& exec) { exec.fence(label(step)); }, instance_);
}

void* Context::take_bytes(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  if (arena_ == nullptr) {
    arena_ = &borrow_from_pool(*this);
    is_pooled_ = true;
  }
  auto& buffers = arena_->buffers;
  if (depth_ == buffers.size()) buffers.emplace_back();
  Buffer& buffer = buffers[depth_];
  if (buffer.bytes < bytes) {
    if (buffer.memory) wait("grow_workspace");
    arena_->bytes -= std::exchange(buffer, {}).bytes;
    try {
      char const* const name = is_pooled_ ? "sporos::pool::buffer" : "sporos::Workspace::buffer";
      buffer = allocator_ != nullptr ? allocator_(*this, name, bytes)
                                     : allocate_on(instance_, name, bytes);
    } catch (MemoryError const&) {
      throw_memory_error((std::string("sporos::") + function_).c_str(), bytes);
    }
    arena_->bytes += bytes;
  }
  ++depth_;
  return buffer.memory.get();
}

void Context::upload(void* to, void const* from, std::size_t bytes) const {
  if (is_rehearsing()) return;
  std::visit(
      [&]<class Exec>(Exec const& exec) {
        Kokkos::deep_copy(exec, bytes_at<typename Exec::memory_space>(to, bytes),
                          bytes_at<Kokkos::HostSpace>(from, bytes));
      },
      instance_);
  fence("upload");
}

void Context::download(void* to, void const* from, std::size_t bytes) const {
  if (is_rehearsing()) return;
  std::visit(
      [&]<class Exec>(Exec const& exec) {
        Kokkos::deep_copy(exec, bytes_at<Kokkos::HostSpace>(to, bytes),
                          bytes_at<typename Exec::memory_space>(from, bytes));
      },
      instance_);
  fence("download");
}

} // namespace sporos::detail

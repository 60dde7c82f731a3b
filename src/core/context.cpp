// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/sizer.hpp>
#include <sporos/core/errors.hpp>

#include "core/pool.hpp"

#include <Kokkos_Core.hpp>

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>

namespace sporos::detail {
namespace {

Index host_cache_bytes() {
  static Index const bytes = [] {
    Index reported = 0;
#ifdef _SC_LEVEL3_CACHE_SIZE
    reported = std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
#endif
    return reported > 0 ? reported : Index{8} << 20;
  }();
  return bytes;
}

/// What Kokkos's portable interface tells. Back ends that tell more have an overload.
template <class Exec>
DeviceLimits limits_of(Exec const& exec) {
  DeviceLimits limits;
  limits.is_gpu = !can_access<Exec, Kokkos::HostSpace>;
  limits.scratch_per_team =
      limits.is_gpu ? Kokkos::TeamPolicy<Exec>::scratch_size_max(0) : host_scratch_bytes;
  limits.scratch_per_multiprocessor = limits.scratch_per_team;
  if (limits.is_gpu) {
    limits.threads_per_team = limits.threads_per_multiprocessor = 256;
    limits.cache_bytes = Index{8} << 20;
  } else {
    limits.cache_bytes = host_cache_bytes();
  }
  limits.multiprocessors = std::max(1, exec.concurrency() / limits.threads_per_multiprocessor);
  return limits;
}

#ifdef KOKKOS_ENABLE_CUDA
DeviceLimits limits_of(Kokkos::Cuda const& exec) {
  cudaDeviceProp const& device = exec.cuda_device_prop();
  // Kokkos keeps some of a team's scratch for its own reductions.
  static Index const usable = Kokkos::TeamPolicy<Kokkos::Cuda>::scratch_size_max(0);
  return {true,
          device.multiProcessorCount,
          device.warpSize,
          device.maxThreadsPerBlock,
          device.maxThreadsPerMultiProcessor,
          device.maxBlocksPerMultiProcessor,
          device.regsPerMultiprocessor,
          std::min(usable, static_cast<Index>(device.sharedMemPerBlock)),
          static_cast<Index>(device.sharedMemPerMultiprocessor),
          static_cast<Index>(device.reservedSharedMemPerBlock),
          device.l2CacheSize,
          static_cast<Index>(device.sharedMemPerBlockOptin),
          device.major < 8 ? 256 : 128};
}
#endif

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
      buffer =
          allocator_ != nullptr ? allocator_(name, bytes) : allocate_on(instance_, name, bytes);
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

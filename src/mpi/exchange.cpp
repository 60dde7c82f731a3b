// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "mpi/exchange.hpp"

#include "mpi/rows.hpp"

#include <Kokkos_Core.hpp>

#if defined(KOKKOS_ENABLE_CUDA) && defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

namespace sporos::detail::mpi {
namespace {

bool reads_device_memory() {
#if defined(KOKKOS_ENABLE_CUDA) &&                                                                 \
    (defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA))
  static bool const answer = MPIX_Query_cuda_support() == 1; // Open MPI and MPICH name it alike
  return answer;
#else
  return false;
#endif
}

bool needs_staging(Context const& context, Buffers buffers) {
  if (buffers != Buffers::automatic) return buffers == Buffers::staged;
  return context.limits().is_gpu && !reads_device_memory();
}

Index row_bytes(Array const& array) {
  Shape row = array.shape;
  row.extent[0] = 1;
  return row.size() * size_of(array.type);
}

std::size_t bytes_of(Array const& array) {
  return static_cast<std::size_t>(array.shape.size() * size_of(array.type));
}

} // namespace

void* room_in(Context const& context, Buffer& buffer, std::size_t bytes, Allocator allocator) {
  if (buffer.bytes < bytes) {
    buffer = {};
    buffer = allocator(context, "sporos::mpi::Plan::staging", bytes);
  }
  return buffer.memory.get();
}

Exchange::Exchange(Context const& context, Pattern const& pattern, Staging& staging,
                   Neighbours const& destinations, Array const& out, Neighbours const& sources,
                   Array const& in)
    : in_(in), messages_(*pattern.comm, pattern.transport, pattern.number) {
  if (bytes_of(out) == 0 && bytes_of(in) == 0) return;
  void* from = out.data;
  void* to = in.data;
  if (needs_staging(context, pattern.transport.buffers)) {
    Allocator const pinned = &allocate_lasting<Kokkos::SharedHostPinnedSpace>;
    from = room_in(context, staging.out, bytes_of(out), pinned);
    to = room_in(context, staging.in, bytes_of(in), pinned);
    if (bytes_of(in) > 0) staged_in_ = to;
    if (bytes_of(out) > 0) context.download(from, out.data, bytes_of(out));
  } else {
    context.fence("exchange"); // earlier kernels may still write `out`, or use the memory of `in`
  }
  if (context.is_rehearsing()) return;
  messages_.receive(sources, to, row_bytes(in));
  messages_.send(destinations, from, row_bytes(out));
}

Array const& Exchange::wait(Context const& context) {
  messages_.wait();
  if (staged_in_ != nullptr) context.upload(in_.data, staged_in_, bytes_of(in_));
  return in_;
}

Exchange to_owners(Context& context, Pattern const& pattern, Array const& ghosts) {
  Array const incoming = rows_like(context, ghosts.type, ghosts, pattern.incoming_count());
  return {context, pattern, pattern.staging, pattern.owners, ghosts, pattern.users, incoming};
}

Exchange to_ghosts(Context& context, Pattern const& pattern, Array const& ghosts,
                   Array const& owned, PlanData const& incoming) {
  bool const is_whole = &incoming == pattern.incoming.get() && owned.type == ghosts.type;
  Array asked =
      is_whole ? packed_run(owned, pattern.first_incoming, pattern.incoming_count()) : Array{};
  if (!asked) {
    asked = rows_like(context, ghosts.type, ghosts, pattern.incoming_count());
    gather_through(context, incoming, asked, owned, Flow::writes);
  }
  return {context, pattern, pattern.staging, pattern.users, asked, pattern.owners, ghosts};
}

} // namespace sporos::detail::mpi

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/sort.hpp"

#ifdef SPOROS_BACKEND_CUDA

#include "core/messages.hpp"

#include <cub/device/device_radix_sort.cuh>

#include <cstddef>
#include <variant>

namespace sporos::detail {

KeyedValues stable_sort_with_cub(Context& context, KeyedValues pairs, KeyedValues spare,
                                 Index count, int key_bits) {
  Context::Scope const scope(context);
  auto const& exec = std::get<Kokkos::Cuda>(context.instance());
  cub::DoubleBuffer<std::uint32_t> keys(pairs.keys, spare.keys);
  cub::DoubleBuffer<std::uint32_t> values(pairs.values, spare.values);
  auto const require = [&](cudaError_t status) {
    if (status != cudaSuccess) fail<Error>(context.function(), cudaGetErrorString(status));
  };
  std::size_t bytes = 0;
  auto const sort = [&](void* room) {
    require(cub::DeviceRadixSort::SortPairs(room, bytes, keys, values,
                                            static_cast<std::uint32_t>(count), 0, key_bits,
                                            exec.cuda_stream()));
  };
  require(cudaSetDevice(exec.cuda_device()));
  sort(nullptr); // only sets `bytes`
  auto* const room = context.take<std::byte>(static_cast<Index>(bytes));
  if (!context.is_rehearsing()) sort(room);
  return {keys.Current(), values.Current()};
}

} // namespace sporos::detail

#endif

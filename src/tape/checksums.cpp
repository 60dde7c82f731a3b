// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tape/checksums.hpp"

#include <sporos/core/backend/converged.hpp>
#include <sporos/core/detail/atomics.hpp>
#include <sporos/core/detail/launcher.hpp>

#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "tape/tuning.hpp"

#include <algorithm>
#include <sstream>

namespace sporos::detail::tape {

/// `T` has the size of a number.
template <class T>
struct AddHashes {
  Grid<1> grid;
  T const* in;
  T* out; ///< may be null
  std::uint64_t address;
  std::uint64_t* sum;
  Index threads;

  /// The product of the halves keeps changes of several entries from cancelling.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t hash(T bits, Index offset) const {
    std::uint64_t x = bits + ((address + (offset * sizeof(T))) * 0x9E3779B97F4A7C15U);
    x = (x ^ (x >> 32U)) * 0xD6E8FEB86659FD93U;
    return x + ((x >> 32U) * (x & 0xFFFFFFFFU));
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    constexpr int loads = tuning::checksum_loads;
    std::uint64_t total = 0;
    Index number = thread;
    for (; number + ((loads - 1) * threads) < grid.size; number += loads * threads) {
      Index offsets[loads];
      T bits[loads];
      SPOROS_UNROLL
      for (int i = 0; i < loads; ++i) offsets[i] = number + (i * threads);
      grid.map_all(offsets);
      SPOROS_UNROLL
      for (int i = 0; i < loads; ++i) bits[i] = in[offsets[i]];
      SPOROS_UNROLL
      for (int i = 0; i < loads; ++i) total += take(bits[i], offsets[i]);
    }
    for (; number < grid.size; number += threads) {
      Index const offset = grid(number)[0];
      total += take(in[offset], offset);
    }
    total = warp::sum(total);
    if (warp::lane() == 0) DeviceAtomics::add(sum, total);
  }

  void on_host(Index begin, Index end) const {
    AddHashes const own = *this; // no store can change a copy
    Index const step = grid.stride[0][0];
    std::uint64_t total = 0;
    grid.for_each_stretch(begin, end, [&](Offsets<1> first, Index count) {
      for (Index i = 0, at = first[0]; i < count; ++i, at += step)
        total += own.take(own.in[at], at);
    });
    DeviceAtomics::add(sum, total);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t take(T bits, Index offset) const {
    if (out != nullptr) out[offset] = bits;
    return hash(bits, offset);
  }
};

namespace {

void add_hashes(Context const& context, Checksum const& sum, HeldArray const& held, void const* in,
                void* out) {
  if (held.is_empty()) return;
  Array const array = held.array.as_reals();
  AxisSet repeated = 0; // an entry counts once, however it is broadcast
  for (int axis = 0; axis < array.shape.axes; ++axis)
    repeated |= array.stride[axis] == 0 ? 1U << axis : 0;
  Grid<1> const grid(array.shape, memory_order(array, ~repeated), {array.stride});
  DeviceLimits const& device = context.limits();
  Index const teams =
      std::min(ceil_div(grid.size, Index{gpu_team_size} * tuning::checksum_loads),
               Index{device.multiprocessors} * device.threads_per_multiprocessor / gpu_team_size);
  with_size(size_of(array.type), [&]<class T>(T) {
    if constexpr (std::integral<T>) {
      AddHashes<T> const kernel{grid,
                                static_cast<T const*>(in),
                                static_cast<T*>(out),
                                reinterpret_cast<std::uintptr_t>(array.data),
                                sum.get(),
                                teams * gpu_team_size};
      if (device.is_gpu) return for_each_on_gpu(context, "checksum", kernel.threads, kernel);
      for_each_run(context, "checksum", grid.size, 1,
                   [&](Index begin, Index end) { kernel.on_host(begin, end); });
    }
  });
}

} // namespace

Checksum Checksums::blank(Context const& context) {
  constexpr Index count = tuning::checksums_per_block;
  if (!block_ || used_ == count) {
    block_ = pool_.take(count * sizeof(std::uint64_t));
    fill(context, rows_at(block_.get(), Type::uint64, count), 0);
    used_ = 0;
  }
  auto* const sums = reinterpret_cast<std::uint64_t*>(block_.get());
  if (!verdict_) verdict_ = {block_, sums + used_++};
  return {block_, sums + used_++};
}

void Checksums::add(Context const& context, Checksum const& sum, HeldArray const& held,
                    void* copy_to) {
  add_hashes(context, sum, held, held.array.data, copy_to);
}

void Checksums::add_copy(Context const& context, Checksum const& sum, HeldArray const& held,
                         void const* copy) {
  add_hashes(context, sum, held, copy, nullptr);
}

void Checksums::correct(Context const& context, Checksum const& sum, Checksum const& plus,
                        Checksum const& minus) {
  std::uint64_t* const to = sum.get();
  std::uint64_t const* const more = plus.get();
  std::uint64_t const* const less = minus.get();
  for_each(context, "correct_checksum", 1, KOKKOS_LAMBDA(Index) { *to += *more - *less; });
}

void Checksums::compare(Context const& context, Checksum const& a, Checksum const& b,
                        HeldArray const& held) {
  std::ostringstream name;
  name << held.array.name;
  Change const suspect{name.str(), context.function()};
  auto const known = std::find(suspects_.begin(), suspects_.end(), suspect);
  auto const number = static_cast<std::uint64_t>(known - suspects_.begin()) + 1;
  if (known == suspects_.end()) suspects_.push_back(suspect);
  std::uint64_t* const verdict = verdict_.get();
  std::uint64_t const* const first = a.get();
  std::uint64_t const* const second = b.get();
  for_each(
      context, "compare_checksums", 1, KOKKOS_LAMBDA(Index) {
        if (*verdict == 0 && *first != *second) *verdict = number;
      });
}

std::optional<Checksums::Change> Checksums::first_change(Context const& context) const {
  if (suspects_.empty()) return {};
  std::uint64_t number = 0;
  context.download(&number, verdict_.get(), sizeof(number));
  return number == 0 ? std::nullopt : std::optional(suspects_[number - 1]);
}

void Checksums::end_round() {
  block_.reset();
  verdict_.reset();
  suspects_.clear();
}

} // namespace sporos::detail::tape

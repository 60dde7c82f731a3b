// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tape/pool.hpp"

#include <sporos/tape/detail/recorder.hpp>

#include "core/elementwise.hpp"
#include "core/pool.hpp"
#include "tape/tuning.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace sporos::detail::tape {
namespace {

/// A block serves only requests of its own class, so a round that repeats one finds all it needs.
std::size_t size_class(Index bytes) {
  auto const size = static_cast<std::size_t>(std::max(bytes, tuning::alignment));
  std::size_t const step = std::bit_floor(size) / tuning::sizes_per_doubling;
  return (size + step - 1) / step * step;
}

/// The bytes of a dense array as one row of words that divide `alignment`.
Array as_words(HeldArray const& held, Index alignment) {
  Type const type = alignment % 16 == 0  ? Type::complex128
                    : alignment % 8 == 0 ? Type::uint64
                    : alignment % 4 == 0 ? Type::uint32
                                         : Type::uint8;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an array's own address
  return rows_at(reinterpret_cast<void*>(held.addresses.begin), type,
                 held.addresses.bytes() / size_of(type));
}

template <class T>
void copy_changed_bits(Context const& context, Array const& to, Array const& from) {
  T* const out = to.as<T>();
  T const* const in = from.as<T>();
  for_each_element(
      context, "restore",
      KOKKOS_LAMBDA(Offsets<2> at) {
        if (out[at[0]] != in[at[1]]) out[at[0]] = in[at[1]];
      },
      to, from);
}

} // namespace

Block Pool::take(Index bytes) {
  std::size_t const size = size_class(bytes);
  // The one that was used last, so that the others come to be freed.
  auto const after = idle_.upper_bound(size);
  bool const is_there = after != idle_.begin() && std::prev(after)->first == size;
  Buffer buffer = is_there ? idle_.extract(std::prev(after)).mapped().buffer : allocate(size);
  auto* const memory = static_cast<std::byte*>(buffer.memory.get());
  return {memory, [this, buffer = std::move(buffer)](std::byte* /*memory*/) mutable {
            std::size_t const key = buffer.bytes;
            idle_.emplace(key, Idle{std::move(buffer), round_});
          }};
}

Block Pool::take_for(Interval const& addresses) {
  Block block = take(addresses.bytes() + tuning::alignment);
  return {block, block.get() + (addresses.begin % tuning::alignment)};
}

Pooled Pool::take_like(HeldArray const& model) {
  if (model.is_empty()) return {model.array};
  if (model.is_dense) {
    Block block = take_for(model.addresses);
    return {model.moved(model.addresses.begin, block.get()), block};
  }
  Pooled packed{model.array, take(model.bytes())};
  packed.array.data = packed.block.get();
  packed.array.stride = packed_strides(model.array.shape, memory_order(model.array));
  return packed;
}

void Pool::end_round() {
  ++round_;
  free_idle_since(round_ - tuning::idle_rounds);
}

Buffer Pool::allocate(std::size_t bytes) {
  auto const attempt = [&] {
    Buffer buffer = allocate_on(instance_, "sporos::Tape::buffer", bytes);
    bytes_ += bytes;
    return buffer;
  };
  try {
    return attempt();
  } catch (MemoryError const&) {
    free_idle_since(round_ + 1);
    return attempt();
  }
}

void Pool::free_idle_since(Index round) {
  std::erase_if(idle_, [&](auto const& entry) {
    if (entry.second.round >= round) return false;
    bytes_ -= entry.first;
    return true;
  });
}

void copy_bits(Context const& context, Array const& to, Array const& from) {
  HeldArray const out(to);
  HeldArray const in(from);
  if (out.is_empty()) return;
  if (!out.is_dense || to.stride != from.stride) return copy(context, to, from);
  Index const alignment = out.addresses.begin | in.addresses.begin | out.addresses.bytes();
  copy(context, as_words(out, alignment), as_words(in, alignment));
}

void copy_changes(Context const& context, Array const& to, Array const& from) {
  with_size(size_of(to.as_reals().type), [&]<class T>(T) {
    if constexpr (std::integral<T>) copy_changed_bits<T>(context, to.as_reals(), from.as_reals());
  });
}

Pooled copy_of(Context const& context, Pool& pool, HeldArray const& held) {
  Pooled copy = pool.take_like(held);
  copy_bits(context, copy.array, held.array);
  return copy;
}

void clear_array(Context const& context, Array const& array) {
  fill(context, array, 0);
}

} // namespace sporos::detail::tape

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/global_memory.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/backend/scratch_atomics.hpp>

#include <sporos/core/detail/launcher.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>

namespace sporos::detail {

/// Sums a team's terms in scratch, by the sector of memory that they go to, and then adds each
/// sector once. It goes by addresses, and so serves a kernel that adds to many arrays, where a
/// `TeamCache` serves one. The first sector to reach a line keeps it, and any other goes straight
/// to memory.
template <class Real>
class LineCache {
  using Tag = unsigned long long;
  static constexpr int sector_bytes = 32;
  static constexpr int width = pack_bytes / sizeof(Real);
  using Cells = Pack<Real, width>;

public:
  static constexpr Index line_bytes = sector_bytes + sizeof(Tag);

  /// The team must pass a barrier before it adds, and another before it flushes.
  KOKKOS_FORCEINLINE_FUNCTION LineCache(std::byte* scratch, int line_bits, int rank)
      : sums_(scratch), tags_(reinterpret_cast<Tag*>(scratch + (sector_bytes << line_bits))),
        line_bits_(line_bits) {
    auto* const all = reinterpret_cast<Cells*>(scratch);
    int const count = static_cast<int>((line_bytes << line_bits) / pack_bytes);
    for (int i = rank; i < count; i += gpu_team_size) all[i] = {};
  }

  /// Adds to two cells, which are often in one sector.
  KOKKOS_FORCEINLINE_FUNCTION void add(Real* const (&cells)[2], Real const (&terms)[2]) const {
    Tag sector = 0;
    Tag held = 0;
    SPOROS_UNROLL
    for (int i = 0; i < 2; ++i) {
      auto const address = static_cast<Tag>(reinterpret_cast<std::uintptr_t>(cells[i]));
      auto const low = static_cast<unsigned>(address);
      unsigned const line = (low / sector_bytes * 0x9E3779B1U) >> (32 - line_bits_);
      if (Tag const own = address & ~Tag{sector_bytes - 1}; i == 0 || own != sector) {
        sector = own;
        held = ScratchAtomics::exchange_if<Tag>(tags_ + line, 0, sector);
      }
      if (held == 0 || held == sector) {
        std::byte* const sum = sums_ + (line * sector_bytes) + (low % sector_bytes);
        ScratchAtomics::add(reinterpret_cast<Real*>(sum), terms[i]);
      } else {
        add_to_global(cells[i], -(0 - terms[i])); // a zero as -0.0, which leaves -0.0 as it is
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void flush(int rank) const {
    constexpr int packs = sector_bytes / pack_bytes;
    SPOROS_UNROLL_BY_2
    for (int i = rank; i < packs << line_bits_; i += gpu_team_size) {
      Tag const address = tags_[i / packs] + ((i % packs) * pack_bytes);
      // NOLINTNEXTLINE(performance-no-int-to-ptr): a tag is an address
      add_nonzero_to_global(reinterpret_cast<Real*>(address), reinterpret_cast<Cells*>(sums_)[i]);
    }
  }

private:
  std::byte* sums_;
  Tag* tags_; ///< the address of each line's sector, or 0
  int line_bits_;
};

} // namespace sporos::detail

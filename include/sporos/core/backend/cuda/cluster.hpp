// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <cstring>

namespace sporos::detail {

/// Serves one exchange within a cluster. It lies at the same place in each team's scratch, and
/// counts the bytes that arrive. Unlike a barrier, this needs no fence on global memory.
struct alignas(16) Mailbox {
  std::uint64_t state;

  /// All threads call this, as early as they can.
  KOKKOS_FORCEINLINE_FUNCTION void open(int thread) {
    if (thread == 0) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\n"
                   "fence.mbarrier_init.release.cluster;" ::"r"(address(this))
                   : "memory");
    }
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  }

  /// All threads call this before any sends.
  KOKKOS_FORCEINLINE_FUNCTION static void wait_until_all_are_open() {
    asm volatile("barrier.cluster.wait;" ::: "memory");
  }

  /// Writes `value` to where team `rank` has what this team has at `place`.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void send(int rank, T* place, T const& value) {
    static_assert(sizeof(T) % 8 == 0);
    std::uint64_t words[sizeof(T) / 8];
    std::memcpy(words, &value, sizeof(T));
    for (unsigned i = 0; i < sizeof(T) / 8; ++i) {
      asm volatile(
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];" ::"r"(
              in_team(place, rank) + (8 * i)),
          "l"(words[i]), "r"(in_team(this, rank))
          : "memory");
    }
  }

  /// Returns once the expected bytes can be read. Thread 0 of each team must call this.
  KOKKOS_FORCEINLINE_FUNCTION void receive(int thread, int expected_bytes) {
    if (thread == 0) {
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address(this)),
                   "r"(expected_bytes)
                   : "memory");
    }
    for (unsigned is_done = 0; is_done == 0;) {
      asm volatile("{ .reg .pred done;\n"
                   "mbarrier.try_wait.parity.shared::cta.b64 done, [%1], 0;\n"
                   "selp.u32 %0, 1, 0, done; }"
                   : "=r"(is_done)
                   : "r"(address(this))
                   : "memory");
    }
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION static unsigned address(void const* own) {
    return static_cast<unsigned>(__cvta_generic_to_shared(own));
  }

  KOKKOS_FORCEINLINE_FUNCTION static unsigned in_team(void const* own, int rank) {
    unsigned other = 0;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(other) : "r"(address(own)), "r"(rank));
    return other;
  }
};

} // namespace sporos::detail

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace sporos::detail {

/// The exchange of a team with itself.
struct alignas(16) Mailbox {
  std::uint64_t state;

  KOKKOS_FORCEINLINE_FUNCTION void open(int /*thread*/) {}
  KOKKOS_FORCEINLINE_FUNCTION static void wait_until_all_are_open() {}
  KOKKOS_FORCEINLINE_FUNCTION void receive(int /*thread*/, int /*expected_bytes*/) {}

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void send(int /*rank*/, T* place, T const& value) {
    *place = value;
  }
};

} // namespace sporos::detail

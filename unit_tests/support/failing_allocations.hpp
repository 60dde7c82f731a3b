// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/errors.hpp>
#include <sporos/core/temporaries.hpp>

#include <Kokkos_Core.hpp>
#include <boost/test/unit_test.hpp>

#include <cstdint>
#include <new>
#include <string_view>

namespace support {

/// While it lives, the allocations that are labelled `sporos::...` fail, but for the first few.
/// It empties the pools, so that every temporary is such an allocation.
class FailingAllocation {
public:
  explicit FailingAllocation(int which) {
    sporos::release_temporaries();
    left() = which;
    Kokkos::Tools::Experimental::set_allocate_data_callback(on_allocate);
  }
  FailingAllocation(FailingAllocation const&) = delete;
  FailingAllocation& operator=(FailingAllocation const&) = delete;
  ~FailingAllocation() { Kokkos::Tools::Experimental::set_callbacks(before_); }

  [[nodiscard]] static bool has_failed() { return left() < 0; }

private:
  static int& left() {
    static int count = 0;
    return count;
  }

  template <class Space>
  static bool give_back(std::string_view space, void const* address, std::uint64_t bytes) {
    if (space != Space::name()) return false;
    Space().deallocate(const_cast<void*>(address), bytes);
    return true;
  }

  static void on_allocate(Kokkos_Profiling_SpaceHandle space, char const* label,
                          void const* address, std::uint64_t bytes) {
    if (!std::string_view(label).starts_with("sporos::") || left()-- > 0) return;
    if (!give_back<Kokkos::HostSpace>(space.name, address, bytes))
      give_back<Kokkos::DefaultExecutionSpace::memory_space>(space.name, address, bytes);
    throw std::bad_alloc();
  }

  Kokkos::Tools::Experimental::EventSet before_ = Kokkos::Tools::Experimental::get_callbacks();
};

/// Makes the first allocation of `call` fail, then the second, and so on until it gets through.
/// Each failure must be a `MemoryError` that leaves `state()` as it was. Returns their number.
template <class Call, class State>
int survived_failures(Call const& call, State const& state) {
  auto const before = state();
  for (int which = 0;; ++which) {
    bool threw = false;
    {
      FailingAllocation const failing(which);
      try {
        call();
      } catch (sporos::MemoryError const&) {
        threw = true;
      }
    }
    BOOST_TEST_REQUIRE(threw == FailingAllocation::has_failed(), "allocation " << which);
    if (!threw) return which;
    BOOST_TEST_REQUIRE((state() == before), "a write came before allocation " << which);
  }
}

} // namespace support

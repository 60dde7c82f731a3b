// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/function_ref.hpp>
#include <sporos/core/errors.hpp>
#include <sporos/sporos.h>

// Between exceptions and the statuses of the C interface.

namespace sporos::detail::bindings {

/// What C++ refuses when it compiles.
class TypeError : public Error {
public:
  using Error::Error;
};

class DeviceError : public Error {
public:
  using Error::Error;
};

class NotInitialized : public Error {
public:
  using Error::Error;
};

/// Runs `work`, and turns what it throws into a status and the thread's message.
sporos_status status_of(FunctionRef<void()> work) noexcept;

/// Throws `NotInitialized` unless Kokkos runs.
void require_running(char const* function);

/// Throws `Error` for a null pointer.
void require_given(char const* function, void const* pointer, char const* name);

} // namespace sporos::detail::bindings

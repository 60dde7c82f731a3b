// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bindings/status.hpp"

#include "core/messages.hpp"

#include <Kokkos_Core.hpp>

#include <cstdio>
#include <new>

namespace sporos::detail::bindings {
namespace {

/// Of a fixed size, so that reporting a lack of memory takes none.
thread_local char last_message[1024] = "";

sporos_status failed(sporos_status status, char const* text) {
  std::snprintf(last_message, sizeof last_message, "%s", text);
  return status;
}

} // namespace

sporos_status status_of(FunctionRef<void()> work) noexcept {
  try {
    work();
    return SPOROS_OK;
  } catch (ShapeError const& error) {
    return failed(SPOROS_SHAPE_ERROR, error.what());
  } catch (IndexError const& error) {
    return failed(SPOROS_INDEX_ERROR, error.what());
  } catch (AliasError const& error) {
    return failed(SPOROS_ALIAS_ERROR, error.what());
  } catch (LimitError const& error) {
    return failed(SPOROS_LIMIT_ERROR, error.what());
  } catch (MemoryError const& error) {
    return failed(SPOROS_MEMORY_ERROR, error.what());
  } catch (TypeError const& error) {
    return failed(SPOROS_TYPE_ERROR, error.what());
  } catch (DeviceError const& error) {
    return failed(SPOROS_DEVICE_ERROR, error.what());
  } catch (NotInitialized const& error) {
    return failed(SPOROS_NOT_INITIALIZED, error.what());
  } catch (Error const& error) {
    return failed(SPOROS_ARGUMENT_ERROR, error.what());
  } catch (std::bad_alloc const&) {
    return failed(SPOROS_MEMORY_ERROR, "sporos: the host is out of memory");
  } catch (std::exception const& error) {
    return failed(SPOROS_INTERNAL_ERROR, error.what());
  } catch (...) {
    return failed(SPOROS_INTERNAL_ERROR, "sporos: an exception of unknown type");
  }
}

void require_running(char const* function) {
  if (Kokkos::is_finalized()) fail<NotInitialized>(function, "Kokkos has been finalized");
  if (!Kokkos::is_initialized()) fail<NotInitialized>(function, "call sporos_initialize first");
}

void require_given(char const* function, void const* pointer, char const* name) {
  if (pointer == nullptr) fail<Error>(function, '"', name, "\" is a null pointer");
}

} // namespace sporos::detail::bindings

char const* sporos_last_error() {
  return sporos::detail::bindings::last_message;
}

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The functions of sporos.h that start and end Kokkos, and those of contexts.

#include <sporos/core/temporaries.hpp>
#include <sporos/sporos.h>

#include "bindings/handles.hpp"
#include "bindings/status.hpp"
#include "core/messages.hpp"

#include <mutex>
#include <optional>
#include <utility>

namespace sporos::detail::bindings {
namespace {

std::mutex starting;
bool owns_kokkos = false;

void start_kokkos(std::optional<int> device) {
  char const* const function = "initialize";
  std::scoped_lock const lock(starting);
  if (Kokkos::is_finalized())
    fail<NotInitialized>(function, "Kokkos has been finalized, and cannot start again");
  if (device && !has_gpu) fail<DeviceError>(function, "this build has no GPU");
  if (device && (*device < 0 || *device >= Kokkos::num_devices()))
    fail<DeviceError>(function, "there is no GPU ", *device);
  if (!Kokkos::is_initialized()) {
    Kokkos::InitializationSettings settings;
    settings.set_disable_warnings(true); // It would ask for OMP_PROC_BIND in the caller's program.
    if (device) settings.set_device_id(*device);
    Kokkos::initialize(settings);
    owns_kokkos = true;
  }
  if (device && *device != Kokkos::device_id()) {
    fail<DeviceError>(function, "GPU ", *device, " was asked for, but Kokkos runs on GPU ",
                      Kokkos::device_id(), ", and serves one in a process");
  }
}

} // namespace
} // namespace sporos::detail::bindings

using namespace sporos::detail::bindings;

sporos_status sporos_initialize() {
  return status_of([] { start_kokkos(std::nullopt); });
}

sporos_status sporos_initialize_on(int device) {
  return status_of([&] { start_kokkos(device); });
}

sporos_status sporos_finalize() {
  return status_of([] {
    std::scoped_lock const lock(starting);
    if (std::exchange(owns_kokkos, false) && !Kokkos::is_finalized()) Kokkos::finalize();
  });
}

char const* sporos_version() {
  return SPOROS_VERSION_STRING;
}

char const* sporos_backend() {
  return Device::name();
}

sporos_status sporos_release_temporaries() {
  return status_of([] {
    require_running("release_temporaries");
    sporos::release_temporaries();
  });
}

sporos_status sporos_context_create(sporos_context** context, void* stream) {
  return status_of([&] {
    char const* const function = "context_create";
    require_running(function);
    require_given(function, static_cast<void*>(context), "context");
    *context =
        new sporos_context{Handle(std::make_shared<Device>(instance_on_stream(function, stream)))};
  });
}

void sporos_context_destroy(sporos_context* context) {
  delete context;
}

sporos_status sporos_synchronize(sporos_context const* context) {
  return status_of([&] {
    require_running("synchronize");
    (context != nullptr ? context->instance.get<Device>() : Device()).fence("sporos::synchronize");
  });
}

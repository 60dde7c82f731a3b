// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "running.hpp"

#include <nanobind/nanobind.h>

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <thread>

// Null unless Kokkos has OpenMP.
extern "C" [[gnu::weak, gnu::visibility("default")]] int omp_pause_resource_all(int kind);

namespace sporos::python {
namespace {

std::atomic<int> calls_at_work = 0;

PyObject* exception_for(sporos_status status) {
  switch (status) {
  case SPOROS_INDEX_ERROR: return PyExc_IndexError;
  case SPOROS_TYPE_ERROR: return PyExc_TypeError;
  case SPOROS_MEMORY_ERROR: return PyExc_MemoryError;
  case SPOROS_NOT_INITIALIZED:
  case SPOROS_INTERNAL_ERROR: return PyExc_RuntimeError;
  default: return PyExc_ValueError;
  }
}

void raise_if_failed(sporos_status status) {
  if (status == SPOROS_OK) return;
  PyErr_SetString(exception_for(status), sporos_last_error());
  throw nanobind::python_error();
}

/// Daemon threads may still be in a call, but can begin no other.
void finalize_when_idle() {
  while (calls_at_work > 0) std::this_thread::yield();
  sporos_finalize();
}

/// A forked child would wait for OpenMP's threads, which it does not have. They start again on use.
void end_openmp_threads() {
  constexpr int soft_pause = 1;
  if (omp_pause_resource_all != nullptr) omp_pause_resource_all(soft_pause);
}

void start(std::optional<int> gpu) {
  static bool is_running = false; // The GIL guards both.
  static std::optional<int> running_on;
  if (is_running && (!gpu || gpu == running_on)) return;
  raise_if_failed(gpu ? sporos_initialize_on(*gpu) : sporos_initialize());
  if (!is_running) {
    Py_AtExit(finalize_when_idle);
    pthread_atfork(end_openmp_threads, nullptr, [] { calls_at_work = 0; });
  }
  is_running = true;
  running_on = gpu;
}

/// While Python exits, it ends a thread that asks for the GIL by unwinding its stack, which would
/// abort in nanobind's frames. Such a thread sleeps instead, as it does from Python 3.14 on.
void take_gil(PyThreadState* thread) {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    for (;;) pause();
  }
}

} // namespace

void run(std::optional<int> gpu, detail::FunctionRef<sporos_status()> call) {
  start(gpu);
  ++calls_at_work;
  PyThreadState* const thread = PyEval_SaveThread();
  sporos_status const status = call();
  --calls_at_work;
  take_gil(thread);
  raise_if_failed(status);
}

} // namespace sporos::python

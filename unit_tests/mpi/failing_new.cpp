// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "mpi/failing_new.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <optional>

namespace mpi_test {
namespace {

thread_local std::optional<int> news_left;

[[maybe_unused]] bool grants(std::size_t bytes) {
  return bytes < 4096 || !news_left || --*news_left >= 0;
}

} // namespace

FailingNew::FailingNew(int granted) {
  news_left = granted;
}

FailingNew::~FailingNew() {
  news_left.reset();
}

bool FailingNew::has_failed() {
  return news_left.value_or(0) < 0;
}

} // namespace mpi_test

#ifndef __CUDA_ARCH__ // nvcc would compile these for the device too
// NOLINTBEGIN(cppcoreguidelines-no-malloc)
void* operator new(std::size_t bytes, std::align_val_t alignment,
                   std::nothrow_t const& /*tag*/) noexcept {
  try {
    return mpi_test::grants(bytes) ? operator new(bytes, alignment) : nullptr;
  } catch (std::bad_alloc const&) {
    return nullptr;
  }
}

void* operator new(std::size_t bytes, std::nothrow_t const& /*tag*/) noexcept {
  return mpi_test::grants(bytes) ? std::malloc(std::max<std::size_t>(bytes, 1)) : nullptr;
}

void* operator new(std::size_t bytes) {
  if (void* const memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}
// NOLINTEND(cppcoreguidelines-no-malloc)
#endif

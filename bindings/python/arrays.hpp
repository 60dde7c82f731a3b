// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/sporos.h>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>
#include <optional>
#include <vector>

namespace sporos::python {

namespace nb = nanobind;

struct Context {
  nb::object stream; ///< kept alive, and freed after the handle
  std::unique_ptr<sporos_context, void (*)(sporos_context*)> handle{nullptr,
                                                                    sporos_context_destroy};
};

struct Plan {
  std::unique_ptr<sporos_plan, void (*)(sporos_plan*)> handle{nullptr, sporos_plan_destroy};
};

/// The arrays of one call, or of one stack. It keeps their memory alive.
class Arrays {
public:
  /// The descriptions must not move, so this is the most that can be added.
  explicit Arrays(std::size_t most) {
    described_.reserve(most);
    held_.reserve(most);
  }

  /// Takes a DLPack capsule or what exports one, a `Plan` or a `Stack`. None gives null.
  sporos_array const* add(nb::handle array, char const* name);

  [[nodiscard]] std::vector<sporos_array> const& described() const { return described_; }
  [[nodiscard]] std::optional<int> gpu() const { return gpu_; }

private:
  std::vector<sporos_array> described_;
  std::vector<nb::ndarray<nb::ro>> held_;
  std::optional<int> gpu_;
};

struct Stack {
  Arrays members;
  std::unique_ptr<sporos_stack, void (*)(sporos_stack*)> handle{nullptr, sporos_stack_destroy};
};

/// The most arrays that options hold.
inline constexpr std::size_t option_arrays = 8;

/// From keyword arguments, among which None means the default.
sporos_options read_options(nb::dict const& given, Arrays& arrays);

} // namespace sporos::python

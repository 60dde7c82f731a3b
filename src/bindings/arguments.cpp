// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bindings/arguments.hpp"

#include <sporos/core/detail/overlap.hpp>

#include "bindings/handles.hpp"
#include "bindings/staging.hpp"
#include "core/messages.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

namespace sporos::detail::bindings {
namespace {

static_assert(SPOROS_MAX_RANK == max_rank);
static_assert(SPOROS_COMPLEX128 - SPOROS_INT8 == static_cast<int>(Type::complex128));

/// Offsets in bytes stay well inside 64 bits below this many elements.
constexpr double most_elements = 0x1p56;

char const* name_of_kind(type_rules::Kind kind) {
  static constexpr char const* names[] = {
      "int8",   "uint8",   "int16",    "uint16",  "int32",   "uint32",    "int64",
      "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};
  return kind.is_bool ? "bool" : names[static_cast<int>(kind.type)];
}

char const* name_of_memory(sporos_memory memory) {
  return memory == SPOROS_HOST ? "the host" : "the device";
}

type_rules::Kind kind_from(char const* function, sporos_type type, Name const& name) {
  if (type == SPOROS_BOOL) return type_rules::kind_of<bool>;
  if (type == SPOROS_PLAN || type == SPOROS_STACK)
    fail<TypeError>(function, name, " cannot be a ", type == SPOROS_PLAN ? "plan" : "stack");
  if (type < SPOROS_INT8 || type > SPOROS_COMPLEX128)
    fail<TypeError>(function, name, " has the unknown type ", type);
  return {static_cast<Type>(type - SPOROS_INT8)};
}

/// An axis of one entry gets the stride that it has in a dense array, since the caller's may be
/// any number. So do all axes of an empty array.
void read_axes(char const* function, sporos_array const& given, Array& array) {
  if (given.rank < 0) fail<ShapeError>(function, array.name, " has rank ", given.rank);
  if (given.rank > max_rank)
    fail<LimitError>(function, array.name, " has rank ", given.rank, ", but the most is 6");
  array.shape.axes = given.rank + 1;
  std::copy_n(given.extents, given.rank, array.shape.extent);
  array.shape.extent[given.rank] = 1;
  array.stride[given.rank] = 1;

  double elements = 1;
  bool is_empty = false;
  for (int axis = 0; axis < given.rank; ++axis) {
    Index const extent = given.extents[axis];
    if (extent < 0) fail<ShapeError>(function, array.name, " has a negative extent: ", array.shape);
    elements *= static_cast<double>(std::max<Index>(extent, 1));
    is_empty = is_empty || extent == 0;
  }
  if (elements > most_elements)
    fail<LimitError>(function, array.name, " has shape ", array.shape, ", which is too large");

  Index dense = 1;
  for (int axis = given.rank - 1; axis >= 0; --axis) {
    Index const extent = given.extents[axis];
    Index const stride = is_empty || extent == 1 ? dense : given.strides[axis];
    if (std::abs(static_cast<double>(stride)) * static_cast<double>(extent) > most_elements)
      fail<LimitError>(function, array.name, " has the stride ", stride, ", which is too large");
    array.stride[axis] = stride;
    dense *= std::max<Index>(extent, 1);
  }
}

} // namespace

Name name_from(char const* literal) {
  return {literal, [](void const* text) { return std::string(static_cast<char const*>(text)); }};
}

Arguments::Arguments(char const* function, sporos_context const* on, sporos_options const* options,
                     unsigned taken)
    : function_(function), options_(checked_options(function, options, taken)), on_(on) {
  require_running(function);
}

std::optional<int> Arguments::axis() const {
  if (options_.axis == 0 && options_.has_axis == 0) return std::nullopt;
  return options_.axis;
}

void Arguments::check_memory(sporos_array const& given, Name const& name) const {
  if (given.memory != SPOROS_HOST && given.memory != SPOROS_DEVICE)
    fail<DeviceError>(function_, name, " is in the unknown memory ", given.memory);
  if (given.memory == SPOROS_DEVICE && !has_gpu) {
    fail<DeviceError>(function_, name, " is on a device, but this build runs on the host alone (",
                      Host::name(), ")");
  }
}

Argument Arguments::checked(sporos_array const* given, char const* name) const {
  require_given(function_, given, name);
  Argument argument;
  argument.name = name_from(name);
  argument.kind = kind_from(function_, given->type, argument.name);
  argument.type = argument.kind.type;
  read_axes(function_, *given, argument);
  check_memory(*given, argument.name);
  if (argument.shape.size() == 0) return argument;

  argument.data = given->data;
  if (given->data == nullptr)
    fail<Error>(function_, argument.name, " has shape ", argument.shape, ", but its data is null");
  int const alignment = size_of(argument.as_reals().type);
  if (reinterpret_cast<std::uintptr_t>(given->data) % alignment != 0)
    fail<Error>(function_, argument.name, " is not aligned to ", alignment, " bytes");
  if (!may_reach(given->memory, given->data)) {
    fail<DeviceError>(function_, argument.name, " is said to be on ", name_of_memory(given->memory),
                      ", which cannot reach its memory");
  }
  return argument;
}

void Arguments::join(sporos_memory memory, char const* name) {
  if (first_name_ == nullptr) {
    first_name_ = name;
    memory_ = memory;
  } else if (memory != memory_) {
    fail<DeviceError>(function_, '"', name, "\" is on ", name_of_memory(memory), ", but \"",
                      first_name_, "\" is on ", name_of_memory(memory_));
  }
}

Argument Arguments::unstaged(sporos_array const* given, char const* name) {
  Argument argument = checked(given, name);
  join(given->memory, name);
  return argument;
}

Array Arguments::readable(Array const& array) {
  if (!needs_staging(array)) return array;
  if (array.on_host)
    fail<Error>(function_, array.name, " has a negative stride, so it must be on the device");
  return staged(context(), array);
}

Argument Arguments::array(sporos_array const* given, char const* name) {
  Argument const argument = unstaged(given, name);
  return {readable(argument), argument.kind};
}

Argument Arguments::output(sporos_array const* given, char const* name) {
  Argument argument = unstaged(given, name);
  for (auto const& other : staged_outputs_) require_disjoint(function_, argument, other.first);
  if (!needs_staging(argument)) return argument;
  require_distinct_elements(function_, argument);
  return {staged_outputs_.emplace_back(argument, staged(context(), argument)).second,
          argument.kind};
}

Argument Arguments::optional_output(sporos_array const* given, char const* name) {
  return given != nullptr ? output(given, name) : Argument{};
}

void Arguments::finish() {
  for (auto const& [original, temporary] : staged_outputs_)
    write_back(context(), original, temporary);
}

Argument Arguments::optional(sporos_array const* given, char const* name) {
  return given != nullptr ? array(given, name) : Argument{};
}

Argument Arguments::values(sporos_array const* given, char const* name) {
  if (given == nullptr || given->rank != 0 || given->memory != SPOROS_HOST)
    return array(given, name);
  Argument argument = checked(given, name);
  argument.data = std::memcpy(value_, argument.data, size_of(argument.type));
  if (needs_staging(argument)) return array(given, name);
  argument.on_host = true;
  return argument;
}

Argument Arguments::anywhere(sporos_array const* given, char const* name) {
  Argument argument = checked(given, name);
  argument.on_host = given->memory == SPOROS_HOST && memory_ == SPOROS_DEVICE;
  if (!argument.on_host) join(given->memory, name);
  return argument;
}

void const* Arguments::handle(sporos_array const* given, char const* name, sporos_type type) {
  if (given == nullptr || given->type != type) return nullptr;
  require_given(function_, given->data, name);
  join(given->memory, name);
  return given->data;
}

sporos_plan const* Arguments::plan(sporos_array const* given, char const* name) {
  return static_cast<sporos_plan const*>(handle(given, name, SPOROS_PLAN));
}

sporos_stack const* Arguments::stack(sporos_array const* given, char const* name) {
  return static_cast<sporos_stack const*>(handle(given, name, SPOROS_STACK));
}

Context& Arguments::context() {
  if (context_) return *context_;
  if (memory_ == SPOROS_HOST) return context_.emplace(function_, Instance(Host()));
  return context_.emplace(function_,
                          Instance(on_ != nullptr ? on_->instance.get<Device>() : Device()));
}

void Arguments::require(bool holds, Name const& name, type_rules::Kind kind,
                        char const* rule) const {
  if (!holds) fail<TypeError>(function_, name, " holds ", name_of_kind(kind), ", but ", rule);
}

void Arguments::require(bool holds, Argument const& argument, char const* rule) const {
  require(holds || !argument, argument.name, argument.kind, rule);
}

void Arguments::require_convertible(Argument const& to, Argument const& from) const {
  if (!to) return;
  require(type_rules::keeps_imaginary_part(to.kind, from.kind), from,
          "complex values cannot go into a real array");
  require(type_rules::keeps_magnitude(to.kind, from.kind), from,
          "numbers cannot go into an array of bool");
}

void Arguments::require_indices(Argument const& indices) const {
  require(type_rules::can_index(indices.kind), indices, "must hold integers");
}

void Arguments::refuse_clamp_and_wrap(char const* reason) const {
  if (bounds() > Bounds::skip) fail<Error>(function_, "the bounds clamp and wrap ", reason);
}

} // namespace sporos::detail::bindings

sporos_array sporos_dense(void const* data, sporos_type type, sporos_memory memory, int rank,
                          int64_t const* extents) {
  sporos_array array{const_cast<void*>(data), type, memory, rank, {}, {}};
  if (rank > SPOROS_MAX_RANK) return array; // Any call refuses it, as it does a negative extent.
  std::uint64_t stride = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    array.extents[axis] = extents != nullptr ? extents[axis] : -1;
    array.strides[axis] = static_cast<int64_t>(stride);
    stride *= static_cast<std::uint64_t>(array.extents[axis]);
  }
  return array;
}

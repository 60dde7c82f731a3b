// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "arrays.hpp"

#include <algorithm>
#include <bit>

namespace sporos::python {
namespace {

/// 0 if Sporos has no such type.
sporos_type type_from(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  if (type.lanes != 1 || type.bits < 8 || !std::has_single_bit(type.bits)) return 0;
  int const doublings = std::countr_zero(type.bits) - 3;
  auto const one_of = [&](sporos_type of8, sporos_type of16, sporos_type of32, sporos_type of64,
                          sporos_type of128) {
    sporos_type const types[] = {of8, of16, of32, of64, of128};
    return types[doublings];
  };
  switch (static_cast<Code>(type.code)) {
  case Code::Int: return one_of(SPOROS_INT8, SPOROS_INT16, SPOROS_INT32, SPOROS_INT64, 0);
  case Code::UInt: return one_of(SPOROS_UINT8, SPOROS_UINT16, SPOROS_UINT32, SPOROS_UINT64, 0);
  case Code::Float: return one_of(0, SPOROS_FLOAT16, SPOROS_FLOAT32, SPOROS_FLOAT64, 0);
  case Code::Bfloat: return one_of(0, SPOROS_BFLOAT16, 0, 0, 0);
  case Code::Complex: return one_of(0, 0, 0, SPOROS_COMPLEX64, SPOROS_COMPLEX128);
  case Code::Bool: return one_of(SPOROS_BOOL, 0, 0, 0, 0);
  default: return 0;
  }
}

bool is_on_host(int device) {
  return device == nb::device::cpu::value || device == nb::device::cuda_host::value ||
         device == nb::device::rocm_host::value;
}

} // namespace

sporos_array const* Arrays::add(nb::handle array, char const* name) {
  if (array.is_none()) return nullptr;
  if (nb::isinstance<Plan>(array)) return sporos_plan_array(nb::cast<Plan&>(array).handle.get());
  if (nb::isinstance<Stack>(array)) return sporos_stack_array(nb::cast<Stack&>(array).handle.get());
  if (held_.size() == held_.capacity()) nb::raise("sporos: too many arrays");

  nb::ndarray<nb::ro> view;
  if (!nb::try_cast(array, view, false) || type_from(view.dtype()) == 0) {
    nb::raise_type_error("sporos: \"%s\" is no array of numbers of a type that Sporos has, in the "
                         "machine's byte order and with strides of whole elements",
                         name);
  }
  bool const on_host = is_on_host(view.device_type());
  if (!on_host && gpu_.value_or(view.device_id()) != view.device_id()) {
    PyErr_Format(PyExc_ValueError, "sporos: \"%s\" is on another GPU than the arrays before it",
                 name);
    throw nb::python_error();
  }
  if (!on_host) gpu_ = view.device_id();

  sporos_array& described = described_.emplace_back();
  described.data = const_cast<void*>(view.data());
  described.type = type_from(view.dtype());
  described.memory = on_host ? SPOROS_HOST : SPOROS_DEVICE;
  described.rank = static_cast<int>(view.ndim());
  for (int axis = 0; axis < std::min(described.rank, SPOROS_MAX_RANK); ++axis) {
    described.extents[axis] = static_cast<std::int64_t>(view.shape(axis));
    // CuPy divides a negative number of bytes as if it were unsigned. Going back to bytes mends it.
    int const size = view.dtype().bits / 8;
    described.strides[axis] =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(view.stride(axis)) * size) / size;
  }
  held_.push_back(std::move(view));
  return &described;
}

} // namespace sporos::python

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Turns Fortran's array descriptors into those of sporos.h, and keeps the module's last message.

#include <sporos/sporos.h>

#define _Bool bool // gfortran's header uses C's name.
#include <ISO_Fortran_binding.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <utility>

namespace {

/// As in c_interface.f90. The axes of all but an image are reversed, so that Fortran's array
/// element order is row-major order.
enum Role : int { plain, values, image, points, mask };

/// A Fortran `sporos_plan` or `sporos_stack`. The tag tells it from the user's derived types.
struct Tagged {
  std::int64_t tag;
  void* handle;
};

constexpr std::int64_t plan_tag = 7306916042426380652;
constexpr std::int64_t stack_tag = plan_tag + 1;

/// Why an argument was spoilt, so that the C function refused it.
thread_local char const* fault = nullptr;
thread_local char message[1200] = "";

sporos_array const* spoilt(sporos_array& slot, char const* why) {
  fault = why;
  slot = {};
  return &slot;
}

sporos_type integer_of_size(std::size_t bytes) {
  return bytes > 8 ? 0 : SPOROS_INT8 + (2 * std::countr_zero(bytes));
}

/// 0 if Sporos has no such type.
sporos_type type_from(CFI_cdesc_t const& from, int role) {
  for (int const code : {CFI_type_int8_t, CFI_type_int16_t, CFI_type_int32_t, CFI_type_int64_t,
                         CFI_type_int, CFI_type_long}) {
    if (from.type == code) return integer_of_size(from.elem_len);
  }
  if (from.type == CFI_type_float) return SPOROS_FLOAT32;
  if (from.type == CFI_type_double) return SPOROS_FLOAT64;
  if (from.type == CFI_type_float_Complex) return SPOROS_COMPLEX64;
  if (from.type == CFI_type_double_Complex) return SPOROS_COMPLEX128;
  if (from.type == CFI_type_Bool) return SPOROS_BOOL;
#ifdef CFI_type_Logical // gfortran's name for the other kinds
  if (role == mask && (from.type & CFI_type_mask) == CFI_type_Logical)
    return integer_of_size(from.elem_len);
#endif
  static_cast<void>(role);
  return 0;
}

/// Null unless `from` is a plan or a stack.
sporos_array const* handle_in(CFI_cdesc_t const& from, sporos_array& slot) {
  if (from.rank != 0 || from.elem_len != sizeof(Tagged)) return nullptr;
  auto const& [tag, handle] = *static_cast<Tagged const*>(from.base_addr);
  if (tag != plan_tag && tag != stack_tag) return nullptr;
  if (handle == nullptr) return spoilt(slot, "a plan or a stack was never made, or was destroyed");
  return tag == plan_tag ? sporos_plan_array(static_cast<sporos_plan const*>(handle))
                         : sporos_stack_array(static_cast<sporos_stack const*>(handle));
}

} // namespace

extern "C" {

/// Returns what stands for `from` in a C call: null if it is absent, and else mostly `slot`.
sporos_array const* sporos_fortran_view(sporos_array* slot, CFI_cdesc_t const* from,
                                        int const* memory, int role) {
  if (from == nullptr) return nullptr;
  *slot = {from->base_addr, type_from(*from, role), SPOROS_HOST, from->rank, {}, {}};
  if (slot->type == 0) {
    if (sporos_array const* const handle = handle_in(*from, *slot)) return handle;
    return spoilt(*slot, "an array is neither integer, nor real or complex of 4 or 8 bytes");
  }
  if (memory != nullptr && (role != values || from->rank > 0)) slot->memory = *memory;
  if (from->rank > SPOROS_MAX_RANK) return slot;

  auto const size = static_cast<std::int64_t>(from->elem_len);
  for (int i = 0; i < from->rank; ++i) {
    CFI_dim_t const& dim = from->dim[i];
    int const axis = role == image ? i : from->rank - 1 - i;
    if (dim.extent == -1 && i == from->rank - 1) {
      return spoilt(*slot, "an array has assumed size, or is empty with bounds like (3:1), which "
                           "looks the same; pass x(1:n), or x(3:2)");
    }
    slot->extents[axis] = std::max<std::int64_t>(dim.extent, 0);
    slot->strides[axis] = dim.sm / size;
    if (dim.extent > 1 && dim.sm % size != 0)
      return spoilt(*slot, "the stride of a section is no multiple of the size of its elements");
  }
  if (role == points && from->rank > 0 && from->dim[0].extent > 1) {
    slot->data = static_cast<char*>(slot->data) + ((from->dim[0].extent - 1) * from->dim[0].sm);
    slot->strides[from->rank - 1] *= -1;
  }
  return slot;
}

/// Makes `sporos_make_stack` refuse a member that describes a copy of the image at `address`.
void sporos_fortran_require_original(sporos_array* member, void const* address) {
  if (member->type != 0 && member->data != address)
    spoilt(*member,
           "the compiler passes a member of the stack as a copy; give a whole array or a section");
}

/// The number in C of a Fortran axis.
int sporos_fortran_axis(int axis) {
  if (axis >= 1) return -axis;
  fault = "axes are counted from 1";
  return SPOROS_MAX_RANK;
}

/// Keeps the message of a call that has failed.
void sporos_fortran_failed(sporos_status status) {
  if (char const* const why = std::exchange(fault, nullptr)) {
    std::snprintf(message, sizeof message, "sporos: %s", why);
    return;
  }
  bool const names_axes = status == SPOROS_SHAPE_ERROR || status == SPOROS_INDEX_ERROR;
  std::snprintf(message, sizeof message, "%s%s", sporos_last_error(),
                names_axes ? " [as in C: axes in reverse order, axes and positions from 0]" : "");
}

char const* sporos_fortran_message() {
  return message;
}
}

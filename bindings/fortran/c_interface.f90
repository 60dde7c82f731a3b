! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
! sporos.h and descriptors.cpp, as Fortran sees them.
module sporos_c_interface
  use, intrinsic :: iso_c_binding
  implicit none

  !> The description of an array, which `sporos_member` gives.
  type, bind(c) :: sporos_array
    type(c_ptr) :: data
    integer(c_int) :: type, memory, rank
    integer(c_int64_t) :: extents(6), strides(6)
  end type

  type, bind(c) :: c_options
    integer(c_int) :: axis = 0, has_axis = 0, bounds = 0, one_based = 1, strategy = 0
    integer(c_int) :: reproducible = 0, overwrite = 0, op = 0, old_value = 0, select = 0
    integer(c_int) :: filter = 0, border = 0, coordinates = 0, has_cubic_a = 0
    real(c_double) :: cubic_a = 0
    type(c_ptr) :: origin = c_null_ptr, spacing = c_null_ptr
    type(c_ptr) :: weights = c_null_ptr, d_weights = c_null_ptr, x = c_null_ptr, mask = c_null_ptr
    type(c_ptr) :: segments = c_null_ptr, groups = c_null_ptr
    integer(c_int64_t) :: group_count = 0
    real(c_double) :: scale = 0
    integer(c_int) :: has_scale = 0
  end type

  ! What descriptors.cpp knows an array's role, a plan and a stack by.
  enum, bind(c)
    enumerator :: as_plain = 0, as_values, as_image, as_points, as_mask
  end enum
  integer(c_int64_t), parameter :: plan_tag = 7306916042426380652_c_int64_t
  integer(c_int64_t), parameter :: stack_tag = plan_tag + 1

  abstract interface
    integer(c_int) function with_two_arrays(context, a, b, options) bind(c)
      import
      type(c_ptr), value :: context, a, b
      type(c_options), intent(in) :: options
    end function
    integer(c_int) function with_three_arrays(context, a, b, c, options) bind(c)
      import
      type(c_ptr), value :: context, a, b, c
      type(c_options), intent(in) :: options
    end function
    integer(c_int) function with_four_arrays(context, a, b, c, d, options) bind(c)
      import
      type(c_ptr), value :: context, a, b, c, d
      type(c_options), intent(in) :: options
    end function
    integer(c_int) function with_six_arrays(context, a, b, c, d, e, f, options) bind(c)
      import
      type(c_ptr), value :: context, a, b, c, d, e, f
      type(c_options), intent(in) :: options
    end function
    integer(c_int) function with_nothing() bind(c)
      import
    end function
  end interface

  procedure(with_three_arrays), bind(c, name='sporos_scatter_add') :: c_scatter_add
  procedure(with_three_arrays), bind(c, name='sporos_scatter') :: c_scatter
  procedure(with_three_arrays), bind(c, name='sporos_gather') :: c_gather
  procedure(with_three_arrays), bind(c, name='sporos_gather_adjoint') :: c_gather_adjoint
  procedure(with_six_arrays), bind(c, name='sporos_scatter_adjoint') :: c_scatter_adjoint
  procedure(with_two_arrays), bind(c, name='sporos_softmax') :: c_softmax
  procedure(with_two_arrays), bind(c, name='sporos_log_softmax') :: c_log_softmax
  procedure(with_two_arrays), bind(c, name='sporos_logsumexp') :: c_logsumexp
  procedure(with_three_arrays), bind(c, name='sporos_softmax_adjoint') :: c_softmax_adjoint
  procedure(with_three_arrays), bind(c, name='sporos_log_softmax_adjoint') :: c_log_softmax_adjoint
  procedure(with_four_arrays), bind(c, name='sporos_logsumexp_adjoint') :: c_logsumexp_adjoint
  procedure(with_four_arrays), bind(c, name='sporos_sample') :: c_sample
  procedure(with_six_arrays), bind(c, name='sporos_sample_adjoint') :: c_sample_adjoint
  procedure(with_four_arrays), bind(c, name='sporos_deposit') :: c_deposit
  procedure(with_six_arrays), bind(c, name='sporos_deposit_adjoint') :: c_deposit_adjoint
  procedure(with_nothing), bind(c, name='sporos_initialize') :: c_initialize
  procedure(with_nothing), bind(c, name='sporos_finalize') :: c_finalize
  procedure(with_nothing), bind(c, name='sporos_release_temporaries') :: c_release_temporaries

  interface
    integer(c_int) function c_initialize_on(device) bind(c, name='sporos_initialize_on')
      import
      integer(c_int), value :: device
    end function
    integer(c_int) function c_context_create(context, stream) bind(c, name='sporos_context_create')
      import
      type(c_ptr), intent(inout) :: context
      type(c_ptr), value :: stream
    end function
    subroutine c_context_destroy(handle) bind(c, name='sporos_context_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_plan_destroy(handle) bind(c, name='sporos_plan_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_stack_destroy(handle) bind(c, name='sporos_stack_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    integer(c_int) function c_synchronize(context) bind(c, name='sporos_synchronize')
      import
      type(c_ptr), value :: context
    end function
    integer(c_int) function c_plan_create(context, plan, target, indices, options) bind(c, &
        name='sporos_plan_create')
      import
      type(c_ptr), value :: context, target, indices
      type(c_ptr), intent(inout) :: plan
      type(c_options), intent(in) :: options
    end function
    integer(c_int) function c_stack_create(context, stack, count, members) bind(c, &
        name='sporos_stack_create')
      import
      type(c_ptr), value :: context
      type(c_ptr), intent(inout) :: stack
      integer(c_int64_t), value :: count
      type(sporos_array), intent(in) :: members(*)
    end function
    type(c_ptr) function c_version() bind(c, name='sporos_version')
      import
    end function
    type(c_ptr) function view(slot, array, memory, role) bind(c, name='sporos_fortran_view')
      import
      type(sporos_array), intent(out), target :: slot
      type(*), intent(in), optional, target :: array(..)
      integer(c_int), intent(in), optional :: memory
      integer(c_int), value :: role
    end function
    subroutine require_original(member, address) bind(c, name='sporos_fortran_require_original')
      import
      type(sporos_array), intent(inout) :: member
      type(c_ptr), value :: address
    end subroutine
    integer(c_int) function c_axis(axis) bind(c, name='sporos_fortran_axis')
      import
      integer(c_int), value :: axis
    end function
    subroutine c_failed(status) bind(c, name='sporos_fortran_failed')
      import
      integer(c_int), value :: status
    end subroutine
    type(c_ptr) function c_message() bind(c, name='sporos_fortran_message')
      import
    end function
    integer(c_size_t) function c_length(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface
end module

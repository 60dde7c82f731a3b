! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
! Scatter, gather and plans. Indices start at 1, and by default they index the last axis.
module sporos_indexing_calls
  use sporos_calls
  implicit none

  !> Stands for its indices in any call. Its sums have the same bits in every run.
  type, bind(c) :: sporos_plan
    private
    integer(c_int64_t) :: tag = plan_tag
    type(c_ptr) :: handle = c_null_ptr
  end type

contains

  !> `target(..., indices(k)) += values(..., k)`, and every repeat counts: target [0, 0, 0],
  !> indices [3, 1, 3] and values [1, 2, 3] give [2, 0, 4]. `values` may be one number.
  subroutine sporos_scatter_add(target, indices, values, axis, select, bounds, strategy, &
      include_old, reproducible, memory, context, stat)
    type(*), intent(inout), target :: target(..)
    type(*), intent(in), target :: indices(..), values(..)
    integer, intent(in), optional :: axis, select, bounds, strategy, memory
    logical, intent(in), optional :: include_old, reproducible
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(3)
    type(c_options) :: options
    integer :: status
    options = common_options(axis=axis, bounds=bounds, strategy=strategy, reproducible=reproducible)
    call set_indexing(options, select=select, include_old=include_old)
    status = c_scatter_add(handle_of(context), view(slots(1), target, memory, as_plain), &
        view(slots(2), indices, memory, index_role(options)), &
        view(slots(3), values, memory, as_values), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> The same with an operation, such as `SPOROS_OP_MAX`.
  subroutine sporos_scatter(target, indices, values, op, axis, select, bounds, strategy, &
      include_old, reproducible, memory, context, stat)
    type(*), intent(inout), target :: target(..)
    type(*), intent(in), target :: indices(..), values(..)
    integer, intent(in), optional :: op, axis, select, bounds, strategy, memory
    logical, intent(in), optional :: include_old, reproducible
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(3)
    type(c_options) :: options
    integer :: status
    options = common_options(axis=axis, bounds=bounds, strategy=strategy, reproducible=reproducible)
    call set_indexing(options, select=select, op=op, include_old=include_old)
    status = c_scatter(handle_of(context), view(slots(1), target, memory, as_plain), &
        view(slots(2), indices, memory, index_role(options)), &
        view(slots(3), values, memory, as_values), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> Adds the gradients of a scatter to those of `d_target` and `d_values` that are present.
  !> A product, a minimum and a maximum need `target_before` and `values`.
  subroutine sporos_scatter_adjoint(indices, d_result, op, d_target, d_values, target_before, &
      values, axis, select, bounds, strategy, include_old, reproducible, overwrite, memory, &
      context, stat)
    type(*), intent(inout), optional, target :: d_target(..), d_values(..)
    type(*), intent(in), target :: indices(..), d_result(..)
    type(*), intent(in), optional, target :: target_before(..), values(..)
    integer, intent(in), optional :: op, axis, select, bounds, strategy, memory
    logical, intent(in), optional :: include_old, reproducible, overwrite
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(6)
    type(c_options) :: options
    integer :: status
    options = common_options(axis=axis, bounds=bounds, strategy=strategy, &
        reproducible=reproducible, overwrite=overwrite)
    call set_indexing(options, select=select, op=op, include_old=include_old)
    status = c_scatter_adjoint(handle_of(context), view(slots(1), d_target, memory, as_plain), &
        view(slots(2), d_values, memory, as_plain), &
        view(slots(3), target_before, memory, as_plain), &
        view(slots(4), indices, memory, index_role(options)), &
        view(slots(5), values, memory, as_values), view(slots(6), d_result, memory, as_plain), &
        options)
    call finish(status, memory, context, stat)
  end subroutine

  !> `result(..., k) = source(..., indices(k))`
  subroutine sporos_gather(result, source, indices, axis, select, bounds, memory, context, stat)
    type(*), intent(inout), target :: result(..)
    type(*), intent(in), target :: source(..), indices(..)
    integer, intent(in), optional :: axis, select, bounds, memory
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(3)
    type(c_options) :: options
    integer :: status
    options = common_options(axis=axis, bounds=bounds)
    call set_indexing(options, select=select)
    status = c_gather(handle_of(context), view(slots(1), result, memory, as_plain), &
        view(slots(2), source, memory, as_plain), &
        view(slots(3), indices, memory, index_role(options)), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> Adds the gradient of a gather to `d_source`.
  subroutine sporos_gather_adjoint(d_source, indices, d_result, axis, select, bounds, strategy, &
      reproducible, overwrite, memory, context, stat)
    type(*), intent(inout), target :: d_source(..)
    type(*), intent(in), target :: indices(..), d_result(..)
    integer, intent(in), optional :: axis, select, bounds, strategy, memory
    logical, intent(in), optional :: reproducible, overwrite
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(3)
    type(c_options) :: options
    integer :: status
    options = common_options(axis=axis, bounds=bounds, strategy=strategy, &
        reproducible=reproducible, overwrite=overwrite)
    call set_indexing(options, select=select)
    status = c_gather_adjoint(handle_of(context), view(slots(1), d_source, memory, as_plain), &
        view(slots(2), indices, memory, index_role(options)), &
        view(slots(3), d_result, memory, as_plain), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> Checks and sorts indices once, for arrays like `target`. It replaces an earlier `plan`.
  subroutine sporos_make_plan(plan, target, indices, axis, select, bounds, memory, context, stat)
    type(sporos_plan), intent(inout) :: plan
    type(*), intent(in), target :: target(..), indices(..)
    integer, intent(in), optional :: axis, select, bounds, memory
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(2)
    type(c_options) :: options
    type(c_ptr) :: old
    integer :: status
    options = common_options(axis=axis, bounds=bounds)
    call set_indexing(options, select=select)
    old = plan%handle
    status = c_plan_create(handle_of(context), plan%handle, &
        view(slots(1), target, memory, as_plain), &
        view(slots(2), indices, memory, index_role(options)), options)
    if (status == SPOROS_OK) call c_plan_destroy(old)
    call report(status, stat)
  end subroutine

  subroutine destroy_plan(plan)
    type(sporos_plan), intent(inout) :: plan
    call c_plan_destroy(plan%handle)
    plan%handle = c_null_ptr
  end subroutine

  subroutine set_indexing(options, select, op, include_old)
    type(c_options), intent(inout) :: options
    integer, intent(in), optional :: select, op
    logical, intent(in), optional :: include_old
    if (present(select)) options%select = select
    if (present(op)) options%op = op
    if (present(include_old)) options%old_value = merge(1, 2, include_old)
  end subroutine

  integer(c_int) function index_role(options)
    type(c_options), intent(in) :: options
    index_role = merge(as_points, as_plain, options%select == SPOROS_SELECT_POINTS)
  end function
end module

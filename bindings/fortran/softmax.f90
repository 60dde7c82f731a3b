! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
! The softmax family. It works along the first axis, and with segments or groups along the last.
module sporos_softmax_calls
  use sporos_calls
  implicit none

contains

  !> `y = exp(x) / sum(exp(x))`: [0, log(3)] gives [0.25, 0.75].
  subroutine sporos_softmax(y, x, axis, scale, mask, weights, segments, groups, group_count, &
      bounds, memory, context, stat)
    type(*), intent(inout), target :: y(..)
    type(*), intent(in), target :: x(..)
    type(*), intent(in), optional, target :: mask(..), weights(..), segments(..), groups(..)
    integer, intent(in), optional :: axis, group_count, bounds, memory
    real(c_double), intent(in), optional :: scale
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(2), more(6)
    type(c_options) :: options
    integer :: status
    options = common_options(axis=axis, bounds=bounds)
    call set_rows(options, more, scale=scale, mask=mask, weights=weights, segments=segments, &
        groups=groups, group_count=group_count, memory=memory)
    status = c_softmax(handle_of(context), view(slots(1), y, memory, as_plain), &
        view(slots(2), x, memory, as_plain), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> Its logarithm, accurate where that underflows.
  subroutine sporos_log_softmax(y, x, axis, scale, mask, weights, segments, groups, group_count, &
      bounds, memory, context, stat)
    type(*), intent(inout), target :: y(..)
    type(*), intent(in), target :: x(..)
    type(*), intent(in), optional, target :: mask(..), weights(..), segments(..), groups(..)
    integer, intent(in), optional :: axis, group_count, bounds, memory
    real(c_double), intent(in), optional :: scale
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(2), more(6)
    type(c_options) :: options
    integer :: status
    options = common_options(axis=axis, bounds=bounds)
    call set_rows(options, more, scale=scale, mask=mask, weights=weights, segments=segments, &
        groups=groups, group_count=group_count, memory=memory)
    status = c_log_softmax(handle_of(context), view(slots(1), y, memory, as_plain), &
        view(slots(2), x, memory, as_plain), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> `s = log(sum(exp(x)))`. `s` lacks the axis, or has an entry there for each segment or group.
  subroutine sporos_logsumexp(s, x, axis, scale, mask, weights, segments, groups, group_count, &
      bounds, memory, context, stat)
    type(*), intent(inout), target :: s(..)
    type(*), intent(in), target :: x(..)
    type(*), intent(in), optional, target :: mask(..), weights(..), segments(..), groups(..)
    integer, intent(in), optional :: axis, group_count, bounds, memory
    real(c_double), intent(in), optional :: scale
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(2), more(6)
    type(c_options) :: options
    integer :: status
    options = common_options(axis=axis, bounds=bounds)
    call set_rows(options, more, scale=scale, mask=mask, weights=weights, segments=segments, &
        groups=groups, group_count=group_count, memory=memory)
    status = c_logsumexp(handle_of(context), view(slots(1), s, memory, as_plain), &
        view(slots(2), x, memory, as_plain), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> Adds the gradient of `sporos_softmax` to `dx`. `d_weights` needs its input `x`.
  subroutine sporos_softmax_adjoint(dx, y, dy, axis, scale, mask, weights, segments, groups, &
      group_count, bounds, d_weights, x, overwrite, memory, context, stat)
    type(*), intent(inout), target :: dx(..)
    type(*), intent(inout), optional, target :: d_weights(..)
    type(*), intent(in), target :: y(..), dy(..)
    type(*), intent(in), optional, target :: mask(..), weights(..), segments(..), groups(..), x(..)
    integer, intent(in), optional :: axis, group_count, bounds, memory
    logical, intent(in), optional :: overwrite
    real(c_double), intent(in), optional :: scale
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(3), more(6)
    type(c_options) :: options
    integer :: status
    options = common_options(axis=axis, bounds=bounds, overwrite=overwrite)
    call set_rows(options, more, scale=scale, mask=mask, weights=weights, segments=segments, &
        groups=groups, group_count=group_count, d_weights=d_weights, x=x, memory=memory)
    status = c_softmax_adjoint(handle_of(context), view(slots(1), dx, memory, as_plain), &
        view(slots(2), y, memory, as_plain), view(slots(3), dy, memory, as_plain), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> Adds the gradient of `sporos_log_softmax` to `dx`. `d_weights` needs its input `x`.
  subroutine sporos_log_softmax_adjoint(dx, y, dy, axis, scale, mask, weights, segments, groups, &
      group_count, bounds, d_weights, x, overwrite, memory, context, stat)
    type(*), intent(inout), target :: dx(..)
    type(*), intent(inout), optional, target :: d_weights(..)
    type(*), intent(in), target :: y(..), dy(..)
    type(*), intent(in), optional, target :: mask(..), weights(..), segments(..), groups(..), x(..)
    integer, intent(in), optional :: axis, group_count, bounds, memory
    logical, intent(in), optional :: overwrite
    real(c_double), intent(in), optional :: scale
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(3), more(6)
    type(c_options) :: options
    integer :: status
    options = common_options(axis=axis, bounds=bounds, overwrite=overwrite)
    call set_rows(options, more, scale=scale, mask=mask, weights=weights, segments=segments, &
        groups=groups, group_count=group_count, d_weights=d_weights, x=x, memory=memory)
    status = c_log_softmax_adjoint(handle_of(context), view(slots(1), dx, memory, as_plain), &
        view(slots(2), y, memory, as_plain), view(slots(3), dy, memory, as_plain), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> Adds the gradient of `sporos_logsumexp` to `dx`.
  subroutine sporos_logsumexp_adjoint(dx, x, s, ds, axis, scale, mask, weights, segments, groups, &
      group_count, bounds, d_weights, overwrite, memory, context, stat)
    type(*), intent(inout), target :: dx(..)
    type(*), intent(inout), optional, target :: d_weights(..)
    type(*), intent(in), target :: x(..), s(..), ds(..)
    type(*), intent(in), optional, target :: mask(..), weights(..), segments(..), groups(..)
    integer, intent(in), optional :: axis, group_count, bounds, memory
    logical, intent(in), optional :: overwrite
    real(c_double), intent(in), optional :: scale
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(4), more(6)
    type(c_options) :: options
    integer :: status
    options = common_options(axis=axis, bounds=bounds, overwrite=overwrite)
    call set_rows(options, more, scale=scale, mask=mask, weights=weights, segments=segments, &
        groups=groups, group_count=group_count, d_weights=d_weights, memory=memory)
    status = c_logsumexp_adjoint(handle_of(context), view(slots(1), dx, memory, as_plain), &
        view(slots(2), x, memory, as_plain), view(slots(3), s, memory, as_plain), &
        view(slots(4), ds, memory, as_plain), options)
    call finish(status, memory, context, stat)
  end subroutine

  subroutine set_rows(options, slots, scale, mask, weights, segments, groups, group_count, &
      d_weights, x, memory)
    type(c_options), intent(inout) :: options
    type(sporos_array), intent(out), target :: slots(6)
    real(c_double), intent(in), optional :: scale
    type(*), optional, target :: mask(..), weights(..), segments(..), groups(..), d_weights(..), &
        x(..)
    integer, intent(in), optional :: group_count, memory
    if (present(scale)) options%scale = scale
    if (present(scale)) options%has_scale = 1
    if (present(group_count)) options%group_count = group_count
    options%mask = view(slots(1), mask, memory, as_mask)
    options%weights = view(slots(2), weights, memory, as_plain)
    options%segments = view(slots(3), segments, memory, as_plain)
    options%groups = view(slots(4), groups, memory, as_plain)
    options%d_weights = view(slots(5), d_weights, memory, as_plain)
    options%x = view(slots(6), x, memory, as_plain)
  end subroutine
end module

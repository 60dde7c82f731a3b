! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
! Sampling and deposition. An image is `image(x, y)` or `image(x, y, c)`, and a sample `out(c, k)`.
module sporos_sampling_calls
  use sporos_calls
  implicit none

  !> Images of one type and rank, each with extents of its own. It stands for an image in any call.
  type, bind(c) :: sporos_stack
    private
    integer(c_int64_t) :: tag = stack_tag
    type(c_ptr) :: handle = c_null_ptr
  end type

  !> Describes an image for `sporos_make_stack`. It must outlive the stack. The dummy is a pointer,
  !> so that the compiler demands a target and makes no copy.
  interface sporos_member
    module procedure member_float, member_double, member_complex, member_double_complex
    module procedure member_int8, member_int16, member_int32
  end interface

contains

  !> `out(k)` is the image, or member `which(k)` of a stack, at the point `coords(:, k)`.
  !> [10, 20, 40] at 0.5 and 1.25 gives [15, 25], since the first pixel is at 0.
  subroutine sporos_sample(out, images, coords, which, filter, border, coordinates, cubic_a, &
      weights, origin, spacing, bounds, reproducible, memory, context, stat)
    type(*), intent(inout), target :: out(..)
    type(*), intent(in), target :: images(..), coords(..)
    type(*), intent(in), optional, target :: which(..), weights(..), origin(..), spacing(..)
    integer, intent(in), optional :: filter, border, coordinates, bounds, memory
    logical, intent(in), optional :: reproducible
    real(c_double), intent(in), optional :: cubic_a
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(4), more(4)
    type(c_options) :: options
    integer :: status
    options = common_options(bounds=bounds, reproducible=reproducible)
    call set_sampler(options, more, filter=filter, border=border, coordinates=coordinates, &
        cubic_a=cubic_a, weights=weights, origin=origin, spacing=spacing, memory=memory)
    status = c_sample(handle_of(context), view(slots(1), out, memory, as_plain), &
        view(slots(2), images, memory, as_image), view(slots(3), which, memory, as_plain), &
        view(slots(4), coords, memory, as_plain), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> Adds the gradients of a sample to those of `d_images` and `d_coords` that are present.
  subroutine sporos_sample_adjoint(images, coords, d_out, d_images, d_coords, which, filter, &
      border, coordinates, cubic_a, weights, origin, spacing, bounds, reproducible, d_weights, &
      strategy, overwrite, memory, context, stat)
    type(*), intent(inout), optional, target :: d_images(..), d_coords(..), d_weights(..)
    type(*), intent(in), target :: images(..), coords(..), d_out(..)
    type(*), intent(in), optional, target :: which(..), weights(..), origin(..), spacing(..)
    integer, intent(in), optional :: filter, border, coordinates, bounds, strategy, memory
    logical, intent(in), optional :: reproducible, overwrite
    real(c_double), intent(in), optional :: cubic_a
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(6), more(4)
    type(c_options) :: options
    integer :: status
    options = common_options(bounds=bounds, strategy=strategy, reproducible=reproducible, &
        overwrite=overwrite)
    call set_sampler(options, more, filter=filter, border=border, coordinates=coordinates, &
        cubic_a=cubic_a, weights=weights, origin=origin, spacing=spacing, d_weights=d_weights, &
        memory=memory)
    status = c_sample_adjoint(handle_of(context), view(slots(1), d_images, memory, as_image), &
        view(slots(2), d_coords, memory, as_plain), view(slots(3), images, memory, as_image), &
        view(slots(4), which, memory, as_plain), view(slots(5), coords, memory, as_plain), &
        view(slots(6), d_out, memory, as_plain), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> The transpose of a sample: adds `q(k)`, or one `q` for all, to the pixels around point `k`.
  subroutine sporos_deposit(patches, coords, q, which, filter, border, coordinates, cubic_a, &
      weights, origin, spacing, bounds, reproducible, strategy, overwrite, memory, context, stat)
    type(*), intent(inout), target :: patches(..)
    type(*), intent(in), target :: coords(..), q(..)
    type(*), intent(in), optional, target :: which(..), weights(..), origin(..), spacing(..)
    integer, intent(in), optional :: filter, border, coordinates, bounds, strategy, memory
    logical, intent(in), optional :: reproducible, overwrite
    real(c_double), intent(in), optional :: cubic_a
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(4), more(4)
    type(c_options) :: options
    integer :: status
    options = common_options(bounds=bounds, strategy=strategy, reproducible=reproducible, &
        overwrite=overwrite)
    call set_sampler(options, more, filter=filter, border=border, coordinates=coordinates, &
        cubic_a=cubic_a, weights=weights, origin=origin, spacing=spacing, memory=memory)
    status = c_deposit(handle_of(context), view(slots(1), patches, memory, as_image), &
        view(slots(2), which, memory, as_plain), view(slots(3), coords, memory, as_plain), &
        view(slots(4), q, memory, as_values), options)
    call finish(status, memory, context, stat)
  end subroutine

  !> Adds the gradients of a deposit to those of `d_coords` and `d_q` that are present.
  subroutine sporos_deposit_adjoint(coords, q, d_patches, d_coords, d_q, which, filter, border, &
      coordinates, cubic_a, weights, origin, spacing, bounds, reproducible, d_weights, overwrite, &
      memory, context, stat)
    type(*), intent(inout), optional, target :: d_coords(..), d_q(..), d_weights(..)
    type(*), intent(in), target :: coords(..), q(..), d_patches(..)
    type(*), intent(in), optional, target :: which(..), weights(..), origin(..), spacing(..)
    integer, intent(in), optional :: filter, border, coordinates, bounds, memory
    logical, intent(in), optional :: reproducible, overwrite
    real(c_double), intent(in), optional :: cubic_a
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(sporos_array), target :: slots(6), more(4)
    type(c_options) :: options
    integer :: status
    options = common_options(bounds=bounds, reproducible=reproducible, overwrite=overwrite)
    call set_sampler(options, more, filter=filter, border=border, coordinates=coordinates, &
        cubic_a=cubic_a, weights=weights, origin=origin, spacing=spacing, d_weights=d_weights, &
        memory=memory)
    status = c_deposit_adjoint(handle_of(context), view(slots(1), d_coords, memory, as_plain), &
        view(slots(2), d_q, memory, as_plain), view(slots(3), which, memory, as_plain), &
        view(slots(4), coords, memory, as_plain), view(slots(5), q, memory, as_values), &
        view(slots(6), d_patches, memory, as_image), options)
    call finish(status, memory, context, stat)
  end subroutine

  type(sporos_array) function member_float(image, memory)
    real(c_float), pointer, intent(in) :: image(..)
    integer, intent(in), optional :: memory
    member_float = member_at(c_loc(image), image, memory)
  end function

  type(sporos_array) function member_double(image, memory)
    real(c_double), pointer, intent(in) :: image(..)
    integer, intent(in), optional :: memory
    member_double = member_at(c_loc(image), image, memory)
  end function

  type(sporos_array) function member_complex(image, memory)
    complex(c_float), pointer, intent(in) :: image(..)
    integer, intent(in), optional :: memory
    member_complex = member_at(c_loc(image), image, memory)
  end function

  type(sporos_array) function member_double_complex(image, memory)
    complex(c_double), pointer, intent(in) :: image(..)
    integer, intent(in), optional :: memory
    member_double_complex = member_at(c_loc(image), image, memory)
  end function

  type(sporos_array) function member_int8(image, memory)
    integer(c_int8_t), pointer, intent(in) :: image(..)
    integer, intent(in), optional :: memory
    member_int8 = member_at(c_loc(image), image, memory)
  end function

  type(sporos_array) function member_int16(image, memory)
    integer(c_int16_t), pointer, intent(in) :: image(..)
    integer, intent(in), optional :: memory
    member_int16 = member_at(c_loc(image), image, memory)
  end function

  type(sporos_array) function member_int32(image, memory)
    integer(c_int32_t), pointer, intent(in) :: image(..)
    integer, intent(in), optional :: memory
    member_int32 = member_at(c_loc(image), image, memory)
  end function

  type(sporos_array) function member_at(address, image, memory) result(member)
    type(c_ptr), intent(in) :: address
    type(*), intent(in), target :: image(..)
    integer, intent(in), optional :: memory
    type(c_ptr) :: unused
    unused = view(member, image, memory, as_image)
    call require_original(member, address)
  end function

  !> It replaces an earlier `stack`.
  subroutine sporos_make_stack(stack, members, context, stat)
    type(sporos_stack), intent(inout) :: stack
    type(sporos_array), intent(in) :: members(:)
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    type(c_ptr) :: old
    integer :: status
    old = stack%handle
    status = c_stack_create(handle_of(context), stack%handle, size(members, kind=c_int64_t), &
        members)
    if (status == SPOROS_OK) call c_stack_destroy(old)
    call report(status, stat)
  end subroutine

  subroutine destroy_stack(stack)
    type(sporos_stack), intent(inout) :: stack
    call c_stack_destroy(stack%handle)
    stack%handle = c_null_ptr
  end subroutine

  subroutine set_sampler(options, slots, filter, border, coordinates, cubic_a, weights, origin, &
      spacing, d_weights, memory)
    type(c_options), intent(inout) :: options
    type(sporos_array), intent(out), target :: slots(4)
    integer, intent(in), optional :: filter, border, coordinates, memory
    real(c_double), intent(in), optional :: cubic_a
    type(*), optional, target :: weights(..), origin(..), spacing(..), d_weights(..)
    if (present(filter)) options%filter = filter
    if (present(border)) options%border = border
    if (present(coordinates)) options%coordinates = coordinates
    if (present(cubic_a)) options%cubic_a = cubic_a
    if (present(cubic_a)) options%has_cubic_a = 1
    options%weights = view(slots(1), weights, memory, as_plain)
    options%origin = view(slots(2), origin, memory, as_plain)
    options%spacing = view(slots(3), spacing, memory, as_plain)
    options%d_weights = view(slots(4), d_weights, memory, as_plain)
  end subroutine
end module

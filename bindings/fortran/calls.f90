! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
! What all calls share: Kokkos's life, contexts, common options and the end of a call.
module sporos_calls
  use sporos_c_interface
  use sporos_constants
  implicit none

  !> A stream for calls on device arrays, which then return before their work is done.
  type :: sporos_context
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

contains

  !> Starts Kokkos, unless it runs already. `device` is the number of a GPU, from 0.
  subroutine sporos_initialize(device, stat)
    integer, intent(in), optional :: device
    integer, intent(out), optional :: stat
    if (present(device)) then
      call report(c_initialize_on(device), stat)
    else
      call report(c_initialize(), stat)
    end if
  end subroutine

  !> Ends Kokkos, if `sporos_initialize` started it.
  subroutine sporos_finalize(stat)
    integer, intent(out), optional :: stat
    call report(c_finalize(), stat)
  end subroutine

  !> Frees the temporaries that earlier calls have left for later ones.
  subroutine sporos_release_temporaries(stat)
    integer, intent(out), optional :: stat
    call report(c_release_temporaries(), stat)
  end subroutine

  !> The text of this thread's last failure.
  function sporos_last_error() result(text)
    character(len=:), allocatable :: text
    call copy_text(c_message(), text)
  end function

  function sporos_version() result(text)
    character(len=:), allocatable :: text
    call copy_text(c_version(), text)
  end function

  !> Wraps a stream, such as that of `acc_get_cuda_stream`, which must outlive the context.
  subroutine sporos_make_context(context, stream, stat)
    type(sporos_context), intent(inout) :: context
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: stat
    type(c_ptr) :: old
    integer :: status
    old = context%handle
    status = c_context_create(context%handle, stream)
    if (status == SPOROS_OK) call c_context_destroy(old)
    call report(status, stat)
  end subroutine

  subroutine destroy_context(context)
    type(sporos_context), intent(inout) :: context
    call c_context_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine

  !> Waits for the work that is queued on the context.
  subroutine sporos_synchronize(context, stat)
    type(sporos_context), intent(in) :: context
    integer, intent(out), optional :: stat
    call report(c_synchronize(context%handle), stat)
  end subroutine

  type(c_ptr) function handle_of(context)
    type(sporos_context), intent(in), optional :: context
    handle_of = c_null_ptr
    if (present(context)) handle_of = context%handle
  end function

  type(c_options) function common_options(axis, bounds, strategy, reproducible, overwrite) &
      result(options)
    integer, intent(in), optional :: axis, bounds, strategy
    logical, intent(in), optional :: reproducible, overwrite
    options = c_options()
    if (present(axis)) options%axis = c_axis(axis)
    if (present(bounds)) options%bounds = bounds
    if (present(strategy)) options%strategy = strategy
    if (present(reproducible)) options%reproducible = merge(1, 0, reproducible)
    if (present(overwrite)) options%overwrite = merge(1, 0, overwrite)
  end function

  !> Without a context nothing orders the work with the caller's own kernels, so the call waits.
  subroutine finish(status, memory, context, stat)
    integer, intent(in) :: status
    integer, intent(in), optional :: memory
    type(sporos_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    logical :: waits
    waits = status == SPOROS_OK .and. present(memory)
    if (waits) waits = memory == SPOROS_DEVICE
    if (waits) waits = .not. c_associated(handle_of(context))
    if (waits) then
      call report(c_synchronize(c_null_ptr), stat)
    else
      call report(status, stat)
    end if
  end subroutine

  subroutine report(status, stat)
    integer, intent(in) :: status
    integer, intent(out), optional :: stat
    character(len=:), allocatable :: text
    if (present(stat)) stat = status
    if (status == SPOROS_OK) return
    call c_failed(status)
    if (present(stat)) return
    call copy_text(c_message(), text)
    error stop text
  end subroutine

  subroutine copy_text(address, text)
    type(c_ptr), intent(in) :: address
    character(len=:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_length(address)])
    allocate (character(len=size(letters)) :: text)
    text(:) = transfer(letters, text)
  end subroutine
end module

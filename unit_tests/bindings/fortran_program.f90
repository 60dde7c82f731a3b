! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
! The Fortran module, against loops and values worked out by hand. With an argument, it makes a bad
! call without `stat`.
program fortran_tests
  use, intrinsic :: iso_c_binding, only: c_null_ptr
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use sporos
  implicit none
  integer :: failures = 0, status
  real :: three(3) = 0

  call sporos_scatter_add(three, [1], 1.0, stat=status)
  call check(status == SPOROS_NOT_INITIALIZED, 'a call before sporos_initialize')
  call sporos_initialize()
  if (command_argument_count() > 0) then
    call sporos_scatter_add(three, [4], 1.0)
    print *, 'went on'
  end if

  call sections_match_loops()
  call types_and_selections()
  call plans_and_adjoints()
  call refusals()
  call softmax_forms()
  call samples_and_deposits()
  call members_are_no_copies()
  call sporos_finalize()
  if (failures > 0) error stop 'some checks failed'

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what
    if (holds) return
    print '(4a)', 'failed: ', what, '; the last error is: ', sporos_last_error()
    failures = failures + 1
  end subroutine

  logical function near(found, wanted)
    real(real64), intent(in) :: found(:)
    real, intent(in) :: wanted(:)
    near = all(abs(found - wanted) < 1e-6)
  end function

  subroutine sections_match_loops()
    real(real64) :: a(-1:4, 9), wanted(-1:4, 9), v(3, 40), y(3, 20)
    integer :: indices(40), k, step
    indices = [(1 + mod(k*k, 5), k=1, 40)]
    v = reshape([(k, k=1, 120)], shape(v))
    do step = -2, 2, 4
      a = 1
      wanted = 1
      associate (first => merge(1, 9, step > 0), last => merge(9, 1, step > 0))
        call sporos_scatter_add(a(0:4:2, first:last:step), indices(40:1:-2), v(:, 1:20))
        call sporos_gather(y(3:1:-1, :), a(0:4:2, first:last:step), indices(1:20))
        do k = 1, 20
          associate (column => first + step*(indices(42 - 2*k) - 1))
            wanted(0:4:2, column) = wanted(0:4:2, column) + v(:, k)
          end associate
        end do
        call check(all(a == wanted), 'a scatter between sections')
        call check(all(y == wanted(4:0:-2, first + step*(indices(1:20) - 1))), 'a gather')
      end associate
    end do
    call sporos_scatter_add(a, indices(5:3), v(1, 1))
    call check(all(a == wanted), 'no indices')
  end subroutine

  subroutine types_and_selections()
    type :: particle
      real(real64) :: mass
      integer :: cell
    end type
    type(particle) :: particles(3)
    integer :: grid(2, 3), picked(2)
    complex :: z(2)
    real(real64) :: masses(2)
    grid = 0
    call sporos_scatter_add(grid, [2_int64, 2_int64], 1, axis=1)
    call check(all([grid] == [0, 2, 0, 2, 0, 2]), 'the first axis')
    grid = reshape([1, 2, 3, 4, 5, 6], shape(grid))
    call sporos_gather(picked, grid, reshape([1, 3, 2, 1], [2, 2]), select=SPOROS_SELECT_POINTS)
    call check(all(picked == [grid(1, 3), grid(2, 1)]), 'points')
    call sporos_scatter(picked, reshape([1, 2, 1, 1], [2, 2]), grid(:, 1:2), SPOROS_OP_LAST)
    call check(all(picked == [4, 2]), 'the last in array element order')
    z = 0
    call sporos_scatter(z, [2, 2], [(1.0, 2.0), (3.0, 4.0)], SPOROS_OP_MEAN, include_old=.false.)
    call check(all(z == [(0.0, 0.0), (2.0, 3.0)]), 'a complex mean')
    particles = [particle(1, 2), particle(2, 1), particle(4, 2)]
    masses = 0
    call sporos_scatter_add(masses, particles%cell, particles%mass, reproducible=.true.)
    call check(near(masses, [2.0, 5.0]), 'components')
    call sporos_gather(particles%mass, masses, [1, 1, 2])
    call check(near(particles%mass, [2.0, 2.0, 5.0]), 'a component as the result')
    call check(all(particles%cell == [2, 1, 2]), 'the other component')
  end subroutine

  subroutine plans_and_adjoints()
    type(sporos_plan) :: plan
    type(sporos_context) :: context
    real(real64) :: a(3), dv(3)
    a = 0
    call sporos_make_context(context, c_null_ptr)
    call sporos_make_plan(plan, a, [1, 1, 1])
    call sporos_make_plan(plan, a, [3, 1, 6], bounds=SPOROS_BOUNDS_WRAP)
    call sporos_gather_adjoint(a, plan, [1.0, 2.0, 3.0], context=context)
    call sporos_synchronize(context)
    call check(near(a, [2.0, 0.0, 4.0]), 'a plan')
    call sporos_scatter_adjoint(plan, [10.0, 20.0, 30.0], SPOROS_OP_MAX, d_values=dv, &
        target_before=[0.0, 9.0, 0.0], values=[1.0, 2.0, 3.0], overwrite=.true.)
    call check(near(dv, [0.0, 10.0, 30.0]), 'the gradient of a maximum')
    call sporos_destroy(plan)
    call sporos_destroy(context)
    call sporos_scatter_add(a, plan, 1, stat=status)
    call check(index(sporos_last_error(), 'destroyed') > 0, 'a plan that is gone')
  end subroutine

  subroutine refusals()
    call sporos_scatter_add(three, [1, 0], 1.0, stat=status)
    call check(status == SPOROS_INDEX_ERROR, 'index 0')
    call check(index(sporos_last_error(), 'indices start at 1') > 0, 'its message')
    call sporos_scatter_add(three, [1, 2], [1.0], stat=status)
    call check(status == SPOROS_SHAPE_ERROR, 'too few values')
    call sporos_scatter_add(three, [1], 1.0, axis=0, stat=status)
    call check(status == SPOROS_SHAPE_ERROR, 'axis 0')
    call sporos_scatter_add(three, [1], ['a'], stat=status)
    call check(status == SPOROS_TYPE_ERROR, 'characters')
    call sporos_scatter_add(three, [1], 1.0, memory=SPOROS_DEVICE, stat=status)
    call check(status == SPOROS_DEVICE_ERROR, 'host arrays as device arrays')
    call check(all(three == 0), 'nothing is written')
  end subroutine

  subroutine softmax_forms()
    real(real64) :: x(2, 2), y(2, 2), s(2), dx(2)
    x = reshape(log([1, 3, 1, 1]*1.0_real64), shape(x))
    call sporos_softmax(y, x)
    call check(near([y], [0.25, 0.75, 0.5, 0.5]), 'the first axis by default')
    call sporos_softmax_adjoint(dx, y(:, 1), [16.0, 0.0], overwrite=.true.)
    call check(near(dx, [3.0, -3.0]), 'its gradient')
    call sporos_softmax(y, x, axis=2, scale=2.0_real64)
    call check(near([y], [0.5, 0.9, 0.5, 0.1]), 'an axis and a scale')
    call sporos_softmax(y, x, mask=[.false., .true.])
    call check(near([y], [0.0, 1.0, 0.0, 1.0]), 'a mask')
    call sporos_log_softmax(y, x)
    call sporos_log_softmax_adjoint(dx, y(:, 1), [4.0, 0.0])
    call check(near(dx, [6.0, -6.0]), 'the gradient of the logarithm')
    call sporos_logsumexp(s, [x], segments=[1, 4, 5])
    call check(near(s, log([5.0, 1.0])), 'segments')
    call sporos_logsumexp(s, [x], groups=[2, 2, 1, 2], group_count=2)
    call check(near(s, log([1.0, 5.0])), 'groups')
    call sporos_logsumexp_adjoint(dx, x(:, 1), s(1), 4.0, overwrite=.true.)
    call check(near(dx, [1.0, 3.0]), 'the gradient of logsumexp')
  end subroutine

  subroutine samples_and_deposits()
    real(real64), target :: image(3, 2), small(2, 2)
    real(real64) :: out(1), slope(2, 1), point(2, 1)
    type(sporos_stack) :: stack
    image = reshape([0, 1, 2, 10, 11, 12], shape(image))
    point(:, 1) = [1.5, 0.25]
    call sporos_sample(out, image, point)
    call check(near(out, [4.0]), 'coordinates in the order of the axes')
    call sporos_sample_adjoint(image, point, [1.0], d_coords=slope, overwrite=.true.)
    call check(near([slope], [1.0, 10.0]), 'its gradient')
    call sporos_sample(out, image, point, origin=[1.0, 0.0], spacing=[0.5, 0.25])
    call check(near(out, [11.0]), 'a frame')
    small = 0
    call sporos_make_stack(stack, [sporos_member(image), sporos_member(small)])
    call sporos_deposit(stack, point, 8, which=[2], border=SPOROS_BORDER_ZERO)
    call check(near([small], [0.0, 3.0, 0.0, 1.0]), 'a deposit on a stack')
    call sporos_deposit_adjoint(point, [8.0], stack, d_q=out, which=[1], overwrite=.true.)
    call check(near(out, [4.0]), 'its gradient')
    call sporos_destroy(stack)
  end subroutine

  !> A compiler may refuse a component, but the stack must never hold a copy of it.
  subroutine members_are_no_copies()
    type :: pixel
      real(real64) :: x, y
    end type
    type(pixel), target :: pixels(2)
    real(real64), target :: row(4)
    real(real64) :: out(1)
    type(sporos_stack) :: stack
    row = 1
    pixels = pixel(1, 2)
    call sporos_make_stack(stack, [sporos_member(row(2:4:2))])
    row(4) = 7
    call sporos_sample(out, stack, [1.0], which=[1])
    call check(near(out, [7.0]), 'a section as a member')
    call sporos_make_stack(stack, [sporos_member(pixels%y)], stat=status)
    pixels(2)%y = 7
    call sporos_sample(out, stack, [1.0], which=[1])
    call check(near(out, [7.0]), 'a component as a member')
    call sporos_destroy(stack)
  end subroutine
end program

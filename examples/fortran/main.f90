! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
! A Fortran code that keeps its own arrays, and lets Sporos gather and assemble them: each corner of
! a strip of quadrilaterals is pulled towards its cell's centre. Plain loops check the result.
program fortran_assembly
  use kernels
  implicit none

  integer(c_int), parameter :: dims = 2, corners = 4, cell_count = 1000, node_count = 2*cell_count + 2
  integer(c_int) :: cells(corners, cell_count)
  real(c_double) :: x(dims, node_count), force(dims, node_count), expected(dims, node_count)
  real(c_double) :: local(dims, corners, cell_count), centre(dims)
  character(len=200) :: message
  integer :: i, e, a

  do i = 0, cell_count
    x(:, 2*i + 1) = [i*i, 0]
    x(:, 2*i + 2) = [i*i, 2]
  end do
  do e = 1, cell_count
    cells(:, e) = [2*e - 1, 2*e + 1, 2*e + 2, 2*e]
  end do

  call kernels_initialize()

  call check(kernels_gather(local, x, cells, dims, node_count, corners, cell_count))
  do e = 1, cell_count
    centre = sum(local(:, :, e), dim=2)/corners
    local(:, :, e) = spread(centre, 2, corners) - local(:, :, e)
  end do
  force = 0
  call check(kernels_assemble(force, cells, local, dims, node_count, corners, cell_count))

  expected = 0
  do e = 1, cell_count
    centre = sum(x(:, cells(:, e)), dim=2)/corners
    do a = 1, corners
      expected(:, cells(a, e)) = expected(:, cells(a, e)) + centre - x(:, cells(a, e))
    end do
  end do
  print '(a, 2f5.1)', 'force on node 3:', force(:, 3)
  ! All the numbers are halves, so the sums are exact in any order.
  if (any(force /= expected)) error stop 'the forces differ from those of the loop'

  ! A bad index gives a message, and nothing is written.
  cells(2, 7) = 0
  if (kernels_assemble(force, cells, local, dims, node_count, corners, cell_count) == 0) &
    error stop 'index 0 was accepted'
  call kernels_last_error(message, len(message, c_int))
  print '(2a)', 'with a bad index: ', trim(message)
  if (index(message, 'indices start at 1') == 0) error stop 'the message does not give the cause'
  if (any(force /= expected)) error stop 'a call that failed has changed the forces'

  call kernels_finalize()

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == 0) return
    call kernels_last_error(message, len(message, c_int))
    print '(a)', trim(message)
    error stop
  end subroutine

end program

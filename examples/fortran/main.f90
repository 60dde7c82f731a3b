! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
! A Fortran code that keeps its own arrays, and lets Sporos gather and assemble them: each corner of
! a strip of quadrilaterals is pulled towards its cell's centre. Plain loops check the result.
program fortran_assembly
  use, intrinsic :: iso_fortran_env, only: real64
  use sporos
  implicit none

  integer, parameter :: dims = 2, corners = 4, cell_count = 1000, node_count = 2*cell_count + 2
  integer :: cells(corners, cell_count)
  real(real64) :: x(dims, node_count), force(dims, node_count), expected(dims, node_count)
  real(real64) :: local(dims, corners, cell_count), centre(dims)
  integer :: i, e, a, status

  do i = 0, cell_count
    x(:, 2*i + 1) = [i*i, 0]
    x(:, 2*i + 2) = [i*i, 2]
  end do
  do e = 1, cell_count
    cells(:, e) = [2*e - 1, 2*e + 1, 2*e + 2, 2*e]
  end do

  call sporos_initialize()

  call sporos_gather(local, x, cells)
  do e = 1, cell_count
    centre = sum(local(:, :, e), dim=2)/corners
    local(:, :, e) = spread(centre, 2, corners) - local(:, :, e)
  end do
  force = 0
  call sporos_scatter_add(force, cells, local)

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

  ! A bad index gives a status and a message, and nothing is written.
  cells(2, 7) = 0
  call sporos_scatter_add(force, cells, local, stat=status)
  print '(2a)', 'with a bad index: ', sporos_last_error()
  if (status /= SPOROS_INDEX_ERROR) error stop 'index 0 was accepted'
  if (any(force /= expected)) error stop 'a call that failed has changed the forces'

  call sporos_finalize()
end program

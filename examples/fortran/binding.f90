! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
! The functions of binding.cpp. Those that return a status give 0 for success.
module kernels
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int
  implicit none

  interface
    subroutine kernels_initialize() bind(c)
    end subroutine

    subroutine kernels_finalize() bind(c)
    end subroutine

    subroutine kernels_last_error(text, length) bind(c)
      import
      character(kind=c_char), intent(out) :: text(*)
      integer(c_int), value :: length
    end subroutine

    integer(c_int) function kernels_gather(local, nodal, cells, components, node_count, corners, &
                                           cell_count) bind(c)
      import
      integer(c_int), value :: components, node_count, corners, cell_count
      real(c_double), intent(inout) :: local(components, corners, cell_count)
      real(c_double), intent(in) :: nodal(components, node_count)
      integer(c_int), intent(in) :: cells(corners, cell_count)
    end function

    integer(c_int) function kernels_assemble(nodal, cells, local, components, node_count, corners, &
                                             cell_count) bind(c)
      import
      integer(c_int), value :: components, node_count, corners, cell_count
      real(c_double), intent(inout) :: nodal(components, node_count)
      integer(c_int), intent(in) :: cells(corners, cell_count)
      real(c_double), intent(in) :: local(components, corners, cell_count)
    end function
  end interface
end module

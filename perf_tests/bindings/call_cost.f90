! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
subroutine scatter_from_fortran(a, indices, v, n) bind(c)
  use, intrinsic :: iso_c_binding
  use sporos
  implicit none
  integer(c_int), value :: n
  real(c_double), intent(inout) :: a(n)
  integer(c_int), intent(in) :: indices(n)
  real(c_double), intent(in) :: v(n)
  call sporos_scatter_add(a, indices, v)
end subroutine

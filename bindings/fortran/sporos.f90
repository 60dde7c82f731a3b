! SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
! Sporos for Fortran 2018. Arrays have any rank up to 6 and may be sections.
! A call that fails has written nothing. Without `stat` it stops the program with its text.
module sporos
  use sporos_constants
  use sporos_c_interface, only: sporos_array
  use sporos_calls, only: sporos_initialize, sporos_finalize, sporos_release_temporaries, &
      sporos_last_error, sporos_version, sporos_context, sporos_make_context, sporos_synchronize, &
      destroy_context
  use sporos_indexing_calls, only: sporos_scatter_add, sporos_scatter, sporos_scatter_adjoint, &
      sporos_gather, sporos_gather_adjoint, sporos_plan, sporos_make_plan, destroy_plan
  use sporos_softmax_calls, only: sporos_softmax, sporos_log_softmax, sporos_logsumexp, &
      sporos_softmax_adjoint, sporos_log_softmax_adjoint, sporos_logsumexp_adjoint
  use sporos_sampling_calls, only: sporos_sample, sporos_sample_adjoint, sporos_deposit, &
      sporos_deposit_adjoint, sporos_stack, sporos_member, sporos_make_stack, destroy_stack
  implicit none
  private :: destroy_context, destroy_plan, destroy_stack

  !> Frees a context, a plan or a stack. Copies of one share it, so free only one of them.
  interface sporos_destroy
    module procedure destroy_context, destroy_plan, destroy_stack
  end interface
end module

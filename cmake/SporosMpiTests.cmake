# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# sporos_add_mpi_test(NAME RANKS TARGET ARGUMENT...): the variables let Open MPI start more ranks than there
# are cores, and run as root in a container. Other MPIs ignore them.
function(sporos_add_mpi_test name ranks program)
  add_test(NAME ${name} COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks}
    ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${program}> ${MPIEXEC_POSTFLAGS} ${ARGN})
  set(environment
    OMP_NUM_THREADS=1 OMP_PROC_BIND=false OMP_WAIT_POLICY=passive KOKKOS_DISABLE_WARNINGS=1
    ASAN_OPTIONS=detect_leaks=0 # MPI libraries keep memory to the end
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" LABELS mpi PROCESSORS ${ranks} TIMEOUT 300)
endfunction()

# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# shellcheck shell=bash disable=SC2034,SC2154
# The steps of `scripts/test --all`. Those that build do so in folders below the main build.

slow_steps=(subdirectory fetch release spack clang sanitize cuda hip sycl)

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build_dir/CMakeCache.txt"; }

find_clang() { command -v clang++-22 || command -v clang++; }

# lacks STEP: prints what the step needs and does not find.
lacks() {
  if [[ $1 =~ clang|sanitize && $(cached CMAKE_CXX_COMPILER) = *nvcc_wrapper ]]; then
    echo "a main build without CUDA"
    return
  fi
  case $1 in
  fetch) git -C "$source_dir" rev-parse HEAD &>/dev/null || echo "a git checkout" ;;
  release)
    { git -C "$source_dir" rev-parse HEAD && command -v gfortran && python3 -c 'import nanobind, numpy'; } \
      &>/dev/null || echo "a git checkout, gfortran, and a python3 with nanobind and NumPy"
    ;;
  spack) command -v spack >/dev/null || echo "spack on the PATH" ;;
  clang) find_clang >/dev/null || echo "clang++" ;;
  cuda | hip | sycl)
    local name=SPOROS_${1^^}_KOKKOS
    [[ ${!name:-} ]] || echo "the prefix of a ${1^^} Kokkos in $name"
    ;;
  esac
}

# build_preset PRESET [-DNAME=VALUE]...: builds into $work, on the main build's dependencies.
build_preset() {
  local name value inherited=()
  for name in Kokkos_DIR KokkosKernels_DIR Boost_DIR Boost_INCLUDE_DIR benchmark_DIR \
    SPOROS_DATA_DIR SPOROS_ENABLE_KOKKOS_KERNELS SPOROS_ENABLE_MPI; do
    value=$(cached "$name")
    if [[ $value ]]; then inherited+=("-D$name=$value"); fi
  done
  cmake -S "$source_dir" -B "$work" -G "$(cached CMAKE_GENERATOR)" --preset "$1" \
    "${inherited[@]}" "${@:2}"
  cmake --build "$work" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# build_on PREFIX PRESET [-DNAME=VALUE]...: the same on another Kokkos.
build_on() {
  Kokkos_ROOT=$1 build_preset "$2" -UKokkos_DIR -UKokkosKernels_DIR \
    -DSPOROS_ENABLE_KOKKOS_KERNELS=OFF "${@:3}"
}

# compiler_of PREFIX: the compiler that the Kokkos there was built with.
compiler_of() {
  sed -n 's/^set(Kokkos_CXX_COMPILER "\(.*\)")/\1/p' "$1"/lib*/cmake/Kokkos/KokkosConfigCommon.cmake
}

test_preset() { ctest --test-dir "$work" --output-on-failure --no-tests=error "$@"; }

run_step() {
  local work=$build_dir/steps/$1
  case $1 in
  subdirectory | fetch)
    cmake "-Dway=$1" "-Dbuild=$build_dir" "-Dwork=$work" \
      -P "$source_dir/examples/tests/outside_build.cmake"
    ;;
  release) check_release ;;
  spack)
    spack --env-dir "$source_dir" install
    spack --env-dir "$source_dir" test run sporos
    ;;
  clang)
    build_preset clang "-DCMAKE_CXX_COMPILER=$(find_clang)"
    test_preset
    ;;
  sanitize)
    build_preset sanitize
    test_preset --label-exclude long
    ;;
  cuda)
    build_on "$SPOROS_CUDA_KOKKOS" cuda
    ;;
  hip)
    build_on "$SPOROS_HIP_KOKKOS" dev "-DCMAKE_CXX_COMPILER=$(compiler_of "$SPOROS_HIP_KOKKOS")"
    ;;
  sycl)
    build_on "$SPOROS_SYCL_KOKKOS" dev "-DCMAKE_CXX_COMPILER=$(compiler_of "$SPOROS_SYCL_KOKKOS")"
    test_preset --label-exclude long
    ;;
  esac
}

# run_steps required|optional STEP...: stops at the first that fails.
run_steps() {
  local step missing report=()
  for step in "${@:2}"; do
    missing=$(lacks "$step")
    if [[ -z $missing ]]; then
      printf '\n== %s\n' "$step"
      run_step "$step"
      report+=("$step: passed")
    elif [[ $1 = optional ]]; then
      report+=("$step: SKIPPED, since it needs $missing")
    else
      echo "scripts/test: the step $step needs $missing" >&2
      return 1
    fi
  done
  printf '%s\n' "" "${report[@]}"
}

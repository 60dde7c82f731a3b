# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# shellcheck shell=bash disable=SC2154
# Installs dependencies with Spack, in an environment below $deps_dir.

# provide_from_spack NAME: the result is the CMake prefix $deps_dir/NAME/usr.
provide_from_spack() {
  local environment=$deps_dir/spack kokkos="kokkos@4.5:5 +openmp cxxstd=20" specs spec name
  case $1 in
  kokkos) specs=("$kokkos") ;;
  kokkos-kernels) specs=("$kokkos" "kokkos-kernels +openmp") ;;
  boost) specs=("boost +test") ;;
  *) specs=("$1") ;;
  esac
  # A view would leave out the packages that the site has declared as externals.
  [[ -e $environment/spack.yaml ]] || spack env create --without-view --dir "$environment"
  spack --env-dir "$environment" install --add "${specs[@]}"
  for spec in "${specs[@]}"; do
    name=${spec%%[@ ]*}
    mkdir -p "$deps_dir/$name"
    ln -sfn "$(spack --env-dir "$environment" location --install-dir "$name")" "$deps_dir/$name/usr"
    touch "$deps_dir/$name/.ready"
  done
}

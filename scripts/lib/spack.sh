# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# shellcheck shell=bash disable=SC2154
# Installs packages of spack.yaml, in a copy of that environment below $deps_dir.

# provide_from_spack NAME: the result is in the CMake prefix $deps_dir/spack/usr.
provide_from_spack() {
  local environment=$deps_dir/spack
  if [[ ! -e $environment/spack.lock ]]; then
    mkdir -p "$environment"
    cp "$source_dir/spack.yaml" "$environment"
    spack --env-dir "$environment" concretize
  fi
  spack --env-dir "$environment" install "$1"
  ln -sfn .spack-env/view "$environment/usr"
  touch "$environment/.ready"
}

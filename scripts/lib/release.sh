# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# shellcheck shell=bash disable=SC2154
# The step `release`: what a user of each language does with a release, in $work.

# install_and_call NAME [-DNAME=VALUE]...: installs $work/source, and runs an example of each language.
install_and_call() {
  local prefix=$work/installed/$1 build=$work/builds/$1 language
  cmake -S "$work/source" -B "$build" -G "$(cached CMAKE_GENERATOR)" "-DKokkos_DIR=$(cached Kokkos_DIR)" \
    -DSPOROS_ENABLE_{FORTRAN,PYTHON}=ON -DSPOROS_PYTHON_INSTALL_DIR=python \
    "-DPython_EXECUTABLE=$(command -v python3)" -DCMAKE_CXX_FLAGS_RELEASE=-O0 "${@:2}"
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  cmake --install "$build" --prefix "$prefix"
  for language in c fortran; do
    cmake -S "$work/source/examples/$language" -B "$build-$language" "-DSporos_ROOT=$prefix"
    cmake --build "$build-$language"
  done
  "$build-c/c_histogram"
  "$build-fortran/fortran_assembly"
  PYTHONPATH=$prefix/python python3 "$work/source/examples/python/attention.py"
}

check_release() {
  rm -rf "$work"
  git clone --quiet "file://$source_dir" "$work/source"
  install_and_call git -DBUILD_SHARED_LIBS=ON

  cpack --config "$work/builds/git/CPackSourceConfig.cmake" -B "$work"
  rm -rf "$work/source"
  mkdir "$work/source"
  tar -xzf "$work"/sporos-*.tar.gz -C "$work/source" --strip-components=1
  install_and_call archive

  Kokkos_ROOT=$(cached Kokkos_DIR) SPOROS_BUILD_DIR=$work CMAKE_ARGS=-DCMAKE_CXX_FLAGS_RELEASE=-O0 \
    "$work/source/scripts/wheel" "$work/dist"
  python3 -m pip install --quiet --no-deps --target "$work/installed/wheel" "$work"/dist/*.whl
  PYTHONPATH=$work/installed/wheel python3 "$work/source/examples/python/attention.py"
}

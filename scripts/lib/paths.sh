# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# shellcheck shell=bash disable=SC2034
# Where the sources and the build are, for every script in the folder above.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=${SPOROS_BUILD_DIR:-$source_dir/build}
[[ $build_dir = /* ]] || build_dir=$PWD/$build_dir
deps_dir=$build_dir/deps

# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# shellcheck shell=bash disable=SC2154
# Unpacks Debian packages below $deps_dir. That needs no root and leaves the system's apt state alone.
# Only Open MPI is installed instead.

debian_release() {
  # shellcheck disable=SC1091
  [[ -r /etc/os-release ]] && (. /etc/os-release && [[ $ID = debian ]] && echo "$VERSION_CODENAME")
}

# The mirror that this machine takes its own release from.
debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' 'Component: main' |
    awk -v own="^($(debian_release)|stable|testing|unstable|sid)\$" \
      '$1 ~ own && !seen++ { print $2 }'
}

# apt_for RELEASE TOOL ARGUMENTS...: runs an apt tool that knows of that release and nothing else.
apt_for() {
  local state=$deps_dir/.apt/$1
  "$2" -o "Dir::State=$state" -o "Dir::State::status=/dev/null" -o "Dir::Cache=$state" \
    -o "Dir::Etc::sourcelist=$state/sources.list" -o "Dir::Etc::sourceparts=/dev/null" \
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none "${@:3}"
}

read_package_index() {
  local state=$deps_dir/.apt/$1 mirror
  mirror=$(debian_mirror)
  [[ $mirror ]] || fail "apt's sources name no Debian mirror"
  mkdir -p "$state/lists/partial"
  echo "deb $mirror $1 main" >"$state/sources.list"
  apt_for "$1" apt-get -qq --error-on=any update
}

# unpack RELEASE FOLDER PACKAGES...: a package may be a regular expression, as for apt-get.
unpack() {
  local release=$1 folder=$2 package
  mkdir -p "$folder"
  (cd "$folder" && apt_for "$release" apt-get -qq download "${@:3}")
  for package in "$folder"/*.deb; do
    dpkg-deb --extract "$package" "$folder"
    rm "$package"
  done
}

# Only unstable has a recent Kokkos. It is built against newer C and C++ runtimes than a stable
# system has, so those come along, and whatever links Kokkos is pointed at them.
unpack_kokkos() {
  local folder=$1 triplet
  read_package_index sid
  unpack sid "$folder" "${@:2}"
  unpack sid "$folder/runtime" libc6 libgcc-s1 libgomp1 libstdc++6

  triplet=$(basename "$(dirname "$folder"/runtime/usr/lib/*/libc.so.6)")
  local libraries=$folder/usr/lib/$triplet runtime=$folder/runtime/usr/lib/$triplet
  local loaders=("$runtime"/ld-linux*)
  find "$libraries/cmake" -name '*.cmake' \
    -exec sed -i "s|\([\";]\)/usr/include|\1$folder/usr/include|g" {} +
  # An RPATH, unlike a RUNPATH, also serves the libraries that Kokkos itself loads.
  cat >>"$libraries/cmake/Kokkos/KokkosTargets.cmake" <<EOF
target_link_options(Kokkos::kokkoscore INTERFACE
  "LINKER:--dynamic-linker,${loaders[0]}" "LINKER:--allow-shlib-undefined"
  "LINKER:--disable-new-dtags" "LINKER:-rpath,$runtime:$libraries")
EOF
}

# The CMake package refers to the archives of two header-only parts, which Debian does not ship.
add_empty_kokkos_archives() {
  local core=("$1"/usr/lib/*/libkokkoscore.so) part
  for part in algorithms simd; do ar qc "${core[0]%core.so}$part.a"; done
}

# provide_from_debian NAME: the result is the CMake prefix $deps_dir/NAME/usr.
provide_from_debian() {
  local folder=$deps_dir/$1 release packages
  release=$(debian_release)
  rm -rf "$folder"
  case $1 in
  kokkos)
    unpack_kokkos "$folder" '^libkokkos(-dev|[0-9.]+)$'
    add_empty_kokkos_archives "$folder"
    ;;
  kokkos-kernels)
    dpkg-query --status libblas-dev liblapack-dev &>/dev/null ||
      fail "Debian's Kokkos Kernels needs: apt-get install libblas-dev liblapack-dev"
    unpack_kokkos "$folder" '^libtrilinos-kokkos(-kernels)?-(dev|[0-9.]+)$' trilinos-dev
    ;;
  boost)
    read_package_index "$release"
    # libboost-dev is empty; it names the package of the release's default version.
    packages=$(apt_for "$release" apt-cache depends libboost-dev | awk '/Depends:/ { print $2 }')
    unpack "$release" "$folder" "$packages"
    ;;
  benchmark)
    read_package_index "$release"
    unpack "$release" "$folder" '^libbenchmark(-dev|[0-9].*)$'
    ;;
  esac
  touch "$folder/.ready"
}

# install_from_debian PACKAGES...: for what works only from its own place, as Open MPI's launcher does.
install_from_debian() {
  ((EUID == 0)) || fail "run this as root, and then try again: apt-get install $*"
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@"
}

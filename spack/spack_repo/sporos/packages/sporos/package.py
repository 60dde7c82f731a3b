# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The Spack recipe of Sporos."""

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

from spack.package import (
    EnvironmentModifications,
    Executable,
    cache_extra_test_sources,
    conflicts,
    depends_on,
    extends,
    join_path,
    license,
    requires,
    run_after,
    variant,
    version,
    working_dir,
)


class Sporos(CMakePackage, CudaPackage, ROCmPackage):
    """Differentiable, irregular-access kernels for Kokkos: scatter and gather, softmax, stacks of
    images, fused array expressions, and reverse-mode AD inside kernels."""

    license("Apache-2.0 WITH LLVM-exception")

    # There is no archive to download. The source is a checkout, which spack.yaml names.
    version("0.1.1")

    variant("openmp", default=True, description="Build for Kokkos's OpenMP back end")
    variant("sycl", default=False, description="Build for Kokkos's SYCL back end")
    variant("mpi", default=False, description="Build Sporos::mpi, for arrays across ranks")
    variant("kernels", default=False, description="Use Kokkos Kernels for matmul and make_matrix")
    variant("fortran", default=False, description="Build the Fortran module, Sporos::fortran")
    variant("python", default=False, description="Build the Python package")
    variant("shared", default=True, description="Build shared libraries")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.25:", type="build")
    depends_on("boost@1.70:", type="test")
    depends_on("mpi", when="+mpi")
    depends_on("kokkos-kernels", when="+kernels")

    extends("python", when="+python")
    depends_on("python@3.11:", type=("build", "link", "run"), when="+python")
    depends_on("py-nanobind@2.4:", type="build", when="+python")
    depends_on("py-numpy@1.26:", type=("build", "run"), when="+python")
    depends_on("py-pytest", type="test", when="+python")

    depends_on("kokkos@4.5:5")
    conflicts("^kokkos cxxstd=17", msg="Sporos needs a Kokkos with C++20 or later")
    # A static Kokkos would be linked into both the library and the program.
    depends_on("kokkos+shared", when="+shared")

    # The back ends are those of Kokkos, so the variants must agree both ways.
    for backend in ("+openmp", "~openmp", "+cuda", "~cuda"):
        depends_on(f"kokkos{backend}", when=backend)
        depends_on(f"kokkos-kernels{backend}", when=f"+kernels{backend}")
    for backend in ("+rocm", "~rocm", "+sycl", "~sycl"):
        depends_on(f"kokkos{backend}", when=backend)

    requires("^kokkos+wrapper", "%clang", policy="any_of", when="+cuda")
    depends_on("kokkos+cuda_lambda", when="+cuda ^kokkos@:4")
    depends_on("cuda@12:", when="+cuda")
    conflicts("cuda_arch=none", when="+cuda", msg="name your GPU, as in cuda_arch=90")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
        depends_on(f"kokkos-kernels cuda_arch={arch}", when=f"+kernels+cuda cuda_arch={arch}")

    conflicts("amdgpu_target=none", when="+rocm", msg="name your GPU, as in amdgpu_target=gfx942")
    for arch in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos amdgpu_target={arch}", when=f"+rocm amdgpu_target={arch}")

    requires("%oneapi", when="+sycl")

    sanity_check_is_file = (join_path("include", "sporos", "sporos.hpp"),)

    test_requires_compiler = True
    test_project = join_path("examples", "outside_project")

    def compiler_args(self) -> "list[str]":
        """The nvcc_wrapper is the one that Kokkos installs: an external Kokkos has that too."""
        if self.spec.satisfies("^kokkos+wrapper"):
            return [self.define("CMAKE_CXX_COMPILER", self.spec["kokkos"].prefix.bin.nvcc_wrapper)]
        if self.spec.satisfies("+rocm"):
            return [self.define("CMAKE_CXX_COMPILER", self.spec["hip"].hipcc)]
        return []

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("+cuda"):
            env.set("CUDA_ROOT", self.spec["cuda"].prefix)
            env.set("NVCC_WRAPPER_DEFAULT_COMPILER", self["cxx"].cxx)

    def cmake_args(self) -> "list[str]":
        args = [
            *self.compiler_args(),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("SPOROS_ENABLE_MPI", "mpi"),
            self.define_from_variant("SPOROS_ENABLE_KOKKOS_KERNELS", "kernels"),
            self.define_from_variant("SPOROS_ENABLE_FORTRAN", "fortran"),
            self.define_from_variant("SPOROS_ENABLE_PYTHON", "python"),
            self.define("SPOROS_ENABLE_TESTS", self.run_tests),
        ]
        if self.spec.satisfies("+mpi"):
            args.append(self.define("MPI_CXX_COMPILER", self.spec["mpi"].mpicxx))
        if self.spec.satisfies("+python"):
            args.append(self.define("SPOROS_PYTHON_INSTALL_DIR", self["python"].platlib))
        return args

    @run_after("install")
    def keep_test_project(self) -> None:
        cache_extra_test_sources(self, self.test_project)

    def test_outside_project(self) -> None:
        """Build and run a project that finds the installed Sporos"""
        cmake = Executable(self.spec["cmake"].prefix.bin.cmake)
        with working_dir(join_path(self.test_suite.current_test_cache_dir, self.test_project)):
            cmake("-B", "build", self.define("Sporos_ROOT", self.prefix), *self.compiler_args())
            cmake("--build", "build")
            output = Executable(join_path("build", "uses_sporos"))(output=str)
        assert "gradient: 2 0 1 0\nenergy: 10\nforces: 0 2 2 -4\n" in output, output

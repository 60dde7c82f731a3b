// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// A build for any x86-64 has vectors of 16 bytes, so the inner loops of a CPU are also compiled for
// wider ones.

// The next loop's turns are independent. Unrolled first, it would not be seen as one vector.
#if defined(__clang__)
#define SPOROS_VECTOR_LOOP _Pragma("clang loop vectorize(assume_safety) unroll(disable)")
#elif defined(__GNUC__) && !defined(__NVCC__)
#define SPOROS_VECTOR_LOOP _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#elif defined(_OPENMP)
#define SPOROS_VECTOR_LOOP _Pragma("omp simd")
#else
#define SPOROS_VECTOR_LOOP
#endif

namespace sporos::detail {

template <class F>
[[gnu::flatten]] void with_built_vectors(F const& f) {
  f();
}

#if defined(__x86_64__) && defined(__GNUC__) && !defined(__AVX2__)

template <class F>
[[gnu::flatten, gnu::target("avx2,fma")]] void with_avx2(F const& f) {
  f();
}

template <class F>
[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma")]] void
with_avx512(F const& f) {
  f();
}

/// Calls `f`, with all that it calls inlined and compiled for this processor's vectors.
template <class F>
void with_widest_vectors(F const& f) {
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    with_avx512(f);
  } else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    with_avx2(f);
  } else {
    with_built_vectors(f);
  }
}

template <class F>
[[gnu::flatten, gnu::target("avx2")]] void with_avx2_alone(F const& f) {
  f();
}

/// The same without fused multiply-adds, so that `f` rounds as the rest of the library does.
template <class F>
void with_unfused_vectors(F const& f) {
  __builtin_cpu_supports("avx2") ? with_avx2_alone(f) : with_built_vectors(f);
}

#else

template <class F>
void with_unfused_vectors(F const& f) {
  with_built_vectors(f);
}

template <class F>
void with_widest_vectors(F const& f) {
  with_built_vectors(f);
}

#endif

} // namespace sporos::detail

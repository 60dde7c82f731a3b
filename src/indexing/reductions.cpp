// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/reductions.hpp"

namespace sporos::detail {
namespace {

template <template <class> class Op>
Reduction for_real_or_integer(Type type) {
  if (type == Type::float32) return Op<float>{};
  if (type == Type::float64) return Op<double>{};
  if (size_of(type) == 4) return Op<std::uint32_t>{};
  return Op<std::uint64_t>{};
}

template <class T>
using PlainSum = Sum<T>;

} // namespace

Combiner make_combiner(Operation operation, Type table, Type values) {
  if (operation == Operation::min || operation == Operation::max) {
    bool const is_max = operation == Operation::max;
    if (size_of(table) == 4) return {ExtremumReduction<std::uint32_t>(table, is_max), table};
    return {ExtremumReduction<std::uint64_t>(table, is_max), table};
  }
  if (operation == Operation::rescaled_prod) {
    if (is_complex(table)) return {RescaledProduct<Kokkos::complex<double>>{}, table};
    return {RescaledProduct<double>{}, table};
  }
  if (operation == Operation::prod) {
    if (table == Type::complex64) return {ProductReduction<Kokkos::complex<float>>{}, table};
    if (table == Type::complex128) return {ProductReduction<Kokkos::complex<double>>{}, table};
    return {for_real_or_integer<ProductReduction>(table), table};
  }
  if (table == Type::float32 && values == Type::float16) return {Sum<float, Half>{}, values};
  if (table == Type::float32 && values == Type::bfloat16) return {Sum<float, BrainHalf>{}, values};
  return {for_real_or_integer<PlainSum>(table), table};
}

} // namespace sporos::detail

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace sporos::detail {

/// Calls `f` with a value of some type of `bytes` bytes, for code that only moves them.
template <class F>
void with_size(int bytes, F const& f) {
  switch (bytes) {
  case 1: return f(std::uint8_t{});
  case 2: return f(std::uint16_t{});
  case 4: return f(std::uint32_t{});
  case 8: return f(std::uint64_t{});
  default: return f(Kokkos::complex<double>{});
  }
}

/// Whether converting between the types leaves the bits alone.
constexpr bool same_bits(Type a, Type b) {
  return a == b || (is_integer(a) && is_integer(b) && size_of(a) == size_of(b));
}

/// Memory whose scalar type is known only at run time. Reads and writes convert.
class Scalars {
public:
  Scalars() = default;
  KOKKOS_FUNCTION Scalars(void* data, Type type) : data_(data), type_(type) {}
  explicit Scalars(Array const& array) : Scalars(array.data, array.type) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Type type() const { return type_; }

  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T get(Index i) const {
    if constexpr (Complex<T>) {
      if (type_ == Type::complex64) return T(at<Kokkos::complex<float>>(i));
      if (type_ == Type::complex128) return T(at<Kokkos::complex<double>>(i));
      return T(get<typename T::value_type>(i));
    } else {
      if (type_ == Type::float32) return static_cast<T>(at<float>(i));
      if (type_ == Type::float64) return static_cast<T>(at<double>(i));
      if (type_ == Type::float16) return static_cast<T>(static_cast<float>(at<Half>(i)));
      if (type_ == Type::bfloat16) return static_cast<T>(static_cast<float>(at<BrainHalf>(i)));
      if (type_ == Type::uint64) return static_cast<T>(at<std::uint64_t>(i));
      return static_cast<T>(integer(i));
    }
  }

  /// An entry of integer type. One of `uint64` from 2^63 on comes back negative.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t integer(Index i) const {
    if (type_ == Type::int32) return at<std::int32_t>(i);
    if (type_ >= Type::int64) return at<std::int64_t>(i);
    if (type_ == Type::uint32) return at<std::uint32_t>(i);
    if (type_ >= Type::int16) {
      return type_ == Type::int16 ? std::int64_t{at<std::int16_t>(i)} : at<std::uint16_t>(i);
    }
    return type_ == Type::int8 ? std::int64_t{at<std::int8_t>(i)} : at<std::uint8_t>(i);
  }

  /// Stores the low bits in an entry of integer type.
  KOKKOS_FORCEINLINE_FUNCTION void set_integer(Index i, std::uint64_t bits) const {
    if (type_ >= Type::int64) {
      at<std::uint64_t>(i) = bits;
    } else if (type_ >= Type::int32) {
      at<std::uint32_t>(i) = static_cast<std::uint32_t>(bits);
    } else if (type_ >= Type::int16) {
      at<std::uint16_t>(i) = static_cast<std::uint16_t>(bits);
    } else {
      at<std::uint8_t>(i) = static_cast<std::uint8_t>(bits);
    }
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void set(Index i, T value) const {
    if constexpr (Complex<T>) {
      if (type_ == Type::complex64) {
        at<Kokkos::complex<float>>(i) = Kokkos::complex<float>(value);
      } else {
        at<Kokkos::complex<double>>(i) = Kokkos::complex<double>(value);
      }
    } else if (type_ == Type::float32) {
      at<float>(i) = static_cast<float>(value);
    } else if (type_ == Type::float64) {
      at<double>(i) = static_cast<double>(value);
    } else if (type_ == Type::float16) {
      at<Half>(i) = static_cast<Half>(static_cast<float>(value));
    } else if (type_ == Type::bfloat16) {
      at<BrainHalf>(i) = static_cast<BrainHalf>(static_cast<float>(value));
    } else {
      set_integer(i, type_ == Type::uint64 && value > 0
                         ? static_cast<std::uint64_t>(value)
                         : static_cast<std::uint64_t>(static_cast<std::int64_t>(value)));
    }
  }

  /// Entry `i` becomes entry `j` of `from`, converted.
  KOKKOS_FORCEINLINE_FUNCTION void assign(Index i, Scalars const& from, Index j) const {
    if (is_complex(type_)) {
      set(i, from.get<Kokkos::complex<double>>(j));
    } else if (is_integer(type_) && is_integer(from.type_)) {
      set_integer(i, from.integer(j));
    } else if (type_ == Type::float32) {
      at<float>(i) = from.get<float>(j);
    } else {
      set(i, from.get<double>(j));
    }
  }

  /// Entry `j` of `from` is added to entry `i`, and the sum is rounded once.
  KOKKOS_FORCEINLINE_FUNCTION void add(Index i, Scalars const& from, Index j) const {
    if (is_complex(type_)) {
      set(i, get<Kokkos::complex<double>>(i) + from.get<Kokkos::complex<double>>(j));
    } else if (is_integer(type_) && is_integer(from.type_)) {
      set_integer(i, static_cast<std::uint64_t>(integer(i)) + from.integer(j));
    } else {
      set(i, get<double>(i) + from.get<double>(j));
    }
  }

private:
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T& at(Index i) const {
    return static_cast<T*>(data_)[i];
  }

  void* data_ = nullptr;
  Type type_ = Type::float32;
};

/// Describes the bits at `value` as one scalar of `type`.
inline Array host_scalar(void* value, Type type) {
  return {value, type, {1, {1}}, {}, {}, true};
}

/// The bits that entry `i` of a host array has as a scalar of `type`, in a `T` of that size.
template <class T>
T bits_as(Type type, Array const& from, Index i) {
  Kokkos::complex<double> room;
  if (type == from.type) {
    std::memcpy(static_cast<void*>(&room), from.as<char>() + (i * size_of(type)), size_of(type));
  } else {
    Scalars(&room, type).assign(0, Scalars(from), i);
  }
  T bits;
  std::memcpy(static_cast<void*>(&bits), &room, sizeof(bits));
  return bits;
}

} // namespace sporos::detail

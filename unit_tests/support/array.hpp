// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "support/layout.hpp"
#include "support/table.hpp"

#include <sporos/sporos.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace support {

using Device = Kokkos::DefaultExecutionSpace;
using Host = Kokkos::DefaultHostExecutionSpace;
using Devices =
    std::conditional_t<std::is_same_v<Device, Host>, std::tuple<Device>, std::tuple<Device, Host>>;

/// Both are `float` where Kokkos has no 16-bit type.
using Half = Kokkos::Experimental::half_t;
using BHalf = Kokkos::Experimental::bhalf_t;

template <class T>
struct Parts {
  using Scalar = T;
};
template <class T>
struct Parts<Kokkos::complex<T>> : Parts<T> {};
template <class T, auto N>
struct Parts<sporos::Vector<T, N>> : Parts<T> {};
template <class T, auto Rows, auto Columns>
struct Parts<sporos::Matrix<T, Rows, Columns>> : Parts<T> {};

template <class T>
using ScalarOf = typename Parts<T>::Scalar;

template <class Scalar>
void store(std::byte* to, double value) {
  using Via = std::conditional_t<std::is_arithmetic_v<Scalar>, Scalar, float>;
  *reinterpret_cast<Scalar*>(to) = static_cast<Scalar>(static_cast<Via>(value));
}

template <class Scalar>
double load(std::byte const* from) {
  using Via = std::conditional_t<std::is_arithmetic_v<Scalar>, Scalar, float>;
  return static_cast<double>(static_cast<Via>(*reinterpret_cast<Scalar const*>(from)));
}

template <class T>
Format format_of() {
  using Scalar = ScalarOf<T>;
  constexpr Size bytes = sizeof(Scalar);
  return {bytes, Size{sizeof(T)} / bytes, store<Scalar>, load<Scalar>};
}

/// The table as an array of `T` would hold it: rounded, or for integers truncated.
template <class T>
Table stored_as(Table table) {
  ScalarOf<T> scalar{};
  auto* const bytes = reinterpret_cast<std::byte*>(&scalar);
  for (double& x : table.data) {
    store<ScalarOf<T>>(bytes, x);
    x = load<ScalarOf<T>>(bytes);
  }
  return table;
}

/// All copies are of flat bytes, since each kind of `deep_copy` takes seconds to compile.
template <class To, class From>
void copy_bytes(void* to, void const* from, std::size_t bytes) {
  Kokkos::fence();
  if (bytes == 0) return;
  if constexpr (std::is_same_v<To, Kokkos::HostSpace> && std::is_same_v<From, Kokkos::HostSpace>)
    std::memcpy(to, from, bytes);
  else
    Kokkos::deep_copy(Kokkos::View<char*, To>(static_cast<char*>(to), bytes),
                      Kokkos::View<char const*, From>(static_cast<char const*>(from), bytes));
}

/// An array of any element type and layout, in one allocation.
template <class Space>
class Buffer {
public:
  Buffer(Table const& table, Placement placement)
      : _placement(std::move(placement)),
        _memory(Kokkos::view_alloc(Kokkos::WithoutInitializing, "buffer"), _placement.bytes()) {
    if constexpr (on_host) {
      _placement.pack(table, bytes());
    } else {
      std::vector<std::byte> staged(_memory.size());
      _placement.pack(table, staged.data());
      copy_bytes<Space, Kokkos::HostSpace>(bytes(), staged.data(), staged.size());
    }
  }

  /// Waits for all work, and throws if the padding has been written.
  [[nodiscard]] Table table() const {
    if constexpr (on_host) {
      Kokkos::fence();
      return _placement.unpack(bytes());
    } else {
      std::vector<std::byte> staged(_memory.size());
      copy_bytes<Kokkos::HostSpace, Space>(staged.data(), bytes(), staged.size());
      return _placement.unpack(staged.data());
    }
  }

protected:
  [[nodiscard]] Placement const& placement() const { return _placement; }
  [[nodiscard]] std::byte* bytes() const { return reinterpret_cast<std::byte*>(_memory.data()); }

private:
  static constexpr bool on_host = std::is_same_v<Space, Kokkos::HostSpace>;
  Placement _placement;
  Kokkos::View<char*, Space> _memory;
};

template <class T, int Rank>
struct Stars : Stars<T*, Rank - 1> {};
template <class T>
struct Stars<T, 0> {
  using Type = T;
};

template <class Exec, class T, int Rank = 1, class KokkosLayout = Kokkos::LayoutStride>
using ViewOf =
    Kokkos::View<typename Stars<T, Rank>::Type, KokkosLayout, typename Exec::memory_space>;

/// A table in the memory of `Exec`, in any layout. One View type serves them all.
template <class Exec, class T, int Rank = 1>
class Array : public Buffer<typename Exec::memory_space> {
public:
  explicit Array(Table const& table, Layout layout = Layout::right)
      : Buffer<typename Exec::memory_space>(table, {extents_of(table), layout, format_of<T>()}) {}

  [[nodiscard]] ViewOf<Exec, T, Rank> view() const {
    return ViewOf<Exec, T, Rank>(data(),
                                 strided(std::make_index_sequence<std::size_t{2} * Rank>{}));
  }

  /// For an array made with the matching `Layout::left` or `Layout::right`.
  template <class KokkosLayout>
  [[nodiscard]] ViewOf<Exec, T, Rank, KokkosLayout> view_as() const {
    return dense<KokkosLayout>(std::make_index_sequence<Rank>{});
  }

  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(this->bytes() + this->placement().first_byte());
  }

private:
  static Shape extents_of(Table const& table) {
    if (std::ssize(table.shape) < Rank) throw std::logic_error("a table has too few axes");
    return {table.shape.begin(), table.shape.begin() + Rank};
  }

  template <std::size_t... K>
  [[nodiscard]] Kokkos::LayoutStride strided(std::index_sequence<K...>) const {
    return Kokkos::LayoutStride(
        (K % 2 == 0 ? this->placement().extents() : this->placement().strides())[K / 2]...);
  }

  template <class KokkosLayout, std::size_t... Axis>
  [[nodiscard]] ViewOf<Exec, T, Rank, KokkosLayout> dense(std::index_sequence<Axis...>) const {
    return ViewOf<Exec, T, Rank, KokkosLayout>(data(), this->placement().extents()[Axis]...);
  }
};

/// A managed, labelled View of exactly these values, which a double need not hold.
template <class Exec, class T>
Kokkos::View<T*, typename Exec::memory_space> make_view(std::string const& label,
                                                        std::vector<T> const& values) {
  using Space = typename Exec::memory_space;
  Kokkos::View<T*, Space> view(Kokkos::view_alloc(Kokkos::WithoutInitializing, label),
                               values.size());
  copy_bytes<Space, Kokkos::HostSpace>(view.data(), values.data(), values.size() * sizeof(T));
  return view;
}

/// The elements of a contiguous View, in the order of memory.
template <class View>
std::vector<typename View::non_const_value_type> contents(View const& view) {
  std::vector<typename View::non_const_value_type> values(view.size());
  copy_bytes<Kokkos::HostSpace, typename View::memory_space>(values.data(), view.data(),
                                                             values.size() * sizeof(values[0]));
  return values;
}

} // namespace support

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/small/entrywise.hpp>

#include <cstddef>
#include <cstdint>

namespace sporos {
namespace detail {

/// A string as a template argument. A type keeps only its hash (FNV-1a), since nvcc cannot launch a
/// kernel whose type holds a string.
struct Label {
  std::uint64_t hash = 0xcbf29ce484222325;

  /// nvcc hands labels to the host compiler in this form.
  KOKKOS_FUNCTION constexpr Label(std::uint64_t known) : hash(known) {}

  template <std::size_t N>
  KOKKOS_FUNCTION constexpr Label(char const (&text)[N]) {
    for (std::size_t i = 0; i + 1 < N; ++i)
      hash = (hash ^ static_cast<unsigned char>(text[i])) * 0x100000001b3;
  }
};

template <std::uint64_t Wanted, std::uint64_t... Hashes>
inline constexpr int label_count = (0 + ... + (Hashes == Wanted ? 1 : 0));

template <std::uint64_t Wanted, std::uint64_t... Hashes>
KOKKOS_FUNCTION constexpr int label_position() {
  static_assert(label_count<Wanted, Hashes...> == 1, "sporos::get: no entry has this label");
  int position = 0;
  static_cast<void>(((Hashes != Wanted && ++position > 0) && ...));
  return position;
}

} // namespace detail

/// The type behind `Labelled`.
template <class T, std::uint64_t... Hashes>
struct LabelledVector {
  static_assert(sizeof...(Hashes) > 0, "sporos::Labelled needs at least one label");
  static_assert(((detail::label_count<Hashes, Hashes...> == 1) && ...),
                "sporos::Labelled: the labels must differ");
  using value_type = T;
  template <class U>
  using With = LabelledVector<U, Hashes...>;
  static constexpr int entry_count = sizeof...(Hashes);

  T entries[sizeof...(Hashes)];

  SPOROS_INLINE static constexpr int size() { return entry_count; }

  SPOROS_INLINE constexpr T& operator[](int i) { return entries[i]; }
  SPOROS_INLINE constexpr T const& operator[](int i) const { return entries[i]; }

  template <class U>
    requires detail::Promotes<T, U>
  SPOROS_INLINE operator LabelledVector<U, Hashes...>() const {
    return detail::convert_entries<U>(*this);
  }

  SPOROS_INLINE friend constexpr bool operator==(LabelledVector const& a, LabelledVector const& b) {
    return detail::equal_entries(a, b);
  }

  SPOROS_OWN_EXTREMA(LabelledVector)
};

/// A vector whose entries have names: `Labelled<double, "mass", "speed"> p{4, 3}`.
template <class T, detail::Label... Labels>
using Labelled = LabelledVector<T, Labels.hash...>;

template <detail::Label Name, class T, std::uint64_t... Hashes>
SPOROS_INLINE constexpr T& get(LabelledVector<T, Hashes...>& p) {
  return p[detail::label_position<Name.hash, Hashes...>()];
}

template <detail::Label Name, class T, std::uint64_t... Hashes>
SPOROS_INLINE constexpr T const& get(LabelledVector<T, Hashes...> const& p) {
  return p[detail::label_position<Name.hash, Hashes...>()];
}

} // namespace sporos

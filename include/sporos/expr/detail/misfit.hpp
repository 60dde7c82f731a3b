// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/expr/detail/axis_map.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

// Operands that do not fit: an exception on the host, and an abort in a kernel.

namespace sporos::detail::expr {

/// True on a thread of the host while it runs the body of a `map` or a call meant for kernels.
inline thread_local bool is_in_kernel = false;

class KernelScope {
public:
  SPOROS_INLINE KernelScope() { KOKKOS_IF_ON_HOST((before_ = is_in_kernel; is_in_kernel = true;)) }
  KernelScope(KernelScope const&) = delete;
  KernelScope& operator=(KernelScope const&) = delete;
  SPOROS_INLINE ~KernelScope() { KOKKOS_IF_ON_HOST((is_in_kernel = before_;)) }

private:
  [[maybe_unused]] bool before_ = false;
};

template <class E>
SPOROS_INLINE Shape extents_of(E const& e) {
  Shape extents{rank_of<E>};
  if constexpr (rank_of<E> > 0) {
    SPOROS_UNROLL
    for (int r = 0; r < rank_of<E>; ++r) extents.extent[r] = static_cast<Index>(e.extent(r));
  }
  return extents;
}

/// What a message says about an operand.
struct Sketch {
  Shape extents;
  Name name; ///< of its first View
  bool is_view = false;

  template <class Leaf>
  void leaf(Leaf const& found, bool /*in_place*/) {
    if (name.label == nullptr) name = found.name();
  }

  template <class Leaf>
  void members(Leaf const& found, bool in_place) {
    leaf(found, in_place);
  }
};

template <class E>
Sketch sketch(E const& e) {
  constexpr bool is_view = requires { e.name(); };
  Sketch result{extents_of(e), {}, is_view};
  e.inspect(result, false);
  return result;
}

/// A complaint, in whose text each `#` stands for the next number.
struct Complaint {
  bool is_about_index; ///< and not about a shape
  char const* text;
  long long number[3];
};

[[noreturn]] void fail_together(char const* function, Sketch const& a, Sketch const& b,
                                char const* problem);
[[noreturn]] void fail_alone(char const* function, Sketch const& a, Complaint const& complaint);
[[noreturn]] void fail_shape(char const* function, char const* problem);

// The operands go by value, so that the caller's own can stay in registers.
// NOLINTBEGIN(performance-unnecessary-value-param)

template <class A, class B>
[[noreturn, gnu::noinline, gnu::cold]] void throw_misfit(char const* function, A a, B b,
                                                         char const* problem) {
  fail_together(function, sketch(a), sketch(b), problem);
}

template <class A>
[[noreturn, gnu::noinline, gnu::cold]] void throw_complaint(char const* function, A a,
                                                            Complaint complaint) {
  fail_alone(function, sketch(a), complaint);
}

// NOLINTEND(performance-unnecessary-value-param)

/// One line of text, which a device prints whole among those of other threads.
struct Line {
  char text[256];
  int length = 0;

  KOKKOS_FUNCTION void add(char letter) {
    if (length < static_cast<int>(sizeof(text)) - 1) text[length++] = letter;
    text[length] = 0;
  }

  KOKKOS_FUNCTION Line& operator<<(char const* part) {
    for (; *part != 0; ++part) add(*part);
    return *this;
  }

  KOKKOS_FUNCTION Line& operator<<(long long number) {
    if (number < 0) add('-');
    // It divides only by a constant, or every kernel with a check would need more registers.
    auto rest = static_cast<unsigned long long>(number);
    if (number < 0) rest = 0 - rest;
    char digits[24];
    int first = sizeof(digits) - 1;
    digits[first] = 0;
    for (; rest > 0 || digits[first] == 0; rest /= 10)
      digits[--first] = static_cast<char>('0' + (rest % 10));
    return *this << digits + first;
  }

  KOKKOS_FUNCTION Line& operator<<(Shape const& shape) {
    add('(');
    for (int r = 0; r < shape.axes; ++r) *this << (r > 0 ? ", " : "") << shape.extent[r];
    return *this << ")";
  }

  KOKKOS_FUNCTION Line& operator<<(Complaint const& complaint) {
    long long const* next = complaint.number;
    for (char const* letter = complaint.text; *letter != 0; ++letter) {
      if (*letter == '#') {
        *this << *next++;
      } else {
        add(*letter);
      }
    }
    return *this;
  }
};

[[gnu::noinline]] KOKKOS_INLINE_FUNCTION void print_misfit(char const* function, Shape a, Shape b,
                                                           char const* problem) {
  Line line;
  line << "sporos::" << function << ": the shapes " << a << " and " << b << " " << problem;
  Kokkos::printf("%s\n", line.text);
}

/// Fails with "`a` and `b` `problem`" unless they `fit`.
template <class A, class B>
SPOROS_INLINE void require_fit(bool fit, char const* function, A const& a, B const& b,
                               char const* problem) {
  if (fit) [[likely]] {
    return;
  }
  KOKKOS_IF_ON_HOST((throw_misfit(function, a, b, problem);))
  KOKKOS_IF_ON_DEVICE((print_misfit(function, extents_of(a), extents_of(b), problem);
                       Kokkos::abort("sporos: the shapes of an expression do not fit");))
}

[[gnu::noinline]] KOKKOS_INLINE_FUNCTION void print_complaint(char const* function,
                                                              Complaint complaint) {
  Line line;
  line << "sporos::" << function << ": " << complaint << " its operand";
  Kokkos::printf("%s\n", line.text);
}

/// Fails with "`complaint` `a`" unless all `is_well`.
template <class A>
SPOROS_INLINE void require_that(bool is_well, char const* function, Complaint const& complaint,
                                [[maybe_unused]] A const& a) {
  if (is_well) [[likely]] {
    return;
  }
  KOKKOS_IF_ON_HOST((throw_complaint(function, a, complaint);))
  KOKKOS_IF_ON_DEVICE((print_complaint(function, complaint);
                       Kokkos::abort("sporos: an axis or a range of an expression does not fit");))
}

/// An axis of `e`, of which negative ones count from the end.
template <class E>
SPOROS_INLINE int axis_number(char const* function, E const& e, int axis) {
  require_that(axis >= -rank_of<E> && axis < rank_of<E>, function,
               {false, "there is no axis # in", {axis}}, e);
  return axis < 0 ? axis + rank_of<E> : axis;
}

/// The extent of `e` on an axis of `Rank`, where the last axes are matched.
template <int Rank, class E>
SPOROS_INLINE Index aligned_extent(E const& e, int axis) {
  int const own = axis - (Rank - rank_of<E>);
  return own < 0 ? 1 : static_cast<Index>(e.extent(own));
}

/// Whether the axes of `a` and `b` broadcast, but for the last `Spared`.
template <int Spared = 0, class A, class B>
SPOROS_INLINE bool broadcast_together([[maybe_unused]] A const& a, [[maybe_unused]] B const& b) {
  constexpr int rank = rank_of<A> < rank_of<B> ? rank_of<A> : rank_of<B>;
  bool fit = true;
  if constexpr (rank > Spared) {
    SPOROS_UNROLL
    for (int r = 0; r < rank - Spared; ++r) {
      Index const x = aligned_extent<rank>(a, r);
      Index const y = aligned_extent<rank>(b, r);
      fit = fit && (x == y || x == 1 || y == 1);
    }
  }
  return fit;
}

/// Fails unless `e` has the shape of `to`, or `MayStretch` and broadcasts to it.
template <bool MayStretch, class E, class To>
SPOROS_INLINE void require_shape_of(char const* function, E const& e, To const& to) {
  bool fit = true;
  if constexpr (rank_of<E> > 0) {
    SPOROS_UNROLL
    for (int r = 0; r < rank_of<E>; ++r) {
      fit = fit &&
            (e.extent(r) == aligned_extent<rank_of<E>>(to, r) || (MayStretch && e.extent(r) == 1));
    }
  }
  require_fit(fit, function, e, to,
              MayStretch ? "do not fit: the first must broadcast to the second"
                         : "differ in shape");
}

} // namespace sporos::detail::expr

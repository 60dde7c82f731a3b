// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/source.hpp>
#include <sporos/core/backend/converged.hpp>

// The numbers that every term adds to: the value, and the gradients of `active` arguments.

namespace sporos::detail::ad {

/// A thread's part of one such number.
template <class Real, bool Reproducible>
class Total {
public:
  SPOROS_INLINE void start(Writer const& /*to*/, Pass /*pass*/, int /*number*/) { sum_ = 0; }
  SPOROS_INLINE void add(double term) { sum_ += term; }

  /// Every thread of a warp calls it.
  SPOROS_INLINE void flush(Writer const& to, WriterThread const& worker, int number) const {
    double const sum = warp::sum(sum_);
    if (warp::lane() == 0)
      static_cast<double*>(to.words)[(worker.number * to.copy_stride) + number] = sum;
  }

private:
  double sum_;
};

template <class Real>
class Total<Real, true> {
  using Fixed = FixedPoint<Real>;

public:
  SPOROS_INLINE void start(Writer const& to, Pass pass, int number) {
    pass_ = pass;
    scale_ = pass == Pass::terms ? to.scales[number] : Fixed::empty_scale;
    sum_ = {};
  }

  SPOROS_INLINE void add(Real term) {
    if (pass_ == Pass::scales) {
      scale_ = Kokkos::max(scale_, Fixed::scale_of(term));
    } else {
      auto const limbs = Fixed::to_limbs(term, scale_);
      for (int i = 0; i < Fixed::limb_count; ++i) sum_.limb[i] += limbs.limb[i];
    }
  }

  SPOROS_INLINE void flush(Writer const& to, WriterThread const& worker, int number) {
    if (pass_ == Pass::scales) return to.raise_scale(number, scale_);
    for (auto& limb : sum_.limb) limb = warp::sum(limb);
    if (warp::lane() == 0)
      to.add_limbs<shared_ways<>>(worker, Index{number} * Fixed::limb_count, sum_.limb);
  }

private:
  Pass pass_;
  int scale_;
  typename Fixed::Limbs sum_;
};

/// What the arguments of a term keep while it runs. Each member points to a variable of its own, so
/// that the compiler can keep some in registers and drop those that a function does not need.
template <class Mode>
struct TermMemory {
  using Real = typename Mode::Real;

  Real* kept;
  Total<Real, Mode::reproducible>* totals;

  /// For the first entries of a list; see atoms/list.hpp.
  std::uint32_t* rows;
  int* places;
  Real* parts;
  int* summed;
};

template <class X>
struct BoundActive : Argument {
  static constexpr int totals = leaves_in<X>;
  X value;

  [[nodiscard]] SPOROS_INLINE Varied<X> input(auto const& /*term*/) const { return {value}; }

  SPOROS_INLINE void store(auto const& term, auto const* by, auto* own, auto* /*scratch*/) const {
    SPOROS_UNROLL_SMALL
    for (int i = 0; i < totals; ++i) own[i].add(term.share(by[i]));
  }
};

/// Builds a gradient where its leaves were numbered, since that order may differ between compilers.
template <class X, class Real>
struct BuildGradient {
  X value;
  Real const* leaves;
  X* gradient;

  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    ::new (static_cast<void*>(gradient)) X(gradient_like(value, leaves));
  }
};

/// `active(y)`, or with a `Gradient` View `active(y, dy)`.
template <class X, class Gradient>
struct SharedActive : Argument {
  using Real = RealOf<X>;
  using Target = TargetOf<Gradient>;
  static constexpr bool varies = true;
  static constexpr int totals = leaves_in<X>;
  static constexpr bool is_returned = std::same_as<Gradient, None>;

  X value;
  Gradient gradient;
  X* built = nullptr; ///< where a GPU makes a returned gradient of structs

  template <class Exec>
  static constexpr bool is_built_by =
      is_returned && !Value<X> && !can_access<Exec, Kokkos::HostSpace>;

  template <class Exec>
  void announce(SumDriver& sum) {
    if constexpr (!is_returned) {
      Array const target = describe_any<Exec>(gradient);
      sum.require_leaves(target, gradient.size() * leaves_in<EntryOf<Gradient>>, totals);
      sum.adds_to(target);
    }
  }

  template <class Mode, class Exec>
  [[nodiscard]] BoundActive<X> bind([[maybe_unused]] SumDriver& sum,
                                    [[maybe_unused]] Exec const& exec) {
    if constexpr (is_built_by<Exec>) built = sum.context().template take<X>(1);
    if constexpr (!is_returned && !InputArray<Gradient>) {
      clear_structs_later<typename Mode::Real>(sum, exec, gradient);
    }
    return {{}, value};
  }

  /// `on_host` has the totals too, if any result is returned.
  template <class Mode, class Exec, class Sum>
  auto finish(Mode /*mode*/, SumDriver& sum, Exec const& exec, Array const& all, Sum const* on_host,
              int first) const {
    auto const* const leaves = all.as<Sum const>() + first;
    if constexpr (InputArray<Gradient>) {
      deliver(sum.context(), describe<Exec>(gradient), all, first, true);
      return Tuple<>{};
    } else if constexpr (!is_returned) {
      add_to_structs(sum, exec, gradient, leaves);
      return Tuple<>{};
    } else if constexpr (!is_built_by<Exec>) {
      return tuple_of(gradient_like(value, on_host + first));
    } else {
      for_each_on<Exec>(sum.context(), "structs", 1, BuildGradient<X, Sum>{value, leaves, built});
      alignas(X) unsigned char bytes[sizeof(X)];
      sum.context().download(bytes, built, sizeof(X));
      return tuple_of(*reinterpret_cast<X const*>(bytes));
    }
  }
};

struct TermIndex : Argument {
  template <class Mode>
  [[nodiscard]] TermIndex bind(SumDriver& /*sum*/, auto const& /*exec*/) const {
    return *this;
  }

  [[nodiscard]] SPOROS_INLINE Fixed<Index> input(auto const& term) const {
    return Fixed<Index>{term.number};
  }
};

} // namespace sporos::detail::ad

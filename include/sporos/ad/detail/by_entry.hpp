// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sweeps.hpp>
#include <sporos/core/forward.hpp>

// Differentiates a function of a long list without a tape, if it reaches the list through at most
// two sums whose terms each read one entry: pair potentials and embedded atoms, for example.
//
// A scalar carries forward derivatives by the function's own few inputs, by the one entry that it
// has read last, and by each of the sums. When two entries meet, one is *retired* into a sum. A
// first run checks that form and finds the result's derivatives by the sums. A second run then
// knows the weight of each entry as it retires.

namespace sporos::detail::ad {

inline constexpr int entry_sums = 2;

/// What all the scalars of a run share.
template <class T, class Call, bool Emits>
struct EntryRun {
  static constexpr bool emits = Emits;

  Call const& call;
  Forward<T, entry_sums> weights; ///< the result of the first run
  int terms[entry_sums] = {};     ///< retired into each sum so far
  bool fits = true;
};

template <class T, int Own, int Width, class Run>
class ByEntry : public CoreScalar<ByEntry<T, Own, Width, Run>, T> {
  using Sums = Forward<T, entry_sums>;

public:
  using Inner = T;

  ByEntry() = default;

  template <ConstantFor<ByEntry> U>
  SPOROS_INLINE ByEntry(U const& constant)
      : own_(constant), by_sums_(0), by_entry_(0), run_(nullptr), entry_(0), terms_{} {}

  /// Seeds the function's own inputs, and the entries of its list.
  struct Seed {
    Run* run;

    SPOROS_INLINE auto operator()(auto const& x, int leaf) const {
      ByEntry seeded(x);
      seeded.own_ = {static_cast<T>(x), leaf, T(1), true};
      return in_place_of(x, seeded);
    }

    [[nodiscard]] SPOROS_INLINE auto of_entry(auto const& x, int entry, int leaf) const {
      ByEntry seeded(x);
      seeded.by_entry_ = {T(0), leaf, T(1), true};
      seeded.run_ = run;
      seeded.entry_ = entry;
      return in_place_of(x, seeded);
    }
  };

  [[nodiscard]] SPOROS_INLINE T const& value() const { return own_.value(); }
  [[nodiscard]] SPOROS_INLINE T by_own(int leaf) const { return own_.tangent(leaf); }

  [[nodiscard]] SPOROS_INLINE ByEntry with_value(T const& value) const {
    ByEntry changed = *this;
    changed.own_ = own_.with_value(value);
    return changed;
  }

  /// Ends a run of which this is the result, and returns the derivatives by the sums.
  SPOROS_INLINE Sums finish(Run& run) const {
    for (int s = 0; s < entry_sums; ++s)
      run.fits = run.fits && (!by_sums_.moves_along(s) || terms_[s] == run.terms[s]);
    if constexpr (Run::emits) emit(run, T(1));
    return by_sums_;
  }

  template <bool Selects, bool Adds, class Path>
  SPOROS_INLINE static ByEntry link(T const& value, Path const& a) {
    ByEntry result = a.operand;
    result.own_ = ByOwn::template chain<Selects>(value, along(a, a.operand.own_));
    result.by_sums_ = Sums::template chain<Selects>(0, along(a, a.operand.by_sums_));
    result.by_entry_ = ByLeaves::template chain<Selects>(0, along(a, a.operand.by_entry_));
    return result;
  }

  template <bool Selects, bool Adds, class Left, class Right>
  SPOROS_INLINE static ByEntry link(T const& value, Left const& left, Right const& right) {
    ByEntry a = left.operand;
    ByEntry b = right.operand;
    // The newer operand is mostly on the right, and there the compiler can follow the pointer.
    Run* const run = pick(b.run_ != nullptr, b.run_, a.run_);
    bool const reads_right = right.open && b.by_entry_.moves();
    if (left.open && a.by_entry_.moves() && reads_right && a.entry_ != b.entry_) {
      if (b.by_sums_.moves() && !a.by_sums_.moves()) {
        b.retire(*run);
      } else {
        a.retire(*run);
      }
    }
    ByEntry result;
    result.own_ = ByOwn::template chain<Selects>(value, along(left, a.own_), along(right, b.own_));
    result.by_sums_ =
        Sums::template chain<Selects>(0, along(left, a.by_sums_), along(right, b.by_sums_));
    result.by_entry_ =
        ByLeaves::template chain<Selects>(0, along(left, a.by_entry_), along(right, b.by_entry_));
    result.run_ = run;
    result.entry_ = pick(right.open && b.by_entry_.moves(), b.entry_, a.entry_);
    SPOROS_UNROLL_SMALL
    for (int s = 0; s < entry_sums; ++s) {
      bool const in_right = right.open && b.by_sums_.moves_along(s);
      if (left.open && a.by_sums_.moves_along(s) && in_right && a.terms_[s] != b.terms_[s])
        run->fits = false;
      result.terms_[s] = pick(in_right, b.terms_[s], a.terms_[s]);
    }
    return result;
  }

private:
  using ByOwn = Forward<T, (Own > 0 ? Own : 1)>;
  using ByLeaves = Forward<T, Width>;

  template <class Whole, class Part>
  SPOROS_INLINE static auto along(Whole const& path, Part const& part) {
    return Path<Part, decltype(path.slope)>{part, path.slope, path.open};
  }

  /// Only the latest state of one sum, unscaled, may take another term. Then all the ways from that
  /// sum to the result lead through here.
  SPOROS_INLINE void retire(Run& run) {
    if (!by_sums_.moves()) {
      int const unused = run.terms[0] == 0 ? 0 : 1;
      by_sums_ = {T(0), unused, T(1), true};
      terms_[0] = terms_[1] = 0;
    }
    run.fits = run.fits && by_sums_.moves_along(0) != by_sums_.moves_along(1);
    SPOROS_UNROLL_SMALL
    for (int s = 0; s < entry_sums; ++s) {
      if (!by_sums_.moves_along(s)) continue;
      run.fits = run.fits && by_sums_.tangent(s) == 1 && terms_[s] == run.terms[s];
      terms_[s] = ++run.terms[s];
    }
    if constexpr (Run::emits) {
      int const s = by_sums_.moves_along(0) ? 0 : 1;
      if (run.weights.moves_along(s)) emit(run, run.weights.tangent(s));
    }
    by_entry_ = 0;
  }

  SPOROS_INLINE void emit(Run const& run, T const& weight) const {
    if (!by_entry_.moves()) return;
    T terms[Width];
    SPOROS_UNROLL_SMALL
    for (int c = 0; c < Width; ++c)
      terms[c] = by_entry_.moves_along(c) ? weight * by_entry_.tangent(c) : T(-0.0);
    run.call.list().add_entry(entry_, terms);
  }

  ByOwn own_;
  Sums by_sums_;
  ByLeaves by_entry_;
  Run* run_; ///< null if it has not read the list
  int entry_;
  int terms_[entry_sums]; ///< of each sum, when this saw it
};

/// Returns whether the function has the form. If so, and if it `Emits` and not `only_checks`, the
/// gradient is complete.
template <bool Emits, class Call, class T>
SPOROS_INLINE bool sweep_by_entry(Call const& call, Derivatives<T, Call::leaves>& result,
                                  bool only_checks = false) {
  constexpr int width = std::remove_cvref_t<decltype(call.list())>::entry_leaves;
  using Check = EntryRun<T, Call, false>;
  using Checked = ByEntry<T, Call::leaves, width, Check>;
  Check check{call, 0};
  auto const weights =
      core_of(call.template run<Checked>(typename Checked::Seed{&check})).finish(check);
  if (!Emits || only_checks || !check.fits) return check.fits;

  using Emit = EntryRun<T, Call, true>;
  using Emitting = ByEntry<T, Call::leaves, width, Emit>;
  Emit emit{call, weights};
  auto const y = call.template run<Emitting>(typename Emitting::Seed{&emit});
  core_of(y).finish(emit);
  result.value = y.value();
  taker(result)([&](int leaf) { return core_of(y).by_own(leaf); });
  return true;
}

} // namespace sporos::detail::ad

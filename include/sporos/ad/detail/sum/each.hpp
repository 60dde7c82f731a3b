// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/sum/source.hpp>

namespace sporos::detail::ad {

/// A larger constant is read where it lies. It mostly has a part for each iteration of a loop, and
/// that subscript would put a copy into a GPU's local memory.
inline constexpr std::size_t largest_copied_entry = 128;

/// `Structs` is the gradient's View if it holds structs, which a term adds to by itself.
template <class Mode, class Read, bool Varies, int Leaves, class Structs>
struct BoundEach : Argument {
  Read entries;
  RowWriter to;
  Structs structs;

  [[nodiscard]] SPOROS_INLINE auto input(Term<Mode> const& term) const {
    using Entry = decltype(entries(0));
    if constexpr (!Varies && !Mode::has_output && sizeof(Entry) > largest_copied_entry &&
                  std::same_as<Entry, EntryOf<decltype(entries.view)>>) {
      return Fixed<Entry const&>{entries.view(term.number)};
    } else {
      return std::conditional_t<Varies, Varied<Entry>, Fixed<Entry>>{entries(term.number)};
    }
  }

  SPOROS_INLINE void expect(Index term) const { prefetch(&entries.view.access(term, 0)); }

  SPOROS_INLINE void store(Term<Mode> const& term, typename Mode::T const* by,
                           auto const&... /*unused*/) const {
    if constexpr (Varies) {
      if (Mode::directions > 1 && term.direction > 0) return;
      typename Mode::Real shares[Leaves];
      SPOROS_UNROLL_SMALL
      for (int i = 0; i < Leaves; ++i) shares[i] = term.share(by[i]);
      if constexpr (std::same_as<Structs, None>) {
        SPOROS_UNROLL_SMALL
        for (int i = 0; i < Leaves; ++i)
          term.template add<Ways{.cached = false}>(to, term.number, i, shares[i]);
      } else if (term.worker.pass == Pass::terms) {
        constexpr int each = leaves_in<EntryOf<Structs>>;
        SPOROS_UNROLL_SMALL
        for (int j = 0; j < Leaves / each; ++j)
          add_to_leaves(structs.access(term.number, j), shares + (j * each));
      }
    }
  }
};

template <class From>
struct Each : From {
  template <class Exec>
  void announce(SumDriver& sum) {
    this->template announce_arrays<Exec>(sum, true);
    sum.require_row_for_each_term(describe_any<Exec>(this->values));
    if constexpr (From::varies && !From::holds_structs) expect_terms(sum);
  }

  template <class Mode, class Exec>
  auto bind(SumDriver& sum, Exec const& exec) {
    auto const entries = this->template entries<Mode>();
    using Read = std::remove_const_t<decltype(entries)>;
    // A listed term may run twice, and then cannot add to its struct by itself. Nor can the structs
    // of an output, some of whose numbers may be fixed.
    constexpr bool sums_apart = Mode::listed || !From::is_read;
    Index const rows = sums_apart ? this->values.extent(0) : 0;
    this->template prepare_target<Mode>(sum, exec, rows, From::entry_leaves);
    if constexpr (From::holds_structs && !sums_apart) {
      return BoundEach<Mode, Read, true, From::entry_leaves, decltype(this->gradient)>{
          {}, entries, {}, this->gradient};
    } else {
      if constexpr (From::holds_structs) expect_terms(sum);
      return BoundEach<Mode, Read, From::varies, From::entry_leaves, None>{
          {}, entries, sum.open(this->target), {}};
    }
  }

private:
  void expect_terms(SumDriver& sum) const {
    sum.expect(this->target, {.terms = sum.terms() * From::entry_leaves,
                              .is_exclusive = true,
                              .skips_cache = sum.runs_over_list()});
  }
};

} // namespace sporos::detail::ad

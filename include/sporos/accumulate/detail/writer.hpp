// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/reduction.hpp>
#include <sporos/accumulate/detail/runs.hpp>
#include <sporos/accumulate/detail/team_cache.hpp>
#include <sporos/accumulate/detail/write_plan.hpp>
#include <sporos/core/backend/converged.hpp>
#include <sporos/core/backend/global_memory.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/backend/pack_atomics.hpp>
#include <sporos/core/detail/atomics.hpp>
#include <sporos/core/detail/fixed_point.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

// The one way in which a kernel adds terms that it makes itself. On the host:
//
//     Destinations to(context, settings);
//     to.expect(dA, {.term = Type::float32, .terms = n});
//     Destination const& A = to.open(dA);     // A.writer() and A.stride() go into the kernel
//     launch_teams(..., {..., .scratch_bytes = to.scratch_bytes()}, Kernel{to.caches(), ...});
//     to.close();
//
// and in the kernel, whose teams should go on from tile to tile so that their caches pay:
//
//     WriterThread const worker = caches.open<float>(team);
//     writer.add(worker, row * stride[0], term);
//     caches.close<float>(team);

namespace sporos::detail {

/// A sum in two passes runs its kernel twice. Any other has only the second pass.
enum class Pass : std::uint8_t { scales, terms };

/// The thread that adds.
struct WriterThread {
  int number = 0; ///< picks a copy: on a CPU the thread's, below `workers`; on a GPU its warp's
  Pass pass = Pass::terms;
  std::byte* scratch = nullptr;
  std::uint32_t hash = 0;

  /// A constant of a kernel whose writers are all direct, which is then compiled for no other.
  bool is_direct = false;
};

/// The ways of adding that a kernel is compiled for. It leaves out those that it cannot be given.
struct Ways {
  bool plain = true;
  bool atomic = true;
  bool cached = true;
  int merged = 0; ///< if lanes this far apart often add to one cell, as with sorted indices
  bool holds_runs = false; ///< a thread sums its own runs, so that a whole cache needs no merging
};

template <class Term>
using CacheSlot = std::conditional_t<std::floating_point<Term>, double, std::uint64_t>;

/// Adds to the number `at` of a table, in the way that a `WritePlan` chose.
struct Writer {
  void* words = nullptr;
  std::int32_t* scales = nullptr; ///< of a sum in two passes
  Index copy_stride = 0;
  int copy_mask = 0;
  int cache_offset = 0; ///< in bytes of scratch
  CacheShape cache{};
  bool is_atomic = false;
  bool is_wide = false;    ///< the words have 64 bits, whatever the terms have
  bool takes_packs = true; ///< on a GPU: there is no cache, and the words lie as the table's do

  /// Whether the terms go to the table's own cells, as they are.
  [[nodiscard]] bool is_direct() const { return takes_packs && copy_mask == 0; }

  template <Ways Possible = Ways{}, class Term>
  KOKKOS_FORCEINLINE_FUNCTION void add(WriterThread const& worker, Index at, Term term) const {
    if (worker.is_direct) return add_to_word<Possible, false>(at, term);
    if constexpr (Possible.merged > 0 && warp::size > 1) {
      if ((!Possible.holds_runs || cache.is_hashed()) && warp::is_whole()) {
        // Lanes may have different writers, so the key is the address.
        auto const key = reinterpret_cast<std::uintptr_t>(static_cast<Term*>(words) + at);
        constexpr warp::Mask multiples = multiples_of(Possible.merged, warp::size);
        Runs const runs(warp::lane(), key, true, Possible.merged, multiples);
        term = runs.joined(Sum<Term>{}, term);
        if (!runs.leads()) return;
      }
    }
    if constexpr (Possible.cached && on_device) {
      if (cache_in<Term>(worker).absorb(static_cast<std::uint32_t>(at), 0, warp::lane(),
                                        static_cast<CacheSlot<Term>>(term)))
        return;
    }
    add_to_word<Possible>(at + ((worker.number & copy_mask) * copy_stride), term);
  }

  /// Adds to `N` numbers in a row, if it `takes_packs`. On a GPU the first is aligned as a pack is.
  template <class Term, int N>
  KOKKOS_FORCEINLINE_FUNCTION void add_pack(WriterThread const& worker, Index at,
                                            Term const (&terms)[N]) const {
    if (!worker.is_direct) at += (worker.number & copy_mask) * copy_stride;
    Term* const first = static_cast<Term*>(words) + at;
    if (!on_device && sizeof(Term) < 8 && is_wide) {
      for (int i = 0; i < N; ++i) add_to_word<Ways{}>(at + i, terms[i]);
    } else if (is_atomic) {
      add_pack_atomically(first, terms);
    } else if constexpr (on_device) {
      Pack<Term, N> pack = load<N>(first);
      SPOROS_UNROLL
      for (int i = 0; i < N; ++i) pack.entry[i] += terms[i];
      *reinterpret_cast<Pack<Term, N>*>(first) = pack;
    } else {
      for (int i = 0; i < N; ++i) first[i] += terms[i];
    }
  }

  /// For a kernel that runs in two passes. An exclusive table needs only the second.
  template <Ways Possible = Ways{}, std::floating_point Real>
  KOKKOS_FORCEINLINE_FUNCTION void add_in_passes(WriterThread const& worker, Index at,
                                                 Real term) const {
    using Fixed = FixedPoint<Real>;
    if (worker.pass == Pass::scales) {
      if (scales != nullptr) raise_scale(at, Fixed::scale_of(term));
    } else if (scales != nullptr) {
      add_limbs<Possible>(worker, at * Fixed::limb_count, Fixed::to_limbs(term, scales[at]).limb);
    } else {
      add<Ways{Possible.plain, Possible.atomic, false}>(worker, at, term);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void raise_scale(Index at, std::int32_t scale) const {
    if (scale > peek(scales + at)) DeviceAtomics::max(scales + at, scale);
  }

  /// `first` counts words.
  template <Ways Possible = Ways{}, int Count>
  KOKKOS_FORCEINLINE_FUNCTION void add_limbs(WriterThread const& worker, Index first,
                                             std::uint64_t const (&limbs)[Count]) const {
    SPOROS_UNROLL
    for (int i = 0; i < Count; ++i) add<Possible>(worker, first + i, limbs[i]);
  }

  template <class Term>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto cache_in(WriterThread const& worker) const {
    return TeamCache<Sum<CacheSlot<Term>>>({}, {cache.slots, cache.copies, 1},
                                           worker.scratch + cache_offset, worker.hash);
  }

  template <Ways Possible, bool MayBeWide = true, class Term>
  KOKKOS_FORCEINLINE_FUNCTION void add_to_word(Index at, Term term) const {
    if constexpr (MayBeWide && std::same_as<Term, float>) {
      if (is_wide) return add_to_word<Possible>(at, double{term});
    }
    Term* const word = static_cast<Term*>(words) + at;
    if (!Possible.atomic || (Possible.plain && !is_atomic)) {
      *word = Sum<Term>::join(*word, term);
    } else if constexpr (on_device && std::floating_point<Term>) {
      add_to_global(word, term);
    } else if constexpr (on_device) {
      DeviceAtomics::add(word, term);
    } else {
      add_out_of_line(word, term);
    }
  }

private:
  /// So that a CPU's compiler can move the tests above out of a user's loop.
  template <class Term>
  [[gnu::noinline]] KOKKOS_FUNCTION static void add_out_of_line(Term* word, Term term) {
    DeviceAtomics::add(word, term);
  }
};

/// For a table that is never exclusive, which on a GPU settles the way of adding.
template <bool Cached = false, int Merged = 0>
inline constexpr Ways shared_ways{!on_device, true, Cached, Merged};

/// A writer for a table with one stride between its rows, and one within a row.
struct RowWriter {
  Writer writer;
  Index row_stride = 0;
  Index column_stride = 0;

  template <Ways Possible, bool InPasses, class Real>
  KOKKOS_FORCEINLINE_FUNCTION void add(WriterThread const& worker, Index row, Index column,
                                       Real term) const {
    Index const at = (row * row_stride) + (column * column_stride);
    if constexpr (InPasses) {
      writer.add_in_passes<Possible>(worker, at, term);
    } else {
      writer.add<Possible>(worker, at, term);
    }
  }
};

/// The writers of a kernel that have a cache. Every thread of a team opens and closes them, with
/// the type of their terms, or with `std::uint64_t` if those are fixed point.
struct TeamCaches {
  static constexpr int most = 4;

  int count = 0;
  Writer writers[most];

  template <class Term, class Team>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION WriterThread open(Team const& team,
                                                              Pass pass = Pass::terms) const {
    Index const warps = ceil_div(team.size(), warp::size);
    WriterThread const worker{
        static_cast<int>((team.league_rank() * warps) + (team.rank() / warp::size)), pass,
        team.scratch(), team_hash(team)};
    if (on_device && count > 0) {
      SPOROS_NO_UNROLL
      for (int i = 0; i < count; ++i) writers[i].template cache_in<Term>(worker).clear(team);
      team.barrier();
    }
    return worker;
  }

  template <class Term, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void close([[maybe_unused]] Team const& team) const {
    if constexpr (on_device) {
      using Slot = CacheSlot<Term>;
      using Narrow = std::conditional_t<std::floating_point<Term>, float, std::uint32_t>;
      if (count > 0) team.barrier();
      SPOROS_NO_UNROLL
      for (int i = 0; i < count; ++i) {
        Writer const& writer = writers[i];
        writer.template cache_in<Term>({.scratch = team.scratch()})
            .flush(team, [&](std::uint32_t at, std::uint32_t /*column*/, Slot total) {
              if (writer.is_wide) {
                DeviceAtomics::add(static_cast<Slot*>(writer.words) + at, total);
              } else {
                DeviceAtomics::add(static_cast<Narrow*>(writer.words) + at,
                                   static_cast<Narrow>(total));
              }
            });
      }
    }
  }
};

} // namespace sporos::detail

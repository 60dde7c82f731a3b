// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/tape/detail/members.hpp>
#include <sporos/tape/detail/recorder.hpp>

#include "tape/checksums.hpp"
#include "tape/gradients.hpp"
#include "tape/held_array.hpp"
#include "tape/pool.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

// What a tape holds. call.cpp adds to it, repeat.cpp runs steps, and backward.cpp reverses it.

namespace sporos::detail::tape {

/// Memory that depends on a watched array. Such parts may overlap, and all are kept up to date.
struct Followed {
  HeldArray held;
  Checksum checksum{};   ///< null until a watched array is first used, or if nothing is checked
  Block image{};         ///< a copy of all its addresses, which the calls that read it share
  bool was_read = false; ///< in a small part, since it was written
  bool has_unfollowed_parts = false; ///< which may change unrecorded; only in a replay
};

/// Values for an adjoint. Without a block they are still in the user's array.
using Kept = std::shared_ptr<Pooled>;

/// An array that an adjoint will read where it is, unless a call is about to overwrite it.
struct Borrowed {
  HeldArray held;
  std::weak_ptr<Pooled> kept;
};

/// An array that no step of a `repeat` changes, with a copy that serves all their adjoints.
struct Steady {
  HeldArray held;
  Kept kept;
};

/// An array of a call.
struct Use {
  HeldArray held;
  Role role;
  bool is_kept;
  bool is_followed = false; ///< before the call
  Kept kept{};

  [[nodiscard]] bool is_output() const { return role == Role::assigned || role == Role::added_to; }
  [[nodiscard]] bool stays_followed() const { return role == Role::added_to && is_followed; }
  [[nodiscard]] bool has_gradient() const { return !is_integer(held.array.type); }
};

/// The arrays of a call, which for a stack are many.
class Uses {
public:
  void add(Use use) {
    numbers_.emplace(use.held.array.data, list_.size());
    list_.push_back(std::move(use));
  }

  /// The one that is `array` and for which `holds`, or null.
  template <class Predicate>
  [[nodiscard]] Use* find(Array const& array, Predicate const& holds) const {
    for (auto [at, last] = numbers_.equal_range(array.data); at != last; ++at) {
      Use& use = list_[at->second];
      if (holds(use) && is_same(use.held.array, array)) return &use;
    }
    return nullptr;
  }

  [[nodiscard]] auto begin() const { return list_.begin(); }
  [[nodiscard]] auto end() const { return list_.end(); }

private:
  mutable std::vector<Use> list_; ///< as in an `ArrayMap`
  std::multimap<void const*, std::size_t> numbers_;
};

/// Takes the gradients from after something that was recorded to before it.
using Entry = std::function<void(Context&, Gradients&)>;

/// The calls of a round, or of one step that runs again.
struct Recording {
  std::vector<Entry> entries{};
  ArrayMap<Followed> followed{};
  ArrayMap<Borrowed> borrowed{};
  ArrayMap<Listed> written{};               ///< computed, but not followed
  ArrayMap<Steady> const* steady = nullptr; ///< in a replay
  bool is_replay = false;                   ///< its calls have been checked before

  void note_written(HeldArray const& held);
};

class Replay;
class StepTrace;

/// What becomes of a call.
struct Mode {
  Recording* recording = nullptr; ///< null if calls only run
  StepTrace* trace = nullptr;     ///< in the first run of a `repeat`, which keeps nothing of a call
  bool is_busy = false;           ///< the user's kernel or adjoint is running
};

struct Watch {
  HeldArray values;
  HeldArray gradient;
  std::size_t entries;         ///< of the round, before it began
  void const* stack = nullptr; ///< of which `values` is a member
};

/// Its members each have a `Watch`, as of these versions.
struct WatchedStack {
  StackMemory values;
  StackMemory gradient;
  std::uint64_t values_version = 0;
  std::uint64_t gradient_version = 0;
  bool was_used = false; ///< in this round
};

class Recorder {
public:
  Recorder(Instance const& instance, bool checks)
      : instance(instance), checks(checks), pool(instance), checksums(pool) {}

  /// Has calls go by `mode` for its own life.
  class [[nodiscard]] InMode {
  public:
    InMode(Recorder& recorder, Mode mode)
        : recorder_(recorder), before_(std::exchange(recorder.mode, mode)) {}
    InMode(InMode const&) = delete;
    InMode& operator=(InMode const&) = delete;
    ~InMode() { recorder_.mode = before_; }

  private:
    Recorder& recorder_;
    Mode before_;
  };

  /// Throws inside a recorded kernel or an adjoint.
  void require_free(char const* function) const;

  /// Throws there, and inside a step.
  void require_outside_steps(char const* function) const;

  /// A copy, or for an array that is declared constant or `may_borrow` the array itself.
  Kept keep(Context const& context, HeldArray const& held, bool may_borrow);

  /// Copies what was borrowed of an array that is about to be written.
  void return_borrowed(Context const& context, HeldArray const& held);

  void end_round();

  Instance instance;
  bool checks;
  // These two outlive all that follows.
  Pool pool;
  Allocations allocations;
  Checksums checksums;
  std::vector<Watch> watches;
  std::vector<WatchedStack> watched_stacks;
  ArrayMap<Listed> constants;
  std::vector<Peers> peers; ///< of the round's collective calls
  Recording round;
  Mode mode{&round};
  Replay* replay = nullptr; ///< while a step runs again
};

/// Moves the gradients of watched members to those that their stacks of gradients have now.
void refresh_stack_gradients(Recorder& recorder, char const* function);

/// Adds `peers` to a list, unless they are none or in it.
void note_peers(std::vector<Peers>& list, Peers const& peers);

/// The largest `number` of any rank. Collective.
int most_of_ranks(std::vector<Peers> const& list, int number);

/// Whether `holds` is true on any rank. Collective.
bool on_any_rank(std::vector<Peers> const& list, bool holds);

/// The entry of a call. Without an `adjoint`, its outputs only end the values that they replace.
Entry entry_of(Recorder& recorder, Uses uses, Adjoint adjoint, bool is_collective);

} // namespace sporos::detail::tape

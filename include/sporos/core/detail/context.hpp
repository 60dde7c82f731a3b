// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/concepts.hpp>
#include <sporos/core/launch.hpp>
#include <sporos/core/options.hpp>
#include <sporos/core/workspace.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

namespace sporos::detail {

template <class Variant, class Space>
struct WithSpace;

template <class... Spaces, class Space>
struct WithSpace<std::variant<Spaces...>, Space> {
  using type = std::conditional_t<(std::same_as<Spaces, Space> || ...), std::variant<Spaces...>,
                                  std::variant<Spaces..., Space>>;
};

using DefaultInstances =
    WithSpace<std::variant<Kokkos::DefaultExecutionSpace>, Kokkos::DefaultHostExecutionSpace>::type;

/// An instance of any enabled execution space.
#ifdef KOKKOS_ENABLE_SERIAL
using Instance = WithSpace<DefaultInstances, Kokkos::Serial>::type;
#else
using Instance = DefaultInstances;
#endif

/// One public call in progress: where it runs, what it is called, and where its temporaries go.
/// Kokkos Tools sees its life as the region `sporos::<function>`.
class Context {
public:
  /// Releases the temporaries that were taken during its life, for later steps to use.
  class [[nodiscard]] Scope {
  public:
    explicit Scope(Context& context) : context_(context), depth_(context.depth_) {}
    Scope(Scope const&) = delete;
    Scope& operator=(Scope const&) = delete;
    ~Scope() { context_.depth_ = depth_; }

  private:
    Context& context_;
    std::size_t depth_;
  };

  template <ExecutionSpace Exec, class... Options>
  Context(char const* function, Exec const& exec, Options const&... options)
      : Context(function, Instance(exec)) {
    if constexpr (has_option<Arena, Options...>) {
      auto const& workspace = find_option<Arena>(options...);
      using Space = typename std::decay_t<decltype(workspace)>::memory_space;
      static_assert(can_access<Exec, Space>,
                    "sporos: the Workspace is not accessible from the execution space");
      if constexpr (std::same_as<Space, typename Exec::memory_space>) {
        borrow(workspace.arena(), nullptr);
      } else {
        borrow(workspace.arena(), &allocate<Space>);
      }
    }
  }

  Context(char const* function, Instance instance);
  Context(Context const&) = delete;
  Context& operator=(Context const&) = delete;
  ~Context();

  [[nodiscard]] char const* function() const { return function_; }
  [[nodiscard]] Instance const& instance() const { return instance_; }
  [[nodiscard]] DeviceLimits const& limits() const { return limits_; }

  /// `sporos::<function>::<step>`
  [[nodiscard]] std::string label(char const* step) const;

  void fence(char const* step) const;

  /// Room for `count` uninitialised elements, until the innermost `Scope` ends.
  template <class T>
  T* take(Index count) {
    return static_cast<T*>(take_bytes(static_cast<std::size_t>(count) * sizeof(T)));
  }

  /// Runs `steps` so that a lack of memory shows before anything is written: first as a rehearsal,
  /// which takes every temporary but launches and copies nothing, and then for real. So `steps`
  /// must size its temporaries without reading an array, and must not change what it captures.
  template <class Steps>
  void rehearse_and_run(Steps const& steps) {
    if (phase_ != Phase::unrehearsed) return steps();
    rehearse(steps);
    InPhase const run(*this, Phase::rehearsed);
    steps();
  }

  /// Only the first half of `rehearse_and_run`.
  template <class Steps>
  void rehearse(Steps const& steps) {
    Scope const scope(*this);
    InPhase const rehearsal(*this, Phase::rehearsing);
    steps();
  }

  /// Whatever launches a kernel or copies an array does nothing while this holds.
  [[nodiscard]] bool is_rehearsing() const { return phase_ == Phase::rehearsing; }

  /// Copies bytes from or to the host, and waits for them.
  void upload(void* to, void const* from, std::size_t bytes) const;
  void download(void* to, void const* from, std::size_t bytes) const;

private:
  enum class Phase : std::uint8_t { unrehearsed, rehearsing, rehearsed };

  class InPhase {
  public:
    InPhase(Context& context, Phase phase)
        : context_(context), before_(std::exchange(context.phase_, phase)) {}
    InPhase(InPhase const&) = delete;
    InPhase& operator=(InPhase const&) = delete;
    ~InPhase() { context_.phase_ = before_; }

  private:
    Context& context_;
    Phase before_;
  };

  void borrow(Arena& arena, Allocator allocator);
  void wait(char const* step) const;
  void* take_bytes(std::size_t bytes);

  char const* function_;
  Instance instance_;
  DeviceLimits limits_;
  Arena* arena_ = nullptr;        ///< a Workspace's, or from the first temporary on a pool's
  Allocator allocator_ = nullptr; ///< unless the memory is the instance's own
  bool is_pooled_ = false;
  bool is_profiled_ = false;
  std::size_t depth_ = 0;
  Phase phase_ = Phase::unrehearsed;
};

} // namespace sporos::detail

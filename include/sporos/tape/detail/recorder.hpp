// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/function_ref.hpp>
#include <sporos/tape/detail/memory.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

// The compiled side of a tape, with all types erased.

namespace sporos::detail::tape {

class Recorder;

enum class Role : std::uint8_t {
  input,    ///< the outputs' gradient passes on to it
  selector, ///< an input without a derivative, such as indices or a mask
  constant, ///< an input that would have a derivative, and so must not be followed
  assigned,
  added_to
};

struct Operand {
  Memory memory;
  Role role;
  bool is_kept; ///< the adjoint reads it: an input as the call found it, an output as it left it
};

/// The ranks of a collective call.
struct Peers {
  void const* group = nullptr;  ///< tells one set of ranks from another; null for a local call
  std::function<int(int)> most; ///< the largest of their numbers

  explicit operator bool() const { return group != nullptr; }
};

/// Where an adjoint puts a gradient.
struct Target {
  Array array;
  bool overwrite; ///< it holds nothing yet, and must be assigned
};

/// What the adjoint of a call gets for each of the call's own arrays. A gradient is packed, or has
/// the strides of its array.
class Reversal {
public:
  Reversal() = default;
  Reversal(Reversal const&) = delete;
  Reversal& operator=(Reversal const&) = delete;
  virtual ~Reversal() = default;

  /// An input that was not kept comes as it is now.
  [[nodiscard]] virtual Array values(Array const& input) const = 0;
  [[nodiscard]] virtual Array result(Array const& output) const = 0;
  [[nodiscard]] virtual bool is_followed(Array const& input) const = 0;

  /// Whether the gradient of an output may be other than 0.
  [[nodiscard]] virtual bool is_reached(Array const& output) const = 0;

  /// The gradient of an output. It shares nothing with that of an input, unless the output was
  /// `added_to`.
  virtual Array incoming(Array const& output) = 0;

  /// To add to. An input that is not followed gets an array that nothing reads.
  virtual Array gradient(Array const& input) = 0;

  /// The same, for an adjoint that saves time by assigning.
  virtual Target target(Array const& input) = 0;

  /// An uninitialised array like `model`, packed, until the adjoint ends.
  virtual Array temporary(Array const& model) = 0;

  /// For the steps that are the adjoint's own.
  [[nodiscard]] virtual Context& context() = 0;
};

using Adjoint = std::function<void(Reversal&)>;

struct CallSummary {
  char const* function;
  std::vector<Operand> operands{};
  Peers peers{};
  std::string hidden{}; ///< names a followed array that a function or a struct holds, if any
};

std::shared_ptr<Recorder> make_recorder(Instance const& instance, bool checks);

void watch(Recorder& recorder, Memory const& values, Memory const& gradient);
void declare_constant(Recorder& recorder, Memory const& array);

/// Whether a call would now find any of `array` followed.
bool follows(Recorder const& recorder, Array const& array);

/// Calls its argument while a copy of some object exists.
using WhileCopied = FunctionRef<void(FunctionRef<void()>)>;

/// The name of a followed array of which the object with these bytes has a View, or else "".
std::string followed_view_in(Recorder const& recorder, std::span<std::byte const> object,
                             WhileCopied while_copied);

/// Runs `forward`, and records it if it must. If that throws, the tape is as it was.
void run_call(Recorder& recorder, CallSummary const& call, FunctionRef<void()> forward,
              Adjoint adjoint);

void run_repeat(Recorder& recorder, Index steps, std::vector<Memory> const& state,
                std::function<void(int)> step, Index checkpoints);

void run_backward(Recorder& recorder, Memory const& output, Array const& incoming);
void clear(Recorder& recorder);
std::size_t bytes_of(Recorder const& recorder);

/// Sets every entry to 0.
void clear_array(Context const& context, Array const& array);

} // namespace sporos::detail::tape

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/array.hpp>
#include <sporos/core/detail/context.hpp>
#include <sporos/core/detail/type_rules.hpp>
#include <sporos/sporos.h>

#include "bindings/status.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace sporos::detail::bindings {

/// An array that has passed the checks which a View needs none of. False if it is absent.
struct Argument : Array {
  type_rules::Kind kind{};
};

/// Sets of options, for saying which a call takes. All take `bounds`, `one_based`, `strategy` and
/// `reproducible`.
namespace takes {
inline constexpr unsigned selection = 1U << 0U; ///< axis and select
inline constexpr unsigned operation = 1U << 1U;
inline constexpr unsigned old_value = 1U << 2U;
inline constexpr unsigned overwrite = 1U << 3U;
inline constexpr unsigned sampler = 1U << 4U; ///< with frames and weights
inline constexpr unsigned rows = 1U << 5U;    ///< those of a softmax
inline constexpr unsigned d_weights = 1U << 6U;
} // namespace takes

/// Reads the arguments of one call from C. Whatever is wrong with one, it throws.
class Arguments {
public:
  /// Refuses the options that are given but not `taken`.
  Arguments(char const* function, sporos_context const* on, sporos_options const* options,
            unsigned taken);

  [[nodiscard]] char const* function() const { return function_; }
  [[nodiscard]] sporos_options const& options() const { return options_; }
  [[nodiscard]] sporos_memory memory() const { return memory_; }
  [[nodiscard]] Bounds bounds() const { return static_cast<Bounds>(options_.bounds); }
  [[nodiscard]] Strategy strategy() const { return static_cast<Strategy>(options_.strategy); }
  [[nodiscard]] int origin() const { return options_.one_based != 0 ? 1 : 0; }
  [[nodiscard]] std::optional<int> axis() const;

  /// As it is given, which kernels may not be able to take. `name` must be a literal.
  Argument unstaged(sporos_array const* given, char const* name);

  /// `array` itself, or a temporary copy that kernels can take.
  Array readable(Array const& array);

  Argument array(sporos_array const* given, char const* name);
  Argument optional(sporos_array const* given, char const* name);

  /// If it passes through a temporary, `finish` copies that back.
  Argument output(sporos_array const* given, char const* name);
  Argument optional_output(sporos_array const* given, char const* name);
  void finish();

  /// One value on the host is copied, and serves a call on the device too.
  Argument values(sporos_array const* given, char const* name);

  /// An unstaged array that may be on the host, wherever those read before it are.
  Argument anywhere(sporos_array const* given, char const* name);

  /// What `given` stands for, if it has that type, or else null.
  sporos_plan const* plan(sporos_array const* given, char const* name);
  sporos_stack const* stack(sporos_array const* given, char const* name);

  /// Where the call runs, once an array has been read.
  Context& context();

  /// Throws `TypeError` with the name and the type of `argument`, unless it is absent or `holds`.
  void require(bool holds, Argument const& argument, char const* rule) const;
  void require(bool holds, Name const& name, type_rules::Kind kind, char const* rule) const;
  void require_convertible(Argument const& to, Argument const& from) const;
  void require_indices(Argument const& indices) const;

  /// Throws unless bounds is check or skip.
  void refuse_clamp_and_wrap(char const* reason) const;

private:
  [[nodiscard]] Argument checked(sporos_array const* given, char const* name) const;
  void const* handle(sporos_array const* given, char const* name, sporos_type type);
  void check_memory(sporos_array const& given, Name const& name) const;
  void join(sporos_memory memory, char const* name);

  char const* function_;
  sporos_options const& options_;
  sporos_context const* on_;
  std::optional<Context> context_;
  std::vector<std::pair<Array, Array>> staged_outputs_; ///< each with its temporary
  sporos_memory memory_ = SPOROS_HOST;
  char const* first_name_ = nullptr;
  alignas(16) std::byte value_[16] = {};
};

Name name_from(char const* literal);

/// The options, or the defaults for null. Throws for a value that is not in its list, and for an
/// option that is given but not `taken`.
sporos_options const& checked_options(char const* function, sporos_options const* options,
                                      unsigned taken);

} // namespace sporos::detail::bindings

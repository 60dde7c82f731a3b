// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "indexing/adjoint.hpp"
#include "mpi/pattern.hpp"

namespace sporos::detail::mpi {

/// The work behind the calls with a pattern, on arguments that the ranks have agreed on.
class Operations final : public Spread {
public:
  Operations(Context& context, Pattern const& pattern) : context_(context), pattern_(pattern) {}

  void scatter(Array const& table, Array const& values,
               IndexingOptions const& options) const override;
  void gather(Array const& values, Array const& table, Flow flow) const override;
  [[nodiscard]] Array hits(Array const& table) const override;
  void last_adjoint(Array const& gradient, Array const& d_values) const override;

private:
  /// The crossing updates joined into their ghosts, in a temporary unless they lie so already.
  [[nodiscard]] Array joined_ghosts(Type type, Array const& table, Array const& values,
                                    Operation operation) const;

  Context& context_;
  Pattern const& pattern_;
};

} // namespace sporos::detail::mpi

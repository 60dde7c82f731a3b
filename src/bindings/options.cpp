// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/stack/sampler.hpp>

#include "bindings/arguments.hpp"
#include "core/messages.hpp"

namespace sporos::detail::bindings {

// The numbers of sporos.h are cast to these enumerations.
static_assert(SPOROS_OP_LAST == static_cast<int>(Operation::last));
static_assert(SPOROS_BOUNDS_WRAP == static_cast<int>(Bounds::wrap));
static_assert(SPOROS_STRATEGY_SORTED == static_cast<int>(Strategy::sorted));
static_assert(SPOROS_FILTER_BSPLINE3 == static_cast<int>(Filter::bspline3));
static_assert(SPOROS_BORDER_SYMMETRIC == static_cast<int>(Border::symmetric));
static_assert(SPOROS_COORDINATES_CENTERS == static_cast<int>(Coordinates::centers));

sporos_options const& checked_options(char const* function, sporos_options const* options,
                                      unsigned taken) {
  static constexpr sporos_options defaults{};
  if (options == nullptr) return defaults;
  sporos_options const& given = *options;

  auto const check = [&](char const* name, bool is_given, unsigned sets) {
    if (is_given && (sets & taken) == 0)
      fail<Error>(function, "the option ", name, " makes no sense for this call");
  };
  auto const check_choice = [&](char const* name, int value, int last, unsigned sets) {
    if (value < 0 || value > last)
      fail<Error>(function, value, " is no value of the option ", name);
    check(name, value != 0, sets);
  };
  check_choice("bounds", given.bounds, SPOROS_BOUNDS_WRAP, taken);
  check_choice("strategy", given.strategy, SPOROS_STRATEGY_SORTED, taken);
  check_choice("op", given.op, SPOROS_OP_LAST, takes::operation);
  check_choice("old_value", given.old_value, SPOROS_EXCLUDE_OLD, takes::old_value);
  check_choice("select", given.select, SPOROS_SELECT_POINTS, takes::selection);
  check_choice("filter", given.filter, SPOROS_FILTER_BSPLINE3, takes::sampler);
  check_choice("border", given.border, SPOROS_BORDER_SYMMETRIC, takes::sampler);
  check_choice("coordinates", given.coordinates, SPOROS_COORDINATES_CENTERS, takes::sampler);
  check("axis", given.axis != 0 || given.has_axis != 0, takes::selection | takes::rows);
  check("overwrite", given.overwrite != 0, takes::overwrite);
  check("cubic_a", given.cubic_a != 0 || given.has_cubic_a != 0, takes::sampler);
  check("origin", given.origin != nullptr, takes::sampler);
  check("spacing", given.spacing != nullptr, takes::sampler);
  check("weights", given.weights != nullptr, takes::sampler | takes::rows);
  check("d_weights", given.d_weights != nullptr, takes::d_weights);
  check("x", given.x != nullptr, takes::rows);
  check("mask", given.mask != nullptr, takes::rows);
  check("segments", given.segments != nullptr, takes::rows);
  check("groups", given.groups != nullptr || given.group_count != 0, takes::rows);
  check("scale", given.scale != 0 || given.has_scale != 0, takes::rows);
  if (given.d_weights != nullptr && given.weights == nullptr)
    fail<Error>(function, "the option d_weights needs weights");
  return given;
}

} // namespace sporos::detail::bindings

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/indexing/accumulator.hpp>

#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/tuning.hpp"

#include <cstdint>
#include <limits>

namespace sporos::detail {
namespace {

template <class Real>
void drain_fixed_point(Context const& context, Array const& target, Array const& cells, int scale) {
  using Fixed = FixedPoint<Real>;
  Scalars const out(target);
  auto* const all = cells.as<std::uint64_t>();
  for_each_element(
      context, "contribute",
      KOKKOS_LAMBDA(Offsets<2> at) {
        std::uint64_t* const own = all + at[1];
        typename Fixed::Limbs limbs{};
        bool touched = own[Fixed::limb_count] != 0;
        for (int i = 0; i < Fixed::limb_count; ++i) {
          limbs.limb[i] = own[i];
          touched = touched || own[i] != 0;
        }
        if (!touched) return;
        Real const sum = own[Fixed::limb_count] != 0 ? Fixed::nan() : Fixed::to_real(limbs, scale);
        out.set(at[0], Fixed::with_one_nan(out.get<Real>(at[0]) + sum));
        for (int i = 0; i <= Fixed::limb_count; ++i) own[i] = 0;
      },
      target, cells);
}

} // namespace

bool copies_fit(Context const& context, Index bytes) {
  return bytes <= tuning::copies_budget / context.limits().multiprocessors;
}

void require_usable_bound(char const* function, double bound, Type type) {
  bool const is_float = type == Type::float32;
  double const least = is_float ? std::numeric_limits<float>::denorm_min()
                                : std::numeric_limits<double>::denorm_min();
  double const most =
      is_float ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  if (bound >= least && bound <= most) return;
  fail<Error>(function, "the bound ", bound, " is not a positive, finite ",
              is_float ? "float" : "double");
}

void clear_cells(Context const& context, void* cells, Type type, Index count) {
  fill(context, {cells, type, {1, {count}}, {1}, {}, false}, -0.0);
}

void drain_cells(Context const& context, Array const& target, Array const& cells, int scale) {
  if (scale == 0) {
    add(context, target, cells);
    fill(context, cells, -0.0);
  } else if (target.type == Type::float64) {
    drain_fixed_point<double>(context, target, cells, scale);
  } else {
    drain_fixed_point<float>(context, target, cells, scale);
  }
}

} // namespace sporos::detail

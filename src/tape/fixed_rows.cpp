// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/tape/detail/fixed_rows.hpp>

#include "ad/marks.hpp"
#include "core/elementwise.hpp"

namespace sporos::detail::tape {

Array without_fixed_rows(Reversal& back, Array const& output, Array const& mask, Index first) {
  Array const incoming = back.incoming(output);
  Array const free = back.temporary(incoming);
  Scalars const from(incoming);
  Scalars const to(free);
  Array const marks = ad::marks_for(output, mask, first);
  bool const* const is_fixed = marks.as<bool const>();
  for_each_element(
      back.context(), "fixed_rows",
      KOKKOS_LAMBDA(Offsets<3> const& at) {
        to.set(at[0], is_fixed[at[2]] ? 0 : from.get<double>(at[1]));
      },
      free, incoming, marks);
  return free;
}

} // namespace sporos::detail::tape

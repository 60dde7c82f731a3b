// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/assemble.hpp>
#include <sporos/tape/detail/fixed_rows.hpp>
#include <sporos/tape/detail/terms.hpp>

#include <concepts>

// The outputs of a recorded `assemble`. Their gradients stand in their place in `assemble_adjoint`.

namespace sporos::detail::tape {

/// `output` is `scattered` or `each`.
template <class Exec, class Output>
void name_output(Call<Exec>& call, Output const& output, Role role) {
  auto rows = ad::reading(output);
  static_assert(HoldsReals<decltype(rows.values)>,
                "sporos: on a tape, an output holds float, double or small arrays of them");
  call.add({memory_of<Exec>(rows.values), role, false});
  if constexpr (ad::is_scattered<Output>) name_selection(call, rows.indices);
}

/// Makes the first argument of `assemble_adjoint`, output after output. `Mask` is that of `fixed`,
/// or `None`.
template <class Exec, class Mask>
struct OutputGradients {
  Backward<Exec> const& back;
  Mask mask;
  Index first_row = 0;

  template <class Rows>
  ad::Scattered<Rows> operator()(ad::Scattered<Rows> output) {
    output.rows.values = incoming(output.rows.values);
    output.rows.indices = selection_then(back, output.rows.indices);
    return output;
  }

  template <class From>
  ad::Each<From> operator()(ad::Each<From> output) {
    output.values = incoming(output.values);
    return output;
  }

  template <class... Parts>
  ad::Fields<Parts...> operator()(ad::Fields<Parts...> const& outputs) {
    // Braces fix the order.
    return unpack(outputs.parts,
                  [&](Parts const&... part) { return ad::Fields<Parts...>{{{(*this)(part)}...}}; });
  }

private:
  template <class View>
  View incoming(View const& output) {
    if constexpr (std::same_as<Mask, None>) {
      return back.incoming(output);
    } else {
      Array const free = without_fixed_rows(back.erased, describe<Exec>(output),
                                            back.erased.values(describe<Exec>(mask)), first_row);
      first_row += free.shape.size();
      return view_like<View>(output, free);
    }
  }
};

} // namespace sporos::detail::tape

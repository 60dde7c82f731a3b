// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/indexing.hpp>
#include <sporos/tape/detail/indexing.hpp>
#include <sporos/tape/tape.hpp>

#include <concepts>

namespace sporos {

/// `gather`, recorded.
template <class Exec, OutputArray Result, ReadableArray Source, Selection Where, class... Options>
void gather(TapeOn<Exec> const& on, Result const& result, Source const& source, Where const& where,
            Options const&... options) {
  using namespace detail;
  using namespace detail::tape;
  Call<Exec> call(on.recorder(), "gather");
  name_selection(call, where);
  // `gather_adjoint` has no way from complex numbers to real ones.
  constexpr bool has_adjoint = Complex<Leaf<Element<Result>>> == Complex<Leaf<Element<Source>>>;
  if constexpr (has_adjoint) {
    name_input<Result>(call, source, false);
  } else {
    name_leaves<Role::constant>(call, lazy(source), true);
  }
  call.assigns(result);
  call.run([&] { sporos::gather(on.exec(), result, source, where, options...); },
           [=, exec = on.exec()]([[maybe_unused]] Backward<Exec> const& back) {
             if constexpr (has_adjoint && !std::integral<Leaf<Element<Result>>> &&
                           !std::integral<Leaf<Element<Source>>>)
               reverse_gather(exec, back, result, source, where, options...);
           });
}

/// `scatter_add`, recorded.
template <class Exec, OutputArray Target, Selection Where, Values Source, class... Options>
void scatter_add(TapeOn<Exec> const& on, Target const& target, Where const& where,
                 Source const& values, Options const&... options) {
  detail::tape::record_scatter(
      "scatter_add", [&] { sporos::scatter_add(on.exec(), target, where, values, options...); }, on,
      target, where, values, options...);
}

/// `scatter`, recorded.
template <class Exec, OutputArray Target, Selection Where, Values Source, class... Options>
void scatter(TapeOn<Exec> const& on, Target const& target, Where const& where, Source const& values,
             Options const&... options) {
  detail::tape::record_scatter(
      "scatter", [&] { sporos::scatter(on.exec(), target, where, values, options...); }, on, target,
      where, values, options...);
}

} // namespace sporos

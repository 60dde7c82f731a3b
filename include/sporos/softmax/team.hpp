// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/softmax/detail/team_row.hpp>

// The forms for one row inside a team kernel. Every thread and vector lane of the team makes the
// call. It begins and ends with a barrier, and uses no scratch of its own.
// Options: `scale`, `mask`, `weights`, and for the adjoints `overwrite`.

// A constant such as `overwrite` or `none` has no address in device code, so these go by value.
// NOLINTBEGIN(performance-unnecessary-value-param)

namespace sporos {

template <class T>
concept TeamHandle = Kokkos::is_team_handle_v<T>;

template <TeamHandle Team, OutputArray Result, InputArray Input, class... Options>
KOKKOS_FUNCTION void softmax(Team const& team, Result const& y, Input const& x,
                             Options... options) {
  using namespace detail::softmax;
  run_on_team<Form::softmax>(team, y, x, None{}, 1, options...);
}

template <TeamHandle Team, OutputArray Result, InputArray Input, class... Options>
KOKKOS_FUNCTION void log_softmax(Team const& team, Result const& y, Input const& x,
                                 Options... options) {
  using namespace detail::softmax;
  run_on_team<Form::log_softmax>(team, y, x, None{}, 1, options...);
}

/// `s` is a rank-0 View, or a variable of each thread's own.
template <TeamHandle Team, class Sum, InputArray Input, class... Options>
KOKKOS_FUNCTION void logsumexp(Team const& team, Sum&& s, Input const& x, Options... options) {
  using namespace detail::softmax;
  using Plain = std::remove_cvref_t<Sum>;
  double const value = run_on_team<Form::logsumexp>(team, None{}, x, None{}, 1, options...);
  if constexpr (InputArray<Plain>) {
    Kokkos::single(Kokkos::PerTeam(team),
                   [&] { s() = convert_real<detail::Element<Plain>>(value); });
  } else {
    s = convert_real<Plain>(value);
  }
  team.team_barrier();
}

template <TeamHandle Team, GradientArray Gradient, InputArray Output, InputArray Incoming,
          class... Options>
KOKKOS_FUNCTION void softmax_adjoint(Team const& team, Gradient dx, Output const& y,
                                     Incoming const& dy, Options... options) {
  using namespace detail::softmax;
  run_on_team<Form::softmax_adjoint>(team, dx, y, dy, 1, options...);
}

template <TeamHandle Team, GradientArray Gradient, InputArray Output, InputArray Incoming,
          class... Options>
KOKKOS_FUNCTION void log_softmax_adjoint(Team const& team, Gradient dx, Output const& y,
                                         Incoming const& dy, Options... options) {
  using namespace detail::softmax;
  run_on_team<Form::log_softmax_adjoint>(team, dx, y, dy, 1, options...);
}

/// `s` and `ds` are numbers or rank-0 Views.
template <TeamHandle Team, GradientArray Gradient, InputArray Input, class Sum, class Incoming,
          class... Options>
KOKKOS_FUNCTION void logsumexp_adjoint(Team const& team, Gradient dx, Input const& x,
                                       Sum const& /*s*/, Incoming const& ds, Options... options) {
  using namespace detail::softmax;
  double incoming = 0;
  if constexpr (InputArray<Incoming>) {
    team.team_barrier();
    incoming = convert_real<double>(ds());
  } else {
    incoming = convert_real<double>(ds);
  }
  run_on_team<Form::logsumexp_adjoint>(team, dx, x, None{}, incoming, options...);
}

} // namespace sporos

// NOLINTEND(performance-unnecessary-value-param)

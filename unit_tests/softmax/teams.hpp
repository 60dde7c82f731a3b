// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "softmax/forms.hpp"

#include <algorithm>
#include <concepts>

namespace softmax_tests {

/// Each team takes a row through every form.
template <class Exec, class T, bool HasOptions>
struct TeamForms {
  using Rows = support::ViewOf<Exec, T, 2>;
  using Team = typename Kokkos::TeamPolicy<Exec>::member_type;
  Rows x, w, dy, y, log_y, dx, log_dx, sum_dx, dw, log_dw;
  support::ViewOf<Exec, bool, 2> keep;
  support::ViewOf<Exec, T> s;
  double factor;

  KOKKOS_FUNCTION void operator()(Team const& team) const {
    int const r = team.league_rank();
    auto const row = [r](auto const& view) { return Kokkos::subview(view, r, Kokkos::ALL); };
    if constexpr (HasOptions) {
      auto const scale = sporos::scale(factor);
      auto const mask = sporos::mask(row(keep));
      auto const weights = sporos::weights(row(w));
      sporos::softmax(team, row(y), row(x), scale, mask, weights);
      sporos::log_softmax(team, row(log_y), row(x), scale, mask, weights);
      sporos::logsumexp(team, Kokkos::subview(s, r), row(x), scale, mask, weights);
      sporos::softmax_adjoint(team, row(dx), row(y), row(dy), scale, mask, sporos::overwrite,
                              sporos::weights(row(w), row(dw), row(x)));
      sporos::log_softmax_adjoint(team, row(log_dx), row(log_y), row(dy), scale, mask,
                                  sporos::overwrite, sporos::weights(row(w), row(log_dw), row(x)));
      sporos::logsumexp_adjoint(team, row(sum_dx), row(x), s(r), 2.0F, scale, mask, weights);
    } else {
      sporos::softmax(team, row(y), row(x));
      sporos::log_softmax(team, row(log_y), row(x));
      sporos::logsumexp(team, Kokkos::subview(s, r), row(x));
      sporos::softmax_adjoint(team, row(dx), row(y), row(dy), sporos::overwrite);
      sporos::log_softmax_adjoint(team, row(log_dx), row(log_y), row(dy), sporos::overwrite);
      sporos::logsumexp_adjoint(team, row(sum_dx), row(x), s(r), 2.0F);
    }
  }
};

/// Checks a team's forms on rows of shape (count, length, 1). `floor` is that of the logarithmic
/// ones. With options, `rows` has a mask and weights of the full shape.
template <class Exec, class T, bool HasOptions>
void check_team_forms(Rows const& rows, Table const& incoming, double floor) {
  Size const count = rows.x.shape[0];
  Shape const shape{count, rows.x.shape[1]};
  auto const flat = [&](Table const& table) { return Table{shape, table.data}; };
  Table const ones = support::filled(shape, 1);
  using Numbers = Array<Exec, T, 2>;
  Numbers const x(flat(rows.x)), w(flat(rows.weights.value_or(ones))), dy(flat(incoming));
  Numbers const y(ones), log_y(ones), dx(ones), log_dx(ones), sum_dx(ones), dw(ones), log_dw(ones);
  Array<Exec, bool, 2> const keep(flat(rows.keep.value_or(ones)));
  Array<Exec, T> const s(support::filled({count}, 0));
  bool const is_host = std::same_as<Exec, support::Host>;
  Kokkos::parallel_for(
      Kokkos::TeamPolicy<Exec>(static_cast<int>(count),
                               is_host ? std::min(Exec().concurrency(), 2) : 16, 4),
      TeamForms<Exec, T, HasOptions>{x.view(), w.view(), dy.view(), y.view(), log_y.view(),
                                     dx.view(), log_dx.view(), sum_dx.view(), dw.view(),
                                     log_dw.view(), keep.view(), s.view(), rows.scale});

#if defined(KOKKOS_ENABLE_SYCL) && defined(__FAST_MATH__)
  constexpr double tolerance = sizeof(T) == 4 ? 0x1p-12 : tolerance_of<T>; // Its `exp` has 13 bits.
#else
  constexpr double tolerance = tolerance_of<T>;
#endif
  Results const expected = forward(rows);
  BOOST_TEST(is_close(y.table(), expected.softmax, tolerance));
  BOOST_TEST(is_close(log_y.table(), expected.log_softmax, tolerance, floor));
  BOOST_TEST(is_close(s.table(), expected.logsumexp, tolerance, floor));
  Gradients const plain = backward(rows, &Results::softmax, incoming);
  Gradients const logarithmic = backward(rows, &Results::log_softmax, incoming);
  BOOST_TEST(is_close(dx.table(), plain.dx, tolerance, 1));
  BOOST_TEST(is_close(log_dx.table(), logarithmic.dx, tolerance, 4 * floor));
  BOOST_TEST(is_close(sum_dx.table(),
                      plus(backward(rows, &Results::logsumexp, support::filled({count}, 2)).dx, 1),
                      tolerance, 1));
  if (!HasOptions) return;
  BOOST_TEST(is_close(dw.table(), plain.dw, tolerance, 1));
  BOOST_TEST(is_close(log_dw.table(), logarithmic.dw, tolerance, 4 * floor));
}

} // namespace softmax_tests

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "support/array.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"

#include <sporos/sporos.hpp>

#include <boost/test/unit_test.hpp>

#include <type_traits>

namespace support {

template <auto const& option, class... Options>
inline constexpr bool given =
    (std::is_same_v<std::remove_cvref_t<decltype(option)>, Options> || ...);

template <class... Options>
constexpr reference::Rule rule_of() {
  using reference::Op;
  Op op = Op::sum;
  if (given<sporos::op::prod, Options...>) op = Op::prod;
  if (given<sporos::op::min, Options...>) op = Op::min;
  if (given<sporos::op::max, Options...>) op = Op::max;
  if (given<sporos::op::mean, Options...>) op = Op::mean;
  if (given<sporos::op::last, Options...>) op = Op::last;
  return {op, !given<sporos::exclude_old, Options...>};
}

template <class F>
void for_each_op(F const& f) {
  f(sporos::op::sum);
  f(sporos::op::prod);
  f(sporos::op::min);
  f(sporos::op::max);
  f(sporos::op::mean);
  f(sporos::op::last);
}

/// Calls `f(op, old)` for all twelve pairs.
template <class F>
void for_each_rule(F const& f) {
  for_each_op([&](auto op) {
    f(op, sporos::include_old);
    f(op, sporos::exclude_old);
  });
}

template <class F>
void for_each_strategy(F const& f) {
  BOOST_TEST_CONTEXT("automatic") {
    f(sporos::strategy::automatic);
  }
  BOOST_TEST_CONTEXT("atomic") {
    f(sporos::strategy::atomic);
  }
  BOOST_TEST_CONTEXT("cached") {
    f(sporos::strategy::cached);
  }
  BOOST_TEST_CONTEXT("duplicated") {
    f(sporos::strategy::duplicated);
  }
  BOOST_TEST_CONTEXT("sorted") {
    f(sporos::strategy::sorted);
  }
}

/// Calls `f(option, the reference's rule)` for the options that accept any index.
template <class F>
void for_each_lenient_bounds(F const& f) {
  BOOST_TEST_CONTEXT("skip") {
    f(sporos::bounds::skip, reference::Bounds::skip);
  }
  BOOST_TEST_CONTEXT("clamp") {
    f(sporos::bounds::clamp, reference::Bounds::clamp);
  }
  BOOST_TEST_CONTEXT("wrap") {
    f(sporos::bounds::wrap, reference::Bounds::wrap);
  }
}

/// Runs the calls of Sporos on tables. `T` is the type of the indexed array and `V` that of the
/// values. Each `..._is_right` compares one call on a `Problem` with the serial reference.
template <class Exec, class T, int TargetRank = 1, int ValueRank = TargetRank, class V = T>
struct Calls {
  using Target = Array<Exec, T, TargetRank>;
  using Values = Array<Exec, V, ValueRank>;

  Layout target_layout = Layout::right;
  Layout value_layout = Layout::right;

  template <class Where, class... Options>
  [[nodiscard]] Table scatter_add(Table const& target, Where const& where, Table const& values,
                                  Options const&... options) const {
    Target const a(target, target_layout);
    Values const v(values, value_layout);
    sporos::scatter_add(Exec{}, a.view(), where, v.view(), options...);
    return a.table();
  }

  template <class Where, class... Options>
  [[nodiscard]] Table scatter(Table const& target, Where const& where, Table const& values,
                              Options const&... options) const {
    Target const a(target, target_layout);
    Values const v(values, value_layout);
    sporos::scatter(Exec{}, a.view(), where, v.view(), options...);
    return a.table();
  }

  /// `result` is what the output holds before the call.
  template <class Where, class... Options>
  [[nodiscard]] Table gather(Table const& result, Table const& target, Where const& where,
                             Options const&... options) const {
    Values const y(result, value_layout);
    Target const a(target, target_layout);
    sporos::gather(Exec{}, y.view(), a.view(), where, options...);
    return y.table();
  }

  template <class Where, class... Options>
  [[nodiscard]] Table gather_adjoint(Table const& gradient, Where const& where,
                                     Table const& incoming, Options const&... options) const {
    Target const da(gradient, target_layout);
    Values const dy(incoming, value_layout);
    sporos::gather_adjoint(Exec{}, da.view(), where, dy.view(), options...);
    return da.table();
  }

  /// Both gradients hold `start` before the call.
  template <class Where, class... Options>
  [[nodiscard]] reference::Gradients
  scatter_adjoint(double start, Table const& target, Where const& where, Table const& values,
                  Table const& incoming, Options const&... options) const {
    Target const da(filled(target.shape, start), target_layout);
    Values const dv(filled(values.shape, start), value_layout);
    Target const a(target, value_layout);
    Values const v(values, target_layout);
    Target const dy(incoming, target_layout);
    sporos::scatter_adjoint(Exec{}, da.view(), dv.view(), a.view(), where, v.view(), dy.view(),
                            options...);
    return {da.table(), dv.table()};
  }

  template <class Where, class... Options>
  [[nodiscard]] Verdict scatter_add_is_right(Problem const& p, Where const& where,
                                             Options const&... options) const {
    return judge().scatter(p, {}, scatter_add(p.target, where, p.values, options...));
  }

  template <class Where, class... Options>
  [[nodiscard]] Verdict scatter_is_right(Problem const& p, Where const& where,
                                         Options const&... options) const {
    constexpr reference::Rule rule = rule_of<Options...>();
    return judge().scatter(p, rule, scatter(p.target, where, p.values, options...));
  }

  template <class Where, class... Options>
  [[nodiscard]] Verdict gather_is_right(Problem const& p, Where const& where,
                                        Options const&... options) const {
    return judge().gather(p, gather(p.values, p.target, where, options...));
  }

  template <class Where, class... Options>
  [[nodiscard]] Verdict gather_adjoint_is_right(Problem const& p, Where const& where,
                                                Options const&... options) const {
    return judge().gather_adjoint(p, given<sporos::overwrite, Options...>,
                                  gather_adjoint(p.target, where, p.values, options...));
  }

  template <class Where, class... Options>
  [[nodiscard]] Verdict scatter_adjoint_is_right(Problem const& p, Where const& where,
                                                 Options const&... options) const {
    constexpr reference::Rule rule = rule_of<Options...>();
    double const start = 1;
    return judge().scatter_adjoint(
        p, rule, given<sporos::overwrite, Options...> ? 0 : start,
        scatter_adjoint(start, p.target, where, p.values, p.incoming, options...));
  }

  [[nodiscard]] Judge judge() const {
    return {format_of<T>(), format_of<V>(), target_layout, value_layout};
  }
};

} // namespace support

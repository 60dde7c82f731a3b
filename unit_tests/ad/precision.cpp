// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/support.hpp"

#include <type_traits>

// AD scalars promote and convert as numbers do, so a function has the value of its plain call.

using namespace ad_test;
using sporos::active;
using sporos::Vector;

namespace {

constexpr double large = 1e6 + 0.01;
constexpr int forms = 10;

template <class T>
struct Box {
  T content;
};

/// Its products are exact or stand alone, so that fusing them changes nothing.
struct Mixed {
  template <class T>
  KOKKOS_FUNCTION auto operator()(T const& w, double x, int form) const {
    using namespace sporos;
    decltype(w * x) total = w;
    T rounded = w * x;
    switch (form) {
    case 0: total = x * w - 1e6; break;
    case 1: total = rounded - 1e6; break;
    case 2: total = (w > 0 ? x * w : w) - 1e6; break;
    case 3: total = where(w < 0, w, x) * w - 1e6; break;
    case 4: total = min(w * 2e6F, x) - 1e6; break;
    case 5: total = (rounded += 0.04) - 1e6; break;
    case 6: total += sum(Vector{w, x} * 2) - 2e6; break;
    case 7: total = Box<T>{static_cast<T>(x * w)}.content - 1e6; break;
    case 8: total = (w * 16777216 + (16777209 + form)) + (w < 1 + 1e-12 ? 2 : 0); break;
    default: total = sporos::hypot(w, 0) * x - 1e6;
    }
    return total;
  }
};

Numbers const slopes{large, large, large, large, 0, large, 3, large, 16777216, large};

struct Modes {
  int form;

  KOKKOS_FUNCTION Vector<double, 5> operator()() const {
    auto const [a, da] = sporos::autodiff(Mixed{}, active(1.F), +large, form, sporos::tape<0>);
    auto const [b, db] = sporos::autodiff(Mixed{}, active(1.F), +large, form, sporos::tape<32>);
    return {a, b, da, db, sporos::jvp(Mixed{}, 1.F, 1.F, +large, form)};
  }
};

struct Squared {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& w, int form) const {
    return sporos::pow(Mixed{}(w, large, form), 2) / 2;
  }
};

struct OfFirst {
  template <class List>
  KOKKOS_FUNCTION auto operator()(List const& w, int form) const {
    return Mixed{}(w[0], large, form);
  }
};

struct OneType {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x, T const& w) const {
    return x * w - 1e6;
  }
};

/// Written with no thought for precision.
struct Literals {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<T, 2> const& v) const {
    Vector<T, 2> half = 0.5 * v;
    half += v * 0.25;
    Box<T> const box{v[0] > 0 ? v[0] : 0.01 * v[0]};
    T y = v[1] > 0 ? sporos::exp(0.0 * v[1]) : 0.0;
    y *= 2.0;
    return 0.5 * dot(half, v) + box.content * y + sporos::clamp(v[0], 0.0, 0.5);
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(precision)

BOOST_AUTO_TEST_CASE(a_call_has_the_value_of_the_plain_one) {
  for (int form = 0; form < forms; ++form) {
    BOOST_TEST_INFO_SCOPE("form " << form);
    double const plain = Mixed{}(1.F, large, form);
    for (Numbers const& got : {numbers_of(Modes{form}()), in_kernel(Modes{form})}) {
      BOOST_CHECK(close({got[0], got[1]}, {plain, plain}, 0));
      BOOST_CHECK(close({got[2], got[3], got[4]}, Numbers(3, slopes[form]), 1e-7));
    }
    BOOST_CHECK(close({sporos::gradient(Squared{}, 1.F, form)}, {plain * slopes[form]}, 1e-6));
    auto const force = [](auto w, int form) { return sporos::gradient(Squared{}, w, form); };
    BOOST_CHECK(close({sporos::hessian(Squared{}, 1.F, form), sporos::gradient(force, 1.F, form)},
                      Numbers(2, slopes[form] * slopes[form]), 1e-6));
  }
}

BOOST_AUTO_TEST_CASE(so_have_the_terms_of_a_sum) {
  auto const w = view_of<float*>("w", Numbers{1}, 1);
  auto const dw = view_of<float*>("dw", Numbers{}, 1);
  auto const offsets = view_of<int*>("offsets", std::vector{0, 1}, 2);
  auto const values = view_of<double*>("values", Numbers{}, 1);
  for (int form = 0; form < forms; ++form) {
    BOOST_TEST_INFO_SCOPE("form " << form);
    auto const check = [&](auto const& argument) {
      sporos::autodiff_sum(Exec{}, 1, OfFirst{}, argument, form, sporos::terms(values),
                           sporos::overwrite);
      BOOST_CHECK(close(numbers_of(values), {Mixed{}(1.F, large, form)}, 0));
      BOOST_CHECK(close(numbers_of(dw), {slopes[form]}, 1e-7));
    };
    check(sporos::ragged(w, dw, offsets));
    check(sporos::shared(w, dw));
    sporos::hvp_sum(Exec{}, 1, Mixed{}, sporos::each(w, dw, sporos::direction(w)), large, form,
                    sporos::terms(values));
    BOOST_CHECK(close(numbers_of(values), {Mixed{}(1.F, large, form)}, 0));
  }
}

BOOST_AUTO_TEST_CASE(a_float_stays_one_beside_an_active_double) {
  auto const f = [](auto a, auto b) { return (a + 1e-9F - a) + b * a; };
  auto const [value, da, db] = sporos::autodiff(f, active(1.F), active(0.1));
  BOOST_CHECK(close({value, da, db}, {0.1, 0.1F, 1}, 0));
}

BOOST_AUTO_TEST_CASE(a_function_of_one_scalar_type_gets_the_widest) {
  BOOST_TEST(sporos::get<0>(sporos::autodiff(OneType{}, large, active(1.F))) == large - 1e6);
  BOOST_TEST(sporos::get<0>(sporos::autodiff(OneType{}, active(large), active(1.F))) ==
             large - 1e6);
}

BOOST_AUTO_TEST_CASE(a_float_function_may_have_double_literals) {
  auto [value, dv] = sporos::autodiff(Literals{}, active(Vector<float, 2>{2, 4}));
  static_assert(std::is_same_v<decltype(value), float>);
  BOOST_CHECK(close({value, dv[0], dv[1]}, {12, 3.5, 3}, 0));
}

BOOST_AUTO_TEST_SUITE_END()

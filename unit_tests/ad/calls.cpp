// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/support.hpp"
#include "ad/types.hpp"
#include "support/messages.hpp"

#include <type_traits>

using namespace ad_test;
using sporos::active;
using sporos::autodiff;
using sporos::duplicated;
using sporos::gradient;
using sporos::tape;

namespace {

KOKKOS_INLINE_FUNCTION constexpr Matrix<double, 3, 3> one_to_nine() {
  return {1, 2, 3, 4, 5, 6, 7, 8, 9};
}

struct ScaledSum {
  template <class T>
  KOKKOS_FUNCTION T operator()(Frame<3, T> const& x, T const& y) const {
    return sum(y * x.basis());
  }
  template <class T, class Tag>
  KOKKOS_FUNCTION T operator()(Basis<T, Tag> const& x) const {
    return 2 * sum(x.m);
  }
};

struct ImmutableStructs {
  KOKKOS_FUNCTION Vector<double, 10> operator()() const {
    Frame const x(one_to_nine());
    Frame dx(one_to_nine());
    auto const [value, dy] = autodiff(ScaledSum{}, duplicated(x, dx), active(2.0));
    auto [same, own] = autodiff(ScaledSum{}, active(x), 2.0);
    static_assert(std::is_same_v<decltype(own), Frame<3, double>>);

    Basis<double, Covariant> const b{one_to_nine()};
    Basis<double, Covariant> db{};
    autodiff(ScaledSum{}, duplicated(b, db));
    autodiff(ScaledSum{}, duplicated(b, db), tape<16>);
    auto [twice, gb] = autodiff(ScaledSum{}, active(b));
    static_assert(std::is_same_v<decltype(gb), Basis<double, Covariant>>);
    auto const added = dx.basis() - one_to_nine();
    return {
        value, dy,        sum(added),         squared_norm(added), same, squared_norm(own.basis()),
        twice, sum(gb.m), squared_norm(gb.m), squared_norm(db.m)};
  }
};

struct KineticEnergy {
  KOKKOS_FUNCTION Vector<double, 3> operator()() const {
    auto const energy = [](auto const& p) {
      return sporos::get<"mass">(p) * sporos::pow(sporos::get<"speed">(p), 2) / 2;
    };
    auto const [value, dp] =
        autodiff(energy, active(sporos::Labelled<double, "mass", "speed">{4, 3}));
    return {value, sporos::get<"mass">(dp), sporos::get<"speed">(dp)};
  }
};

template <class T>
struct Pair {
  Particle<T> first;
  Spring<T> const spring;
};

struct MixedMembers {
  KOKKOS_FUNCTION Vector<double, 9> operator()() const {
    auto const f = [](auto const& p) {
      return p.first.charge * p.first.position[1] + p.first.kind * p.first.moments[0] +
             p.spring.stiffness * p.spring.rest;
    };
    auto const [value, d] = autodiff(f, active(Pair<double>{{{1, 2}, {3, 4}, 5, 6}, {7, 8}}));
    return {value,
            d.first.position[0],
            d.first.position[1],
            d.first.moments[0],
            d.first.moments[1],
            1.0 * d.first.kind,
            d.first.charge,
            d.spring.stiffness,
            d.spring.rest};
  }
};

struct Guarded {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x, T const& y, int form) const {
    T const root = sporos::sqrt(x) * y;
    if (form == 0) return sporos::where(x > 0, root, 3 * x);
    if (form == 1) return x > 0 ? root : 3 * x;
    return sporos::sqrt(sporos::max(x, 0.0)) * y + 3 * x;
  }
};

template <int Nodes>
struct UnusedNaN {
  KOKKOS_FUNCTION Vector<double, 6> operator()() const {
    Vector<double, 6> slopes{};
    for (int i = 0; i < 6; ++i) {
      auto const [value, dx, dy] = autodiff(Guarded{}, active(i % 2 == 0 || i > 3 ? -4.0 : 0.0),
                                            active(1.0), i / 2, tape<Nodes>);
      slopes[i] = dx + dy;
    }
    return slopes;
  }
};

struct LongProduct {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<T, 2> const& x, int steps) const {
    T product = 1;
    for (int i = 0; i < steps; ++i) product = product * x[0] * x[1];
    return product;
  }
};

struct TooSmallTape {
  KOKKOS_FUNCTION Vector<double, 4> operator()() const {
    auto const small = gradient(LongProduct{}, Vector<double, 2>{1, 1}, 1000, tape<8>);
    auto const none = gradient(LongProduct{}, Vector<double, 2>{1, 1}, 0, tape<8>);
    return {small[0], small[1], none[0], none[1]};
  }
};

/// Runs a seeded random program of reassignments, branches and constants on its entries.
struct Program {
  template <class T, int N>
  KOKKOS_FUNCTION T operator()(Vector<T, N> x, unsigned state, int steps) const {
    for (int step = 0; step < steps; ++step) {
      state = state * 1664525U + 1013904223U;
      T& to = x[(state >> 8U) % N];
      T const a = x[(state >> 14U) % N];
      T const b = x[(state >> 20U) % N];
      switch ((state >> 26U) % 7) {
      case 0: to += a * b / 2; break;
      case 1: to = sporos::sin(a) - b; break;
      case 2: to /= 2 + a * a; break;
      case 3: to = sporos::where(a > b + 0.01, a * to, T(0.5)); break;
      case 4: to = step % 3 == 0 ? 0.25 : sporos::tanh(to * a); break;
      case 5: to = sporos::max(a, b - 0.125) * to; break;
      default: to -= to * to / 4;
      }
    }
    return sum(x);
  }
};

template <int N>
struct ProgramGradient {
  Vector<double, N> x;
  unsigned seed;
  int steps;

  KOKKOS_FUNCTION auto operator()() const { return gradient(Program{}, x, seed, steps, tape<32>); }
};

template <int N>
void check_programs() {
  for (unsigned seed = 0; seed < 24; ++seed) {
    BOOST_TEST_INFO_SCOPE(N << " inputs, seed " << seed);
    Numbers const start = random_numbers(N, seed);
    ProgramGradient<N> run{{}, seed, static_cast<int>(3 * seed)};
    std::ranges::copy(start, run.x.entries);
    // Small steps stay on one branch.
    Numbers expected;
    for (int i = 0; i < N; ++i) {
      auto above = run.x, below = run.x;
      above[i] += 1e-6;
      below[i] -= 1e-6;
      expected.push_back((Program{}(above, seed, run.steps) - Program{}(below, seed, run.steps)) /
                         2e-6);
    }
    Numbers const taped = numbers_of(run());
    BOOST_CHECK(close(taped, expected, 1e-7));
    BOOST_CHECK(close(in_kernel(run), taped));
    BOOST_CHECK(close(numbers_of(gradient(Program{}, run.x, seed, run.steps, tape<0>)), taped));

    // The tape of a GPU's kernels, which no other test reaches on a CPU.
    namespace ad = sporos::detail::ad;
    ad::Derivatives<double, N> local{};
    bool const fits = ad::sweep_locally<200>(
        ad::make_call(Program{}, ad::ScalarResult{}, ad::Varied<Vector<double, N>>{run.x},
                      ad::Fixed<unsigned>{seed}, ad::Fixed<int>{run.steps}),
        local);
    BOOST_CHECK(fits && close({local.by, local.by + N}, taped));
  }
}

struct HigherDerivatives {
  KOKKOS_FUNCTION Vector<double, 15> operator()() const {
    auto const g = [](auto const& x) { return x[0] * x[0] * x[1] + sporos::pow(x[1], 3); };
    auto const map = [](auto const& x) { return Vector{x[0] * x[1], x[0] + 1, x[1] * x[1]}; };
    Vector<double, 2> const x{2, 3};
    Vector<double, 2> const v{1, -1};
    auto const h = sporos::hessian(g, x);
    auto const hv = sporos::hvp(g, x, v);
    auto const j = sporos::jacobian(map, x);
    return {h(0, 0),
            h(0, 1),
            h(1, 0),
            h(1, 1),
            hv[0],
            hv[1],
            j(0, 0),
            j(0, 1),
            j(1, 0),
            j(1, 1),
            j(2, 0),
            j(2, 1),
            sporos::jvp(g, x, v),
            sporos::jvp(map, x, v)[0],
            sporos::jvp(map, x, v)[2]};
  }
};

struct OwnRules {
  KOKKOS_FUNCTION Vector<double, 7> operator()() const {
    auto const odd =
        sporos::custom_rule([](double x) { return x * x; }, [](double) { return 7.0; });
    auto const two = sporos::custom_rule([](double a, double b) { return a + b; },
                                         [](double a, double b) { return Vector{b, -a}; });
    auto const cube = sporos::custom_rule(
        [](double x) { return x * x * x; },
        sporos::custom_rule([](double x) { return 3 * x * x; }, [](double x) { return 6 * x; }));
    auto const f = [&](auto x, auto y) {
      return odd(x) + two(x, y) + two(1.0, y) + sporos::stop_gradient(x * y) * x;
    };
    auto const [value, dx, dy] = autodiff(f, active(2.0), active(3.0), tape<16>);
    auto const [same, dx_again, dy_again] = autodiff(f, active(2.0), active(3.0), tape<0>);
    return {value, dx, dy, same, dx_again, dy_again, sporos::hessian(cube, 2.0)};
  }
};

struct DeclaredOrder {
  KOKKOS_FUNCTION Vector<double, 7> operator()() const {
    auto const g = [](auto const& s) { return 5 * s.stiffness * s.stiffness + s.rest * s.rest; };
    auto const j = sporos::jacobian(g, Spring(1.0, 1.0));
    auto const h = sporos::hessian(g, Spring(1.0, 1.0));
    auto const da =
        gradient([](auto const& a) { return a[0] * a[1]; }, Kokkos::Array<double, 2>{2, 3});
    return {j(0, 0),
            j(0, 1),
            h(0, 0),
            h(1, 1),
            sporos::hvp(g, Spring(1.0, 1.0), Spring(1.0, 0.0)).stiffness,
            da[0],
            da[1]};
  }
};

struct OneScalarType {
  template <class T>
  KOKKOS_FUNCTION T operator()(Vector<T, 2> const& x, Matrix<T, 2, 2> const& m,
                               double factor) const {
    return factor * det(from_columns(m * x, Vector{0.0, 1.0}));
  }
};

template <int Nodes>
struct SmallViews {
  KOKKOS_FUNCTION Vector<double, 8> operator()() const {
    double entries[] = {1, 2, 3, 4, 5, 6};
    double slopes[] = {1, 1, 1, 1, 1, 1};
    Kokkos::View<double const**, Kokkos::LayoutLeft, Kokkos::AnonymousSpace> const x(entries, 2, 3);
    Kokkos::View<double**, Kokkos::LayoutRight, Kokkos::AnonymousSpace> const dx(slopes, 2, 3);
    auto const f = [](auto const& m, auto y) {
      decltype(y) total = 0;
      for (int j = 0; j < m.extent_int(1); ++j) total += m(0, j) * m(1, j) * y;
      return total;
    };
    auto const [value, dy] = autodiff(f, duplicated(x, dx), active(2.0), tape<Nodes>);
    return {value, dy, slopes[0], slopes[1], slopes[2], slopes[3], slopes[4], slopes[5]};
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(autodiff_calls)

BOOST_AUTO_TEST_CASE(immutable_structs_get_gradients_of_their_own_type) {
  check_everywhere<ImmutableStructs>({90, 45, 18, 36, 90, 36, 90, 18, 36, 144});
}

BOOST_AUTO_TEST_CASE(a_gradient_keeps_the_labels) {
  check_everywhere<KineticEnergy>({18, 4.5, 12});
}

BOOST_AUTO_TEST_CASE(members_that_do_not_follow_the_scalar_are_constants) {
  check_everywhere<MixedMembers>({83, 0, 6, 5, 0, 5, 0, 8, 7});
}

BOOST_AUTO_TEST_CASE(what_is_not_chosen_is_left_out) {
  check_everywhere<UnusedNaN<0>>(Numbers(6, 3));
  check_everywhere<UnusedNaN<16>>(Numbers(6, 3));
}

BOOST_AUTO_TEST_CASE(a_real_nan_spreads) {
  auto const f = [](auto x, auto y) { return sporos::sqrt(x * y) * 0; };
  BOOST_TEST(std::isnan(gradient(f, -1.0, 1.0)));
  BOOST_TEST(std::isnan(sporos::get<1>(autodiff(f, active(-1.0), active(1.0), tape<16>))));
}

BOOST_AUTO_TEST_CASE(no_function_is_too_long_for_its_tape) {
  check_everywhere<TooSmallTape>({1000, 1000, 0, 0});
}

BOOST_AUTO_TEST_CASE(every_method_agrees_on_random_programs) {
  check_programs<3>();
  check_programs<20>();
}

BOOST_AUTO_TEST_CASE(the_runs_of_a_function_do_not_grow_with_its_inputs) {
  Vector<double, 2000> x{};
  for (int i = 0; i < 2000; ++i) x[i] = i;
  int runs = 0;
  auto const dx = gradient([&](auto const& y) { return ++runs, dot(y, y); }, x);
  BOOST_TEST(runs <= 2);
  BOOST_CHECK(dx == 2 * x);
}

BOOST_AUTO_TEST_CASE(hessians_jacobians_and_their_products) {
  check_everywhere<HigherDerivatives>({6, 4, 4, 18, 2, -14, 3, 2, 1, 0, 0, 6, -19, 1, -6});
}

BOOST_AUTO_TEST_CASE(a_function_may_take_a_gradient_itself) {
  auto const squared_force = [](auto const& x) {
    return squared_norm(gradient([](auto const& y) { return y[0] * y[0] * y[1]; }, x));
  };
  // The force is (2 x y, x^2), so this is 4 x^2 y^2 + x^4.
  BOOST_CHECK(
      close(numbers_of(gradient(squared_force, Vector<double, 2>{2, 3}, tape<64>)), {176, 96}));
}

BOOST_AUTO_TEST_CASE(custom_rules_and_stop_gradient_are_obeyed) {
  check_everywhere<OwnRules>({25, 16, -3, 25, 16, -3, 12});
}

BOOST_AUTO_TEST_CASE(leaves_are_in_the_order_of_their_declaration) {
  check_everywhere<DeclaredOrder>({10, 2, 10, 2, 10, 3, 2});
}

BOOST_AUTO_TEST_CASE(constants_become_ad_scalars_where_a_function_needs_that) {
  Matrix<double, 2, 2> const m{1, 2, 3, 4};
  auto const dx = gradient(OneScalarType{}, Vector{1.0, 1.0}, duplicated(m, sporos::none), 2.0);
  BOOST_CHECK(close(numbers_of(dx), {2, 4}));
}

BOOST_AUTO_TEST_CASE(a_small_view_may_be_duplicated) {
  Numbers const expected{88, 44, 5, 9, 13, 3, 7, 11};
  check_everywhere<SmallViews<2>>(expected);
  check_everywhere<SmallViews<0>>(expected);
  Kokkos::View<double*, Kokkos::HostSpace> const x("x", 3), dx("dx", 2);
  BOOST_TEST(
      support::message_of<sporos::ShapeError>([&] { duplicated(x, dx); }) ==
      "sporos::duplicated: axis 0 of the View has 3 entries, but that of its gradient has 2");
}

BOOST_AUTO_TEST_CASE(each_gradient_has_the_precision_of_its_argument) {
  auto [value, dx, dy] = autodiff([](auto x, auto y) { return x * y; }, active(2.F), active(0.1));
  static_assert(std::is_same_v<decltype(dx), float> && std::is_same_v<decltype(dy), double>);
  BOOST_CHECK(close({value, dx, dy}, {0.2, 0.1F, 2}, 0));
  static_assert(std::is_same_v<decltype(gradient([](auto x) { return x * 0.5; }, 1.F)), float>);
}

BOOST_AUTO_TEST_SUITE_END()

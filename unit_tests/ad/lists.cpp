// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/support.hpp"
#include "support/messages.hpp"

#include <random>

using namespace ad_test;
using sporos::autodiff_sum;
using sporos::each;
using sporos::ragged;
using sporos::Vector;
using support::message_of;

namespace {

/// Each atom's energy has a sum over its neighbours, a function of another, and their indices.
struct Embedded {
  template <class Own, class List>
  KOKKOS_FUNCTION auto operator()(Own const& x, List const& neighbors) const {
    decltype(x[0] * neighbors[0][0]) pairs = 0, density = 1;
    for (int j = 0; j < neighbors.size(); ++j) {
      auto const r2 = squared_norm(x - neighbors[j]);
      pairs += (1 + neighbors.index(j) % 2) / (1 + r2);
      density += sporos::exp(-r2);
    }
    return pairs - sporos::sqrt(density);
  }
};

struct Atoms {
  int count = 40;
  Numbers x = random_numbers(2 * count, 3);
  std::vector<int> offsets{0};
  std::vector<int> neighbors;

  /// The first has no neighbours and the second `most`; many are listed twice.
  explicit Atoms(int most) {
    std::mt19937 random(4);
    for (int i = 0; i < count; ++i) {
      int const size = i == 0 ? 0 : i == 1 ? most : 10;
      for (int j = 0; j < size; ++j) neighbors.push_back(static_cast<int>(random() % count));
      offsets.push_back(static_cast<int>(neighbors.size()));
    }
  }

  /// Derived by hand. The energy comes last.
  [[nodiscard]] Numbers gradient(Numbers const& at) const {
    Numbers result(at.size() + 1);
    for (int i = 0; i < count; ++i) {
      auto const apart = [&](int e, int c) { return at[(2 * i) + c] - at[(2 * neighbors[e]) + c]; };
      auto const r2 = [&](int e) { return std::pow(apart(e, 0), 2) + std::pow(apart(e, 1), 2); };
      double density = 1;
      for (int e = offsets[i]; e < offsets[i + 1]; ++e) density += std::exp(-r2(e));
      result.back() -= std::sqrt(density);
      for (int e = offsets[i]; e < offsets[i + 1]; ++e) {
        double const pair = (1 + neighbors[e] % 2) / (1 + r2(e));
        double const slope = std::exp(-r2(e)) / std::sqrt(density) - 2 * pair / (1 + r2(e));
        result.back() += pair;
        for (int c = 0; c < 2; ++c) {
          result[(2 * i) + c] += slope * apart(e, c);
          result[(2 * neighbors[e]) + c] -= slope * apart(e, c);
        }
      }
    }
    return result;
  }
};

struct AtomViews {
  Kokkos::View<double**, Kokkos::LayoutRight, Memory> x, dx;
  Kokkos::View<int*, Kokkos::LayoutRight, Memory> neighbors, offsets;

  explicit AtomViews(Atoms const& atoms)
      : x(view_of<double**>("X", atoms.x, atoms.count, 2)), dx("dX", atoms.count, 2),
        neighbors(view_of<int*>("neighbors", atoms.neighbors, atoms.neighbors.size())),
        offsets(view_of<int*>("offsets", atoms.offsets, atoms.offsets.size())) {}

  template <class Indices, class Ends, class... Options>
  Numbers gradient(Indices const& indices, Ends const& ends, Options const&... options) const {
    auto const [energy] =
        autodiff_sum(Exec{}, x.extent(0), Embedded{}, each<2>(x, dx),
                     ragged<2>(x, dx, indices, ends), sporos::overwrite, options...);
    Numbers result = numbers_of(dx);
    result.push_back(energy);
    return result;
  }
};

/// Runs a seeded random program of sums over its list, which they may scale, reuse, or mix.
struct ListProgram {
  template <class T, class List>
  KOKKOS_FUNCTION T operator()(T const& own, List const& list, sporos::Index term) const {
    auto state = static_cast<unsigned>(term);
    Vector<T, 3> sums{};
    for (int step = 0; step < term % 12; ++step) {
      state = state * 1664525U + 1013904223U;
      T& to = sums[(state >> 8U) % (1 + term % 3)];
      T const other = sums[(state >> 12U) % 3];
      T const entry = list[(state >> 16U) % list.size()];
      switch ((state >> 24U) % 16) {
      case 0: to = other; break;
      case 1: to *= 0.5; break;
      case 2: to += sporos::sin(other); break;
      case 3: to = other + entry; break;
      case 4: to = sporos::where(step % 2 == 0, entry, to); break;
      case 5: to = sporos::exp(entry) + to; break;
      default: to += entry * entry * own;
      }
    }
    return term % 5 == 0 ? sums[1] : sporos::sin(sums[0]) * own + sums[1] * sums[2];
  }
};

struct EdgeProduct {
  template <class List>
  KOKKOS_FUNCTION auto operator()(List const& edges) const {
    decltype(edges[0]) product = 1;
    for (int j = 0; j < edges.size(); ++j) product *= edges[j];
    return product;
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(neighbour_lists)

BOOST_AUTO_TEST_CASE(lists_of_any_length_give_the_forces_derived_by_hand) {
  for (int const most : {0, 11, 10000}) {
    Atoms const atoms(most);
    AtomViews const v(atoms);
    BOOST_CHECK(close(v.gradient(v.neighbors, v.offsets), atoms.gradient(atoms.x), 1e-12));
    BOOST_CHECK(close(v.gradient(v.neighbors, v.offsets, sporos::reproducible),
                      atoms.gradient(atoms.x), 1e-12));
  }
}

BOOST_AUTO_TEST_CASE(padded_lists_ignore_their_padding) {
  Atoms const atoms(30);
  AtomViews const v(atoms);
  std::vector<int> padded(30 * atoms.count, -7), counts;
  for (int i = 0; i < atoms.count; ++i) {
    counts.push_back(atoms.offsets[i + 1] - atoms.offsets[i]);
    std::copy_n(atoms.neighbors.begin() + atoms.offsets[i], counts[i], padded.begin() + (30 * i));
  }
  sporos::Workspace<Memory> const ws;
  auto const call = [&] {
    return v.gradient(view_of<int**, Kokkos::LayoutLeft>("padded", padded, atoms.count, 30),
                      sporos::counts(view_of<int*>("counts", counts, atoms.count)),
                      sporos::tape_space(ws, 2));
  };
  BOOST_CHECK(close(call(), atoms.gradient(atoms.x)));
  counts[2] = 11;
  BOOST_TEST(
      message_of<sporos::IndexError>(call) ==
      "sporos::autodiff_sum: index -7 at position (2, 10) of \"padded\" is outside \"X\" (axis 0 "
      "has 40 entries; indices start at 0)");
  counts[1] = 31;
  BOOST_TEST(message_of<sporos::IndexError>(call) ==
             "sporos::autodiff_sum: count 31 at position 1 of \"counts\" does not fit the 30 "
             "columns of \"padded\"");
}

BOOST_AUTO_TEST_CASE(data_may_lie_on_the_edges) {
  auto const r = view_of<double*>("R", Numbers{9, 2, 3, 4, 5}, 5);
  auto const dr = view_of<double*>("dR", Numbers(5, 1), 5);
  auto const offsets = view_of<long*>("offsets", std::vector{1, 4, 4, 5}, 4);
  auto const [value] =
      autodiff_sum(Exec{}, 3, EdgeProduct{}, ragged(r, dr, offsets), sporos::seed(-1));
  auto const [constant] = autodiff_sum(Exec{}, 3, EdgeProduct{}, ragged(r, offsets));
  BOOST_CHECK(close({value, constant}, {30, 30}));
  BOOST_CHECK(close(numbers_of(dr), {1, -11, -7, -5, 0}));
  Kokkos::deep_copy(Kokkos::subview(offsets, 1), 0);
  BOOST_CHECK_THROW(
      autodiff_sum(Exec{}, 3, EdgeProduct{}, ragged(r, offsets), sporos::bounds::wrap),
      sporos::IndexError);
}

BOOST_AUTO_TEST_CASE(random_programs_over_lists_agree_with_finite_differences) {
  constexpr int n = 1500;
  Numbers const own = random_numbers(n, 1), edges = random_numbers(4 * n, 2);
  std::vector<int> ends;
  Numbers by_own, by_edges;
  double total = 0;
  for (int k = 0; k < n; ++k) {
    auto const f = [&](Numbers const& x) {
      return ListProgram{}(x[4], Vector{x[0], x[1], x[2], x[3]}, k);
    };
    Numbers const at{edges[4 * k], edges[(4 * k) + 1], edges[(4 * k) + 2], edges[(4 * k) + 3],
                     own[k]};
    Numbers const slopes = differences(f, at);
    by_edges.insert(by_edges.end(), slopes.begin(), slopes.end() - 1);
    by_own.push_back(slopes.back());
    ends.push_back(4 * k);
    total += f(at);
  }
  ends.push_back(4 * n);
  auto const dx = view_of<double*>("dx", Numbers{}, n);
  auto const dr = view_of<double*>("dR", Numbers{}, 4 * n);
  auto const [value] = autodiff_sum(
      Exec{}, n, ListProgram{}, each(view_of<double*>("x", own, n), dx),
      ragged(view_of<double*>("R", edges, 4 * n), dr, view_of<int*>("ends", ends, n + 1)),
      sporos::term_index);
  BOOST_CHECK(close({value}, {total}));
  BOOST_CHECK(close(numbers_of(dx), by_own, 1e-9));
  BOOST_CHECK(close(numbers_of(dr), by_edges, 1e-9));
}

BOOST_AUTO_TEST_CASE(bad_lists_throw_with_nothing_written) {
  auto const message = [](auto const& spoil) {
    Atoms atoms(5);
    spoil(atoms);
    AtomViews const v(atoms);
    Kokkos::deep_copy(v.dx, 3);
    std::string const text = message_of<sporos::Error>([&] { v.gradient(v.neighbors, v.offsets); });
    BOOST_CHECK(close(numbers_of(v.dx), Numbers(80, 3), 0));
    return text.substr(text.find(' ') + 1);
  };
  BOOST_TEST(message([](Atoms& a) { a.offsets[3] = 4; }) ==
             "offset 4 at position 3 of \"offsets\" is less than the one before it, 5");
  BOOST_TEST(
      message([](Atoms& a) { ++a.offsets[40]; }) ==
      "offset 386 at position 40 of \"offsets\" is outside \"neighbors\" (axis 0 has 385 entries)");
  BOOST_TEST(message([](Atoms& a) { a.offsets.pop_back(); }) ==
             "40 terms need 41 offsets, but \"offsets\" has shape (40)");
  BOOST_TEST(message([](Atoms& a) { a.neighbors[6] = 40, a.offsets[0] = a.offsets[1] = 2; }) ==
             "index 40 at position 6 of \"neighbors\" is outside \"X\" (axis 0 has 40 entries; "
             "indices start at 0)");
}

BOOST_AUTO_TEST_CASE(hessian_products_work_through_lists) {
  Atoms const atoms(50);
  AtomViews const v(atoms);
  Numbers const rates = random_numbers(80, 2);
  auto const direction = sporos::direction(view_of<double**>("V", rates, 40, 2));
  sporos::hvp_sum(Exec{}, 40, Embedded{}, each<2>(v.x, v.dx, direction),
                  ragged<2>(v.x, v.dx, v.neighbors, v.offsets, direction));
  Numbers expected = slope([&](double step) {
    Numbers moved = atoms.x;
    for (int i = 0; i < 80; ++i) moved[i] += step * rates[i];
    return atoms.gradient(moved);
  });
  expected.pop_back();
  BOOST_CHECK(close(numbers_of(v.dx), expected, 1e-9));
}

BOOST_AUTO_TEST_SUITE_END()

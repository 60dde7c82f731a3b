// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/periodic_atoms.hpp"

#include <limits>
#include <numeric>
#include <string>

using namespace ad_test;
using sporos::autodiff_sum;
using sporos::displacements;
using sporos::periodic;
using sporos::Vector;
using sporos::virial;
using sporos::within;

namespace {

/// No rotation or reflection leaves these alone, so that a transposed virial shows.
struct Parts {
  KOKKOS_FUNCTION auto operator()(int /*j*/, auto const& r) const {
    return sporos::sin(r[0] + 2 * r[1]) + r[2] * r[1];
  }

  KOKKOS_FUNCTION auto operator()(int /*j*/, int /*k*/, auto const& a, auto const& b) const {
    return a[0] * b[1] / 8;
  }
};

struct BySums {
  KOKKOS_FUNCTION auto operator()(auto const& list) const {
    return sporos::cos(sporos::sum_over(list, Parts{}) / 8) +
           sporos::sum_over(sporos::pairs(list), Parts{});
  }
};

struct ByLoops {
  template <class List>
  KOKKOS_FUNCTION auto operator()(List const& list) const {
    sporos::Scalar<List> singles = 0;
    sporos::Scalar<List> pairs = 0;
    int const size = static_cast<int>(list.size());
    for (int j = 0; j < size; ++j) {
      singles += Parts{}(j, list[j]);
      for (int k = j + 1; k < size; ++k) pairs += Parts{}(j, k, list[j], list[k]);
    }
    return sporos::cos(singles / 8) + pairs;
  }
};

struct Springs {
  KOKKOS_FUNCTION auto operator()(auto const& list) const { return squared_norm(list[0]) + 1000; }

  template <class T>
  KOKKOS_FUNCTION T operator()(auto const& list, T const& stiffness) const {
    T sum = 0;
    for (int j = 0; j < list.size(); ++j)
      sum += stiffness * stiffness * squared_norm(list[j]) / stiffness;
    return sum;
  }
};

/// Spells out the list in decimal digits: the row and the edge of each entry, counted from 1.
struct Spelling {
  KOKKOS_FUNCTION double operator()(auto const& list) const {
    double digits = 0;
    for (int j = 0; j < list.size(); ++j)
      digits = (100 * digits) + static_cast<double>((10 * (list.index(j) + 1)) + list.edge(j) + 1);
    return digits;
  }
};

double energy_of_atom(Atoms const& atoms, int k, double cutoff) {
  std::vector<Point> const near = atoms.near(k, cutoff);
  double singles = 0;
  double pairs = 0;
  for (std::size_t j = 0; j < near.size(); ++j) {
    singles += Parts{}(0, near[j]);
    for (std::size_t i = 0; i < j; ++i) pairs += Parts{}(0, 0, near[i], near[j]);
  }
  return std::cos(singles / 8) + pairs;
}

/// What a sum should give. The lists are cut once, so that the differences cross no cut-off.
struct Expected {
  Atoms atoms;

  Expected(Atoms const& all, double cutoff) : atoms{all.cell, all.x} {
    for (int k = 0; k < all.count(); ++k) {
      for (int e = all.offsets[k]; e < all.offsets[k + 1]; ++e) {
        std::array const shift{all.shifts[3 * e], all.shifts[(3 * e) + 1], all.shifts[(3 * e) + 2]};
        if (norm(all.apart(k, all.neighbors[e], shift)) >= cutoff) continue;
        atoms.neighbors.push_back(all.neighbors[e]);
        atoms.shifts.insert(atoms.shifts.end(), shift.begin(), shift.end());
      }
      atoms.offsets.push_back(atoms.edges());
    }
  }

  static double energy(Atoms const& atoms) {
    double sum = 0;
    for (int k = 0; k < atoms.count(); ++k) sum += energy_of_atom(atoms, k, HUGE_VAL);
    return sum;
  }

  static Numbers gradient(Atoms const& atoms) {
    return differences([&](Numbers const& x) { return energy(atoms.at(x)); }, atoms.x);
  }

  static Numbers virial(Atoms const& atoms) {
    return differences([&](Numbers const& e) { return energy(atoms.strained(e)); }, Numbers(9));
  }
};

Atoms random_atoms(Cell const& cell, int count, unsigned seed) {
  return {cell, random_numbers(3 * static_cast<std::size_t>(count), seed, -2, 4)};
}

template <class Error>
bool throws(std::function<void()> const& call, std::string const& words) {
  try {
    call();
  } catch (Error const& error) {
    BOOST_TEST_INFO(error.what());
    return std::string(error.what()).find(words) != std::string::npos;
  }
  return false;
}

struct Outputs {
  Kokkos::View<double**, Kokkos::LayoutRight, Memory> dx;
  Kokkos::View<double**, Kokkos::LayoutLeft, Memory> w{"W", 3, 3};

  explicit Outputs(int atoms) : dx("dX", atoms, 3) {}

  void check(double energy, Atoms const& expected) const {
    BOOST_CHECK(close({energy}, {Expected::energy(expected)}, 1e-12));
    BOOST_CHECK(close(numbers_of(dx), Expected::gradient(expected), 1e-8));
    BOOST_CHECK(close(numbers_of(w), Expected::virial(expected), 1e-8));
  }

  [[nodiscard]] bool is_untouched() const {
    return numbers_of(dx) == Numbers(dx.size()) && numbers_of(w) == Numbers(w.size());
  }
};

template <class F, class... Options>
double nearest(F const& f, Atoms const& atoms, double cutoff, Outputs const& out,
               Options const&... options) {
  return sporos::get<0>(
      autodiff_sum(Exec{}, atoms.count(), f,
                   displacements<3>(atoms.positions(), out.dx, atoms.listed(), atoms.starts(),
                                    periodic(atoms.cell), within(cutoff), virial(out.w)),
                   options...));
}

Atoms in_a_sheared_box(unsigned seed) {
  Atoms atoms = random_atoms({4, 0, 0, 1.5, 4.2, 0, -1, 1.7, 3.9}, 7, seed);
  atoms.list(3);
  return atoms;
}

Atoms all_listed_by_first(Numbers const& x) {
  Atoms atoms{Cell::identity() * 100.0, x};
  for (int other = 1; other < atoms.count(); ++other) atoms.neighbors.push_back(other);
  atoms.offsets.resize(atoms.count() + 1, atoms.edges());
  atoms.shifts.resize(3 * atoms.neighbors.size());
  return atoms;
}

} // namespace

BOOST_AUTO_TEST_SUITE(displacement_lists)

BOOST_AUTO_TEST_CASE(forces_and_virial_are_the_slopes_by_positions_and_strain) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    Atoms const atoms = in_a_sheared_box(seed);
    double const cutoff = 1 + (0.2 * seed); // the first leaves some atoms without neighbours
    Outputs const by_sums(atoms.count()), by_loops(atoms.count());
    by_sums.check(nearest(BySums{}, atoms, cutoff, by_sums), Expected(atoms, cutoff).atoms);
    by_loops.check(nearest(ByLoops{}, atoms, cutoff, by_loops), Expected(atoms, cutoff).atoms);
  }
}

BOOST_AUTO_TEST_CASE(the_image_is_the_nearest_however_skewed_the_cell) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Numbers const skew = random_numbers(3, 100 + seed, -4, 4);
    Atoms atoms = random_atoms({2, 0, 0, skew[0], 2.5, 0, skew[1], skew[2], -3}, 3, seed);
    atoms.list(14);
    auto const x = records_of<Point>("X", atoms.x);
    auto const [energy] =
        autodiff_sum(Exec{}, 3, ByLoops{},
                     displacements(x, atoms.listed(), atoms.starts(), periodic(atoms.cell)));
    BOOST_CHECK(close({energy}, {Expected::energy(atoms)}, 1e-12));
  }
}

BOOST_AUTO_TEST_CASE(shifts_name_several_images_and_each_term_may_have_its_own_virial) {
  Atoms atoms = random_atoms({1.5, 0, 0, 0.4, 1.7, 0, 0.2, -0.3, 2.6}, 2, 3);
  atoms.list(6, 2.2);
  Atoms const expected = Expected(atoms, 1.9).atoms;
  BOOST_REQUIRE(std::ranges::count(expected.neighbors.begin(),
                                   expected.neighbors.begin() + expected.offsets[1], 0) > 0);
  Outputs const out(2);
  Kokkos::View<Cell*, Memory> const own("W", 2);
  auto const sum = [&](int rows, int columns) {
    auto const shifts = view_of<short**, Kokkos::LayoutLeft>(
        "S", columns == 3 && rows == atoms.edges() ? atoms.shifts : std::vector<int>{}, rows,
        columns);
    return autodiff_sum(Exec{}, 2, BySums{},
                        displacements<3>(atoms.positions(), out.dx, atoms.listed(), atoms.starts(),
                                         sporos::shifts(shifts), periodic(atoms.cell), within(1.9),
                                         virial(own)),
                        sporos::seed(-1.0));
  };
  BOOST_CHECK(throws<sporos::ShapeError>([&] { sum(atoms.edges() - 1, 3); }, "shifts"));
  BOOST_CHECK(throws<sporos::ShapeError>([&] { sum(atoms.edges(), 2); }, "shifts"));
  auto const [energy] = sum(atoms.edges(), 3);
  BOOST_CHECK(close({energy}, {Expected::energy(expected)}));
  BOOST_CHECK(close(numbers_of(out.dx), scaled(Expected::gradient(expected), -1), 1e-8));
  Numbers virials;
  for (int k = 0; k < 2; ++k) {
    auto const strained = [&](Numbers const& e) {
      return -energy_of_atom(expected.strained(e), k, HUGE_VAL);
    };
    for (double const slope : differences(strained, Numbers(9))) virials.push_back(slope);
  }
  BOOST_CHECK(close(numbers_in(own), virials, 1e-8));
}

BOOST_AUTO_TEST_CASE(a_product_with_the_hessian_moves_both_atoms_and_the_virial) {
  Atoms const atoms = in_a_sheared_box(1);
  Atoms const expected = Expected(atoms, 1.9).atoms;
  Numbers const rates = random_numbers(atoms.x.size(), 7);
  Outputs const out(atoms.count());
  sporos::hvp_sum(Exec{}, atoms.count(), BySums{},
                  displacements<3>(atoms.positions(), out.dx, atoms.listed(), atoms.starts(),
                                   sporos::direction(atoms.at(rates).positions()),
                                   periodic(atoms.cell), within(1.9), virial(out.w)));
  auto const along = [&](auto const& result) {
    return slope([&](double step) {
      Numbers x = atoms.x;
      for (std::size_t i = 0; i < x.size(); ++i) x[i] += step * rates[i];
      return result(expected.at(x));
    });
  };
  BOOST_CHECK(close(numbers_of(out.dx), along(Expected::gradient), 1e-6));
  BOOST_CHECK(close(numbers_of(out.w), along(Expected::virial), 1e-6));
}

BOOST_AUTO_TEST_CASE(a_reproducible_sum_keeps_its_bits_in_any_order_of_the_terms) {
  Atoms const atoms = in_a_sheared_box(2);
  std::vector<int> order(7);
  std::iota(order.begin(), order.end(), 0);
  auto const run = [&](Outputs const& out) {
    return nearest(BySums{}, atoms, 1.9, out, sporos::over(view_of<int*>("ilist", order, 7)),
                   sporos::reproducible);
  };
  Outputs const first(7), second(7);
  double const energy = run(first);
  first.check(energy, Expected(atoms, 1.9).atoms);
  std::ranges::reverse(order);
  BOOST_TEST(run(second) == energy);
  BOOST_TEST(numbers_of(second.dx) == numbers_of(first.dx));
  BOOST_TEST(numbers_of(second.w) == numbers_of(first.w));
}

BOOST_AUTO_TEST_CASE(a_list_of_lammps_goes_in_as_it_is) {
  // Three owned atoms on a line and two ghosts. Atom 1 is not listed, and its row is garbage.
  auto const x = view_of<double**>("X", Numbers{0, 0, 0, 1, 0, 0, 2, 0, 0, 3, 0, 0, 9, 0, 0}, 5, 3);
  constexpr int special = std::numeric_limits<int>::min() + (1 << 30);
  std::vector<int> stored{4, 1 | special, 3, 2, 77, 77, 77, 77, 3 | (1 << 30), 4, 0, 77};
  std::vector<int> listed{2, 0, 1};
  auto const values = view_of<double*>("values", Numbers{}, 3);
  auto const sum = [&](auto bounds) {
    auto const neighbors = view_of<int**, Kokkos::LayoutLeft>("neighbors", stored, 3, 4);
    autodiff_sum(
        Exec{}, 2, Spelling{},
        displacements<3>(x, neighbors,
                         sporos::counts(view_of<int*>("numneigh", std::vector{4, 99, 3}, 3)),
                         sporos::index_mask(0x1FFFFFFF), within(3)),
        sporos::over(view_of<int*>("ilist", listed, 3)), sporos::terms(values), bounds);
    return numbers_of(values);
  };
  // A neighbour at the cut-off itself is left out.
  BOOST_TEST(sum(sporos::bounds::check) == (Numbers{2234, 0, 4113}));
  stored[1] = 5 | special;
  BOOST_CHECK(throws<sporos::IndexError>([&] { sum(sporos::bounds::check); },
                                         "index 5 at position (0, 1)"));
  BOOST_TEST(sum(sporos::bounds::skip) == (Numbers{34, 0, 4113}));
  listed[1] = 3;
  BOOST_CHECK(throws<sporos::IndexError>([&] { sum(sporos::bounds::check); }, "ilist"));
}

BOOST_AUTO_TEST_CASE(a_skipped_index_drops_its_neighbour) {
  auto const x = view_of<float**>("X", Numbers{0, 0, 1, 0, 2, 0}, 3, 2);
  auto const values = view_of<double*>("values", Numbers{}, 3);
  autodiff_sum(
      Exec{}, 3, Spelling{},
      displacements<2>(x, sporos::one_based(view_of<long*>("J", std::vector{2, 0, 3, 4, 1, 2}, 6)),
                       view_of<int*>("offsets", std::vector{0, 3, 4, 6}, 4)),
      sporos::terms(values), sporos::bounds::skip);
  BOOST_TEST(numbers_of(values) == (Numbers{2133, 0, 1526}));
}

BOOST_AUTO_TEST_CASE(a_long_list_is_trimmed_and_a_nan_spreads) {
  constexpr int count = 3000;
  Atoms atoms = all_listed_by_first(random_numbers(3 * count, 1, -9, 9));
  BOOST_REQUIRE(atoms.near(0, 8).size() > 100U);
  Outputs const out(count);
  BOOST_CHECK(
      close({nearest(BySums{}, atoms, 8, out)}, {energy_of_atom(atoms, 0, 8) + count - 1}, 1e-11));
  atoms.x.back() = std::nan("");
  BOOST_TEST(std::isnan(nearest(BySums{}, atoms, 8, out)));
  BOOST_TEST(std::isnan(numbers_of(out.dx)[0]));
}

// A term notes only the first 64 in its own variables.
BOOST_AUTO_TEST_CASE(each_entry_of_a_long_list_gets_its_force) {
  constexpr int count = 85;
  Atoms atoms = all_listed_by_first(random_numbers(3 * count, 2, -1, 1));
  for (int other = 3; other < count; other += 9) atoms.x[3 * other] += 20;
  Outputs const by_sums(count), by_loops(count);
  Atoms const expected = Expected(atoms, 8).atoms;
  BOOST_REQUIRE(expected.edges() == 74);
  by_sums.check(nearest(BySums{}, atoms, 8, by_sums), expected);
  nearest(ByLoops{}, atoms, 8, by_loops);
  BOOST_CHECK(close(numbers_of(by_loops.dx), numbers_of(by_sums.dx), 1e-12));
}

BOOST_AUTO_TEST_CASE(an_atom_that_has_flown_far_off_still_has_a_nearest_image) {
  Atoms atoms = in_a_sheared_box(0);
  for (double const far : {1e24, 1e300}) {
    atoms.x[0] = far;
    BOOST_TEST(std::isfinite(nearest(BySums{}, atoms, 1.9, Outputs(atoms.count()))));
  }
}

// On a GPU, its terms outgrow their tape in registers.
BOOST_AUTO_TEST_CASE(a_force_loss_reaches_the_parameters_of_a_potential) {
  Atoms const atoms = in_a_sheared_box(0);
  auto const x = atoms.positions();
  auto const [energy, by_stiffness] =
      sporos::hvp_sum(Exec{}, atoms.count(), Springs{},
                      displacements<3>(x, atoms.listed(), atoms.starts(), sporos::direction(x)),
                      sporos::active(1.0), sporos::tape<2>);
  double squares = 0;
  for (int k = 0; k < atoms.count(); ++k) {
    for (int other = 0; other < atoms.count(); ++other)
      squares += squared_norm(atoms.apart(k, other, {}));
  }
  BOOST_CHECK(close({energy, by_stiffness}, {squares, 2 * squares}));
}

BOOST_AUTO_TEST_CASE(a_kept_neighbour_has_a_norm_below_the_cutoff) {
  for (double const cutoff : random_numbers(1000, 1, 0.1, 20)) {
    double const limit =
        sporos::detail::ad::squared_cutoff("test", cutoff, sporos::detail::Type::float64);
    BOOST_REQUIRE(std::sqrt(limit) >= cutoff && std::sqrt(std::nextafter(limit, 0.0)) < cutoff);
  }
}

BOOST_AUTO_TEST_CASE(bad_boxes_and_shapes_are_errors_and_nothing_is_written) {
  Atoms atoms = in_a_sheared_box(0);
  Outputs out(atoms.count());
  double cutoff = 2.01;
  auto const run = [&] { nearest(BySums{}, atoms, cutoff, out); };
  BOOST_CHECK(throws<sporos::LimitError>(run, "sporos::shifts"));
  cutoff = -1;
  BOOST_CHECK(throws<sporos::Error>(run, "cut-off"));
  cutoff = 1;
  Cell const cell = atoms.cell;
  for (Cell const& bad :
       {Cell{}, Cell{1, 2, 3, 4, 5, 6, 7, 8, 9}, cell * HUGE_VAL, cell * std::nan("")}) {
    atoms.cell = bad;
    BOOST_CHECK(throws<sporos::Error>(run, "singular"));
  }
  atoms.cell = cell;
  atoms.neighbors[5] = 7;
  BOOST_CHECK(throws<sporos::IndexError>(run, "index 7 at position 5"));
  BOOST_TEST(out.is_untouched());
  out.w = decltype(out.w)("W", 9, 1);
  BOOST_CHECK(throws<sporos::ShapeError>(run, "virial"));
}

BOOST_AUTO_TEST_CASE(float_positions_with_a_double_gradient_give_a_double_energy) {
  constexpr int count = 50000;
  Numbers x(2 * count);
  std::vector<int> offsets(count + 1), neighbors(count);
  for (int k = 0; k < count; ++k) {
    x[2 * k] = k % 2 == 0 ? 0.25 : 9.875;
    neighbors[k] = k ^ 1;
    offsets[k + 1] = k + 1;
  }
  auto const dx = view_of<double**>("dX", Numbers{}, count, 2);
  auto const near = displacements<2>(
      view_of<float**>("X", x, count, 2), dx, view_of<int*>("neighbors", neighbors, count),
      view_of<int*>("offsets", offsets, count + 1), periodic(Vector{10, 10}));
  // Each term is exact in `float`, and their sum is not.
  auto const [energy] = autodiff_sum(Exec{}, count - 1, Springs{}, near);
  BOOST_TEST(energy == (count - 1) * 1000.140625);
  BOOST_TEST(numbers_of(dx)[0] == 1.5);
  BOOST_TEST(sporos::get<0>(
                 autodiff_sum(Exec{}, count - 1, Springs{}, near, sporos::reproducible)) == energy);
}

BOOST_AUTO_TEST_SUITE_END()

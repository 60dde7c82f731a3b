// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "ad/support.hpp"

#include <sporos/indexing.hpp>
#include <sporos/sparse.hpp>

#include <string>
#include <utility>

using namespace ad_test;
using sporos::autodiff_sum;
using sporos::each;
using sporos::gathered;
using sporos::over;

namespace {

template <class T>
struct Factor {
  T value;
};

struct Product {
  KOKKOS_FUNCTION auto operator()(auto const& ends, auto const& own, auto const& list,
                                  sporos::Index k) const {
    auto sum = ends[0] * ends[1] * own.value * static_cast<double>(k + 1);
    for (int j = 0; j < list.size(); ++j) sum += list[j];
    return sum;
  }

  KOKKOS_FUNCTION auto operator()(auto const& ends, double factor) const {
    return factor * ends[0] * ends[0] * ends[1];
  }

  KOKKOS_FUNCTION auto operator()(double state) const { return Kokkos::pair{state, 2 * state}; }
};

/// Term `k` joins the nodes `k` and `k + 1` of a ring, and lists the node `k`. Term 1 is broken.
struct Ring {
  static constexpr int size = 300;
  Numbers x = random_numbers(size, 1), own = random_numbers(size, 2),
          seeds = random_numbers(size, 3);
  std::vector<int> cells, nodes, offsets;

  Ring() {
    for (int k = 0; k < size; ++k) {
      cells.insert(cells.end(), {k, (k + 1) % size});
      nodes.push_back(k == 1 ? -7 : k);
      offsets.push_back(k);
    }
    offsets.push_back(size);
  }

  /// The value, and the numbers of `dx`, `down` and `values` in a row.
  [[nodiscard]] Numbers expected(std::vector<int> const& listed) const {
    Numbers all(1 + (3 * size));
    for (int const k : listed) {
      if (k < 0 || k >= size) continue;
      int const next = (k + 1) % size;
      all[0] += all[1 + (2 * size) + k] = (x[k] * x[next] * own[k] * (k + 1)) + x[k];
      all[1 + k] += seeds[k] * ((x[next] * own[k] * (k + 1)) + 1);
      all[1 + next] += seeds[k] * x[k] * own[k] * (k + 1);
      all[1 + size + k] += seeds[k] * x[k] * x[next] * (k + 1);
    }
    return all;
  }

  [[nodiscard]] Numbers sum(std::vector<int> const& listed, auto const& ends, auto bounds) const {
    auto const values = view_of<double*>("x", x, size),
               dx = view_of<double*>("dx", Numbers{}, size);
    auto const down = records_of<Factor<double>>("down", Numbers(size));
    auto const kept = view_of<double*>("values", Numbers{}, size);
    auto const count = static_cast<int>(listed.size());
    auto const [value] = autodiff_sum(
        Exec{}, count, Product{}, gathered<2>(values, dx, ends),
        each(records_of<Factor<double>>("own", own), down),
        sporos::ragged(values, dx, view_of<int*>("nodes", nodes, size),
                       view_of<int*>("offsets", offsets, size + 1)),
        sporos::term_index, over(view_of<int*>("ilist", listed, count + 2)), sporos::terms(kept),
        sporos::seed(view_of<double*>("seeds", seeds, size)), bounds);
    Numbers all{value};
    for (Numbers const& part : {numbers_of(dx), numbers_in(down), numbers_of(kept)})
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  [[nodiscard]] auto ends() const { return view_of<int**>("cells", cells, size, 2); }
};

std::vector<int> random_terms(std::size_t count, unsigned seed) {
  Numbers const numbers = random_numbers(count, seed, 2, Ring::size);
  return {numbers.begin(), numbers.end()};
}

std::string message_of(Ring const& ring, std::vector<int> const& listed) {
  try {
    static_cast<void>(ring.sum(listed, ring.ends(), sporos::bounds::check));
  } catch (sporos::IndexError const& error) {
    return error.what();
  }
  return "no error";
}

} // namespace

BOOST_AUTO_TEST_SUITE(listed_terms)

BOOST_AUTO_TEST_CASE(the_listed_terms_run_as_often_as_they_are_named) {
  Ring ring;
  ring.cells[3] = 1000;
  for (unsigned const count : {0, 1, 130, 700}) {
    std::vector<int> const listed = random_terms(count, count);
    BOOST_CHECK(close(ring.sum(listed, ring.ends(), sporos::bounds::check), ring.expected(listed)));
  }
}

BOOST_AUTO_TEST_CASE(a_plan_stands_for_its_indices_and_a_bad_term_may_be_skipped) {
  Ring const ring;
  std::vector<int> listed = random_terms(200, 1);
  listed[0] = -1;
  listed[150] = Ring::size;
  auto const plan =
      sporos::make_plan(Exec{}, view_of<double*>("x", ring.x, Ring::size), ring.ends());
  BOOST_CHECK(close(ring.sum(listed, plan, sporos::bounds::skip), ring.expected(listed)));
}

BOOST_AUTO_TEST_CASE(errors_name_the_entry_of_a_listed_term) {
  auto const has = [](std::string const& text, char const* words) {
    BOOST_TEST(text.find(words) != std::string::npos, text);
  };
  Ring ring;
  has(message_of(ring, {5, 300}), "entry 300 at position 1");
  has(message_of(ring, {-1}), "entry -1 at position 0");
  has(message_of(ring, {5, 1}), "index -7 at position 1");
  ring.offsets[9] = 7;
  has(message_of(ring, {5, 20}), "offset 7 at position 9");
  has(message_of(ring, {5, 7}), "no error");
  ring.cells[11] = 300;
  has(message_of(ring, {7, 5}), "index 300 at position (5, 1)");
}

BOOST_AUTO_TEST_CASE(a_term_that_replaces_its_input_cannot_be_named_twice) {
  auto const states = view_of<double*>("states", Numbers{1, 2, 3}, 3);
  auto const sum = [&](std::vector<int> const& listed) {
    autodiff_sum(Exec{}, 2, Product{}, each(states), sporos::output(states),
                 over(sporos::one_based(view_of<int*>("ilist", listed, 2))));
  };
  BOOST_CHECK_THROW(sum({3, 3}), sporos::IndexError);
  sum({3, 1});
  BOOST_TEST(numbers_of(states) == (Numbers{2, 2, 6}));
}

BOOST_AUTO_TEST_CASE(a_hessian_takes_the_listed_terms) {
  Ring const ring;
  std::vector<int> const listed = random_terms(200, 2);
  Numbers expected(Ring::size);
  for (int const k : listed) expected[k] += 2 * ring.own[k] * ring.x[(k + 1) % Ring::size];
  auto const check = [&](auto... options) {
    auto const diagonal = view_of<double*>("D", Numbers{}, Ring::size);
    sporos::hessian_sum(Exec{}, sporos::diagonal(diagonal), 200, Product{},
                        gathered<2>(view_of<double*>("x", ring.x, Ring::size), ring.ends()),
                        each(view_of<double*>("own", ring.own, Ring::size)),
                        over(view_of<int*>("ilist", listed, 200)), options...);
    BOOST_CHECK(close(numbers_of(diagonal), expected));
  };
  check();
  check(sporos::reproducible);
}

BOOST_AUTO_TEST_SUITE_END()

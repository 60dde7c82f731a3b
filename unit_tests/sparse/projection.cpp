// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The projection by itself, whose sizes are then no template parameters. See also ad/hessians.cpp.
#include "sparse/projection.hpp"
#include "ad/support.hpp"

#include <sporos/sparse/detail/stored_hessians.hpp>

#include <limits>
#include <numeric>

using namespace ad_test;
using namespace sporos::detail::sparse;

namespace {

/// The lower triangles of a matrix and of its positive part, made from the same eigenvectors.
struct Term {
  Numbers given, expected;
};

struct Recipe {
  int corners, block;
  bool is_free;   ///< translations are null vectors
  bool is_sparse; ///< most eigenvectors have few entries
  int spectrum;
};

double eigenvalue(int spectrum, int i, double any) {
  switch (spectrum) {
  case 0: return any;
  case 1: return (i % 3) - 1;                        // repeated, 0 among them
  case 2: return any * std::pow(10.0, -2 * (i % 9)); // graded
  case 3: return (i % 2 == 0 ? 1 : -1) * (1 + (1e-15 * any));
  case 4: return std::abs(any);
  case 5: return -std::abs(any);
  default: return i == 0 ? -1 : 0;
  }
}

/// Returns false if `x` lies in the span of `basis`.
bool extend(std::vector<Numbers>& basis, Numbers x) {
  for (int pass = 0; pass < 2; ++pass) {
    for (Numbers const& unit : basis) {
      double const along = std::inner_product(x.begin(), x.end(), unit.begin(), 0.0);
      for (std::size_t i = 0; i < x.size(); ++i) x[i] -= along * unit[i];
    }
  }
  double const length = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
  if (length > 1e-3) basis.push_back(scaled(x, 1 / length));
  return length > 1e-3;
}

Term make_term(Recipe const& recipe, std::mt19937& random) {
  int const size = recipe.corners * recipe.block;
  std::vector<Numbers> basis;
  for (int leaf = 0; recipe.is_free && leaf < recipe.block; ++leaf) {
    Numbers translation(size);
    for (int i = leaf; i < size; i += recipe.block) translation[i] = 1;
    extend(basis, translation);
  }
  Term term{Numbers(triangle_size(size)), Numbers(triangle_size(size))};
  for (int found = 0; std::ssize(basis) < size;) {
    Numbers x = random_numbers(size, random());
    auto const kept = static_cast<int>(random() % size) / 2;
    for (int i = 0; recipe.is_sparse && i < size; ++i) x[i] *= i / 2 == kept ? 1 : 0;
    if (!extend(basis, x)) continue;
    double const value = eigenvalue(recipe.spectrum, found++, random_numbers(1, random())[0]);
    for (int i = 0, k = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j, ++k) {
        term.given[k] += value * basis.back()[i] * basis.back()[j];
        term.expected[k] += std::max(value, 0.0) * basis.back()[i] * basis.back()[j];
      }
    }
  }
  return term;
}

template <class Real>
std::vector<Numbers> projected(int corners, int block, std::vector<Numbers> terms) {
  int const size = corners * block;
  auto const count = static_cast<int>(terms.size());
  auto const place = [&](int term, int k) {
    return start_of_hessian(term, size) + (k * interleaved_terms);
  };
  Numbers stored((count + interleaved_terms) * triangle_size(size));
  for (int term = 0; term < count; ++term) {
    for (int k = 0; k < triangle_size(size); ++k) stored[place(term, k)] = terms[term][k];
  }
  auto const view = view_of<Real*>("Hessians", stored, stored.size());
  sporos::detail::Context context("project", Exec{});
  Cells const cells{corners, block};
  project(context, cells, sporos::detail::describe<Exec>(view), count,
          take_projection_memory(context, cells, count));
  stored = numbers_of(view);
  for (int term = 0; term < count; ++term) {
    for (int k = 0; k < triangle_size(size); ++k) terms[term][k] = stored[place(term, k)];
  }
  return terms;
}

/// Neighbouring terms differ in kind, and so take different ways on a GPU.
template <class Real>
void check(int corners, int block, int count, double scale = 1) {
  std::mt19937 random((100 * corners) + block);
  std::vector<Numbers> given, expected;
  for (int k = 0; k < count; ++k) {
    Term const term = make_term({corners, block, k % 2 == 0, k % 3 == 2, k % 7}, random);
    given.push_back(scaled(term.given, scale));
    expected.push_back(term.expected);
  }
  auto const found = projected<Real>(corners, block, given);
  for (int k = 0; k < count; ++k) {
    BOOST_TEST_CONTEXT(corners << " corners of " << block << ", term " << k) {
      BOOST_CHECK(close(scaled(found[k], 1 / scale), expected[k],
                        40 * std::numeric_limits<Real>::epsilon()));
    }
  }
}

} // namespace

BOOST_AUTO_TEST_SUITE(projection)

BOOST_AUTO_TEST_CASE(every_size_keeps_the_positive_part) {
  for (int const corners : {1, 2, 3, 4, 5, 8, 10}) {
    for (int const block : {1, 2, 3}) check<double>(corners, block, corners < 5 ? 85 : 21);
  }
  for (int const block : {4, 5, 6, 9}) check<double>(block == 9 ? 2 : 3, block, 21);
  check<double>(27, 3, 2);
  check<double>(60, 3, 1); // too large for any scratch
}

BOOST_AUTO_TEST_CASE(float_and_the_ends_of_the_range_hold) {
  for (int const corners : {4, 8}) {
    check<float>(corners, 3, 21);
    check<float>(corners, 3, 7, 1e30);
    check<double>(corners, 3, 7, 1e300);
    check<double>(corners, 3, 7, 1e-280);
  }
}

BOOST_AUTO_TEST_CASE(a_term_with_no_negative_part_or_with_a_nan_keeps_its_bits) {
  std::mt19937 random(1);
  Numbers const positive = make_term({4, 3, true, false, 4}, random).given;
  Numbers spoilt = make_term({4, 3, true, false, 0}, random).given;
  Numbers infinite = spoilt;
  spoilt[40] = std::nan("");
  infinite[0] = std::numeric_limits<double>::infinity();
  auto const found = projected<double>(4, 3, {positive, Numbers(78), infinite, spoilt});
  BOOST_TEST(found[0] == positive);
  BOOST_TEST(found[1] == Numbers(78));
  BOOST_TEST(found[2] == infinite);
  BOOST_TEST(std::isnan(found[3][40]));
}

BOOST_AUTO_TEST_SUITE_END()

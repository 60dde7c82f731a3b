// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "tests/run.hpp"

using namespace examples::tests;

BOOST_AUTO_TEST_SUITE(potentials)

BOOST_AUTO_TEST_CASE(silicon_conserves_its_energy) {
  Outcome const outcome = run(SILICON, "frames.xyz");
  BOOST_TEST(value_of(outcome, "energy drift, eV an atom") < 4e-4);
  check_failure(run(SILICON, "no/folder.xyz"), "no/folder.xyz: the file cannot be written");
}

BOOST_AUTO_TEST_CASE(the_neural_potential_learns_what_holds_for_another_crystal) {
  Outcome const outcome = run(NEURAL_POTENTIAL);
  for (std::string const kind : {"energy error", "force error"}) {
    BOOST_TEST(value_of(outcome, kind + ", another crystal") <
               0.05 * value_of(outcome, kind + " after 0"));
  }
}

BOOST_AUTO_TEST_SUITE_END()

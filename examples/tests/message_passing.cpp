// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "tests/run.hpp"

using namespace examples::tests;

BOOST_AUTO_TEST_SUITE(message_passing)

BOOST_AUTO_TEST_CASE(it_learns_to_rank_the_links_that_it_was_not_shown) {
  Outcome const outcome = run(MESSAGE_PASSING);
  BOOST_TEST(value_of(outcome, "ranked right before") < 0.8);
  BOOST_TEST(value_of(outcome, "ranked right after") > 0.95);
}

BOOST_AUTO_TEST_CASE(a_graph_with_nothing_to_predict_is_refused) {
  check_failure(run(MESSAGE_PASSING, file_with("few.cites", "1 2\n2 1\n3 3\n")),
                "the graph needs 10 links");
  std::string complete;
  for (int pair = 0; pair < 36; ++pair)
    complete += std::to_string(pair / 6) + " " + std::to_string(pair % 6) + "\n";
  check_failure(run(MESSAGE_PASSING, file_with("complete.cites", complete)),
                "over half of all pairs");
}

BOOST_AUTO_TEST_SUITE_END()

// It runs only when it is named.
BOOST_AUTO_TEST_SUITE(message_passing_on_real_data, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(cora) {
  Outcome const outcome = run(MESSAGE_PASSING, DATA_DIR "/graphs/cora.cites");
  check_values(outcome, {{"nodes", 2708}, {"known links", 4751}, {"held-out links", 527}});
  BOOST_TEST(value_of(outcome, "ranked right after") > 0.78);
}

BOOST_AUTO_TEST_SUITE_END()

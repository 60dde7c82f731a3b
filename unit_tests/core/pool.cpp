// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/calls.hpp"
#include "support/events.hpp"

#include <cstddef>
#include <string>
#include <vector>

using namespace support;
using sporos::detail::Context;

BOOST_AUTO_TEST_SUITE(pool)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_second_call_finds_its_temporaries_until_they_are_released, Exec,
                              Devices) {
  Array<Exec, int> const i(Random(1).indices(Pattern::zipf, 3000, 50));
  Array<Exec, float> const a(filled({50}, 0));
  auto const call = [&] {
    sporos::scatter_add(Exec{}, a.view(), i.view(), 1.0F, sporos::reproducible,
                        sporos::bounds::skip);
  };
  sporos::release_temporaries();
  BOOST_TEST(sporos::kept_temporaries() == 0);
  BOOST_TEST(warm_costs(call) == "");
  std::size_t const kept = sporos::kept_temporaries();
  BOOST_TEST(kept > 0);
  BOOST_TEST(sporos::release_temporaries() == kept);
  BOOST_TEST(!events_of(call).allocations.empty());
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_pools_keep_no_more_than_their_cap, Exec, Devices) {
  constexpr auto cap = static_cast<sporos::Index>(sporos::most_kept_bytes);
  sporos::release_temporaries();
  Context("large", Exec{}).take<char>(cap + 1);
  BOOST_TEST(sporos::kept_temporaries() == 0);
  {
    Context first("first", Exec{});
    Context second("second", Exec{});
    BOOST_TEST(static_cast<void*>(first.take<char>(cap / 4 * 3)) != second.take<char>(cap / 2));
    BOOST_TEST(sporos::release_temporaries() == 0);
  }
  BOOST_TEST(sporos::kept_temporaries() <= sporos::most_kept_bytes);
  BOOST_TEST(sporos::release_temporaries() > 0);
}

BOOST_AUTO_TEST_CASE(each_call_is_a_region_for_kokkos_tools) {
  static std::vector<std::string> heard;
  auto const a = make_view<Device, double>("A", {1, 2});
  auto const i = make_view<Device, int>("I", {5});
  Listener const listener;
  Kokkos::Tools::Experimental::set_push_region_callback(
      [](char const* name) { heard.emplace_back(name); });
  Kokkos::Tools::Experimental::set_pop_region_callback([] { heard.emplace_back("end"); });
  sporos::scatter_add(Device{}, a, i, 1.0, sporos::bounds::skip);
  BOOST_CHECK_THROW(sporos::scatter(Device{}, a, i, 1.0, sporos::op::max), sporos::IndexError);
  BOOST_TEST(heard ==
             (std::vector<std::string>{"sporos::scatter_add", "end", "sporos::scatter", "end"}));
}

#ifdef KOKKOS_ENABLE_CUDA
BOOST_AUTO_TEST_CASE(a_graph_gets_no_memory_of_the_pool) {
  Device const exec = Kokkos::Experimental::partition_space(Device{}, std::vector<int>{1})[0];
  BOOST_TEST_REQUIRE(cudaStreamBeginCapture(exec.cuda_stream(), cudaStreamCaptureModeGlobal) == 0);
  BOOST_CHECK_THROW(Context("captured", exec).take<char>(8), sporos::Error);
  cudaGraph_t graph = nullptr;
  BOOST_TEST(cudaStreamEndCapture(exec.cuda_stream(), &graph) == 0);
  cudaGraphDestroy(graph);
}
#endif

BOOST_AUTO_TEST_SUITE_END()

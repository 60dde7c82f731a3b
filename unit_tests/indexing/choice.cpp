// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "indexing/choice.hpp"
#include "core/devices.hpp"
#include "indexing/strategies/bucket_layout.hpp"
#include "indexing/strategies/cached_layout.hpp"
#include "indexing/tuning.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <array>
#include <vector>

using namespace sporos;
using namespace sporos::detail;

namespace {

constexpr Index mib = 1 << 20;
constexpr DeviceLimits gpu{true, 132, 32, 1024, 2048, 32, 65536, 40000, 233472, 1024, 50 * mib};

DeviceLimits cpu(int threads) {
  return {false, threads, 1, 1, 1, 1, 0, 32768, 32768, 0, 32 * mib};
}

std::vector<ScatterProblem> many_problems() {
  std::vector<ScatterProblem> problems;
  for (Index updates = 1; updates <= Index{1} << 36; updates *= 64) {
    for (Index rows = 1; rows <= Index{1} << 36; rows *= 4) {
      for (Index const width : {1, 3, 128}) {
        for (bool const by_rows : {true, false}) {
          problems.push_back({updates, rows, width, 8, by_rows, by_rows});
        }
      }
    }
  }
  return problems;
}

constexpr Strategy strategies[] = {Strategy::automatic, Strategy::atomic, Strategy::cached,
                                   Strategy::duplicated, Strategy::sorted};

} // namespace

BOOST_AUTO_TEST_SUITE(choice)

BOOST_AUTO_TEST_CASE(many_threads_and_a_huge_table_take_no_copy) {
  for (Index const updates : {Index{1} << 20, Index{1} << 30, Index{1} << 40}) {
    ScatterProblem const problem{updates, Index{1} << 28};
    BOOST_TEST(
        (choose_method(problem, cpu(256), Strategy::automatic) != ScatterMethod::duplicated));
    BOOST_TEST((choose_method(problem, cpu(256), Strategy::automatic) != ScatterMethod::sorted));
    BOOST_TEST(
        (choose_method(problem, cpu(256), Strategy::duplicated) != ScatterMethod::duplicated));
  }
}

BOOST_AUTO_TEST_CASE(copies_and_panels_stay_within_the_budget) {
  BOOST_TEST(copies_budget == 256 * mib); // as documented
  for (DeviceLimits const& device : {cpu(1), cpu(2), cpu(256), gpu}) {
    for (ScatterProblem const& problem : many_problems()) {
      Index const panel = panel_width(problem, device) * problem.rows * problem.cell_bytes;
      BOOST_TEST(panel <= copies_budget);
      for (Strategy const strategy : strategies) {
        if (choose_method(problem, device, strategy) != ScatterMethod::duplicated) continue;
        BOOST_TEST(copy_count(problem, device) * problem.table_bytes() <= copies_budget);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(each_choice_can_serve_its_problem) {
  for (DeviceLimits const& device : {cpu(1), cpu(256), gpu}) {
    for (ScatterProblem problem : many_problems()) {
      for (Strategy const strategy : strategies) {
        ScatterMethod const method = choose_method(problem, device, strategy);
        BOOST_TEST((!device.is_gpu || method != ScatterMethod::owned));
        BOOST_TEST((problem.rows <= most_keyed_rows || method == ScatterMethod::atomic));
      }
      problem.has_atomics = false;
      for (Strategy const strategy : strategies) {
        ScatterMethod const method = choose_method(problem, device, strategy);
        BOOST_TEST((method != ScatterMethod::atomic && method != ScatterMethod::cached));
        BOOST_TEST((!device.is_gpu || method == ScatterMethod::sorted));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(more_columns_than_cached_can_number_go_elsewhere) {
  ScatterProblem const problem{1, 1, (Index{1} << 32) + 4};
  for (DeviceLimits const& device : {cpu(256), gpu}) {
    for (Strategy const strategy : strategies) {
      BOOST_TEST((choose_method(problem, device, strategy) != ScatterMethod::cached));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_strategy_that_can_serve_is_used) {
  ScatterProblem const problem{mib, 100};
  for (DeviceLimits const& device : {cpu(8), gpu}) {
    BOOST_TEST((choose_method(problem, device, Strategy::atomic) == ScatterMethod::atomic));
    BOOST_TEST((choose_method(problem, device, Strategy::cached) == ScatterMethod::cached));
    BOOST_TEST((choose_method(problem, device, Strategy::duplicated) == ScatterMethod::duplicated));
    BOOST_TEST((choose_method(problem, device, Strategy::sorted) == ScatterMethod::sorted));
  }
}

BOOST_AUTO_TEST_CASE(wide_rows_are_sorted_only_by_a_quick_sort_or_a_plan) {
  ScatterProblem problem{1 << 22, 1 << 18, 128};
  auto const method = [&] { return choose_method(problem, gpu, Strategy::automatic); };
  BOOST_TEST((method() == ScatterMethod::sorted));
  problem.sorts_quickly = false;
  BOOST_TEST((method() == ScatterMethod::cached));
  problem.is_sorted = true;
  BOOST_TEST((method() == ScatterMethod::sorted));
}

BOOST_AUTO_TEST_CASE(the_teams_of_a_cached_scatter_fit_every_device) {
  for (DeviceLimits const& device :
       {devices::t4, devices::v100, devices::l40s, devices::a100, devices::h100}) {
    for (Index const rows : {256, 1 << 13, 1 << 20}) {
      Batch batch;
      batch.index = IndexReader(nullptr, Type::int32, 1 << 23, 1,
                                AxisRule(rows, 0, Bounds::skip, Type::int32));
      batch.columns = Grid<2>({1, {1}}, {}, {PerAxis{}, PerAxis{}});
      CachedLayout const layout = lay_out_cached(batch, device, 4, 4, 4);
      Index const scratch = std::max(layout.local_cache.bytes(4), layout.window_cache.bytes(4));
      BOOST_TEST(scratch > 0);
      BOOST_TEST(occupancy(device, {256, 64, scratch}).teams_per_multiprocessor ==
                 tuning::resident_teams);
    }
  }
}

BOOST_AUTO_TEST_CASE(neighbouring_threads_read_neighbouring_values_on_a_gpu_without_warps) {
  constexpr DeviceLimits portable{true, 1056, 1, 256, 256, 1, 0, 49152, 49152, 0, 8 * mib};
  for (auto const [width, lanes, groups] : {std::array{1, 1, 32}, {3, 3, 10}, {128, 32, 1}}) {
    Batch batch;
    batch.index = IndexReader(nullptr, Type::int32, 1 << 22, 1,
                              AxisRule(1 << 18, 0, Bounds::skip, Type::int32));
    batch.columns.append(width, {1, 1});
    batch.row_stride = batch.value_stride = width;
    CachedLayout const layout = lay_out_cached(batch, portable, 4, 4, 4);
    BOOST_TEST(layout.lanes == lanes);
    BOOST_TEST(layout.groups == groups);
    BOOST_TEST((sample_count(1) - 1) * layout.sample_step + sample_reach < batch.count());
  }
}

BOOST_AUTO_TEST_CASE(buckets_cover_the_table_and_fit_the_device) {
  int laid_out = 0;
  for (DeviceLimits const& device : {devices::t4, devices::a100, devices::h100, cpu(8)}) {
    for (ScatterProblem const& problem : many_problems()) {
      for (Index const bytes : {4, 8}) {
        Index const rows = problem.rows + 1;
        BucketLayout const layout = lay_out_buckets(problem.updates, rows, bytes, false, device);
        if (layout.buckets == 0) continue;
        ++laid_out;
        BOOST_TEST(layout.buckets == ceil_div(rows, layout.rows.value()));
        BOOST_TEST(layout.rows.value() <= 1 << 16);
        BOOST_TEST(layout.rows.value() * bytes <= device.scratch_limit());
        BOOST_TEST(layout.sorting_scratch(bytes) <= device.scratch_limit());
        BOOST_TEST(layout.batch % layout.tile == 0);
        BOOST_TEST(layout.batch * (bytes + 2) <= 512 * mib); // as documented
      }
    }
  }
  BOOST_TEST(laid_out > 0);
}

BOOST_AUTO_TEST_SUITE_END()

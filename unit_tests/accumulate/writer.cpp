// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include <sporos/accumulate/detail/destination.hpp>
#include <sporos/core/detail/launcher.hpp>

#include "core/devices.hpp"
#include "support/calls.hpp"

#include <cstdint>
#include <type_traits>

using namespace support;
using sporos::Index;
namespace detail = sporos::detail;
using detail::Strategy;
using detail::Type;
using detail::WriteMode;

/// Adds `values(k, c)` to `table(rows(k), c)` for two columns, on neighbouring lanes.
template <bool OnGpu, bool InPasses>
struct AddRows {
  static constexpr bool on_gpu = OnGpu;
  static constexpr bool on_host = !OnGpu;
  static constexpr int most_threads = detail::gpu_team_size;
  static constexpr int least_resident = 1;
  using Cached = std::conditional_t<InPasses, std::uint64_t, float>;

  detail::TeamCaches caches;
  detail::Writer writer;
  detail::Pass pass;
  Index row_stride, column_stride, count, teams;
  int const* rows;
  float const* values;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    detail::WriterThread const worker = caches.open<Cached>(team, pass);
    for (Index i = (team.league_rank() * team.size()) + team.rank(); i < 2 * count;
         i += teams * team.size()) {
      Index const at = (rows[i / 2] * row_stride) + (i % 2 * column_stride);
      constexpr detail::Ways ways{.merged = 2};
      if constexpr (InPasses) {
        writer.add_in_passes<ways>(worker, at, values[i]);
      } else {
        writer.add<ways>(worker, at, values[i]);
      }
    }
    caches.close<Cached>(team);
  }
};

namespace {

template <class Exec, bool InPasses, class T>
Table written(Problem const& p, Table const& indices, Layout layout, Strategy strategy) {
  Array<Exec, T, 2> const a(p.target, layout);
  Array<Exec, int> const i(indices);
  Array<Exec, float, 2> const v(p.values);
  auto const view = a.view();
  detail::Array const table = detail::describe<Exec>(view);
  Index const count = indices.shape[0];

  detail::Context context("test", Exec{});
  int const team_size = detail::team_size(context.limits());
  Index const teams = context.limits().multiprocessors;
  detail::Destinations to(context, {.strategy = strategy,
                                    .fixed_point = InPasses ? detail::FixedPointKind::two_passes
                                                            : detail::FixedPointKind::none,
                                    .workers = static_cast<int>(teams),
                                    .team_size = team_size,
                                    .own_scratch = 20});
  to.expect(table, {.terms = 2 * count, .is_by_rows = true});
  detail::Destination const& opened = to.open(table);
  for (detail::Pass const pass : {detail::Pass::scales, detail::Pass::terms}) {
    if (pass == detail::Pass::scales && !InPasses) continue;
    detail::launch_teams(
        context, "add",
        {.league_size = teams, .team_size = team_size, .scratch_bytes = to.scratch_bytes()},
        AddRows<detail::is_gpu<Exec>, InPasses>{to.caches(), opened.writer(), pass,
                                                opened.stride()[0], opened.rows().column_stride,
                                                count, teams, i.data(), v.data()});
  }
  to.close();
  return a.table();
}

detail::WritePlan plan_for(sporos::DeviceLimits const& device, Index cells, Index terms,
                           detail::WriteSettings const& settings, Type table = Type::float32) {
  return detail::choose_writing(device, settings, {.terms = terms},
                                {.type = table, .cells = cells, .span = cells});
}

} // namespace

BOOST_AUTO_TEST_SUITE(writer)

BOOST_AUTO_TEST_CASE_TEMPLATE(every_way_gives_the_sums_of_the_reference, Exec, Devices) {
  Random random(1);
  for (Size const rows : {1, 100, 2048, 30000}) {
    for (Pattern const pattern : {Pattern::zipf, Pattern::sorted, Pattern::runs}) {
      Table const indices = random.indices(pattern, random.between(1, 40000), rows);
      Problem const p = make_problem(random, reference::index({rows, 2}, indices));
      Table const expected = reference::scatter(p.target, p.places, p.values);
      for (Strategy const s : {Strategy::automatic, Strategy::atomic, Strategy::duplicated}) {
        BOOST_CHECK(matches(written<Exec, false, float>(p, indices, Layout::right, s), expected));
        BOOST_CHECK(matches(written<Exec, false, double>(p, indices, Layout::left, s), expected));
        BOOST_CHECK(matches(written<Exec, false, float>(p, indices, Layout::strided, s), expected));
        BOOST_CHECK(matches(written<Exec, true, float>(p, indices, Layout::left, s), expected));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_gpu_caches_a_small_table_whole_and_the_hot_cells_of_a_large_one) {
  for (auto const& device : {devices::t4, devices::h100}) {
    auto const small = plan_for(device, 4096, 1 << 26, {.team_size = 128});
    BOOST_TEST((small.cache.slots == 4096 && !small.cache.is_hashed() && !small.is_staged));
    auto const large = plan_for(device, 1 << 20, 1 << 26, {.team_size = 128});
    BOOST_TEST((large.cache.slots > 0 && large.cache.is_hashed() && !large.is_staged));
    auto const brief = plan_for(device, 256, 1000, {.team_size = 128});
    BOOST_TEST((brief.cache.slots == 0 && brief.mode == WriteMode::atomic && !brief.is_staged));
  }
}

BOOST_AUTO_TEST_CASE(without_room_for_a_cache_a_gpu_spreads_over_copies_in_double) {
  for (detail::WriteSettings const settings :
       {detail::WriteSettings{}, {.team_size = 128, .own_scratch = 48 << 10}}) {
    auto const plan = plan_for(devices::h100, 256, 1 << 26, settings);
    BOOST_TEST((plan.mode == WriteMode::shared_copies && plan.word == Type::float64));
  }
  BOOST_TEST(plan_for(devices::h100, 1 << 24, 1 << 26, {}).copies == 1);
}

BOOST_AUTO_TEST_CASE(a_gpu_packs_the_rows_of_a_column_major_table_that_gets_many_terms) {
  for (Index const terms : {1 << 20, 1 << 24}) {
    auto const plan = detail::choose_writing(
        devices::h100, {}, {.terms = terms, .is_by_rows = true, .takes_rows = true},
        {.cells = 1 << 20, .span = 1 << 20, .has_packed_rows = false});
    BOOST_TEST(plan.is_staged == (terms > 1 << 22));
  }
}

BOOST_AUTO_TEST_CASE(a_cpu_copies_the_table_while_that_pays_and_fits) {
  sporos::DeviceLimits const cpu{.multiprocessors = 16};
  BOOST_TEST(plan_for(cpu, 1 << 16, 1 << 22, {.workers = 16}).copies == 16);
  BOOST_TEST((plan_for(cpu, 1 << 16, 1000, {.workers = 16}).mode == WriteMode::atomic));
  BOOST_TEST((plan_for(cpu, 1 << 24, 1 << 30, {.workers = 16}).mode == WriteMode::atomic));
  BOOST_TEST((plan_for(cpu, 1 << 16, 1 << 22, {}).mode == WriteMode::exclusive));
  BOOST_TEST((plan_for(cpu, 1 << 16, 10, {}, Type::float64).word == Type::float64));
}

BOOST_AUTO_TEST_SUITE_END()

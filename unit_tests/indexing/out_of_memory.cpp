// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "support/calls.hpp"
#include "support/failing_allocations.hpp"

#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

using namespace support;

namespace {

/// The arrays of every call, with 16-bit indices and values of another type, which need buffers.
template <class Exec>
struct Arrays {
  Arrays(Size count, Size targets, Size width, Layout layout)
      : indices(Random(1).indices(Pattern::zipf, count, targets)), i(indices), narrow(indices),
        a(filled({targets, width}, 1), layout), da(filled({targets, width}, 2), layout),
        v(filled({count, width}, 1), layout), dv(filled({count, width}, 3), layout) {}

  [[nodiscard]] auto state() const {
    return std::tuple(a.table().data, da.table().data, dv.table().data);
  }

  template <class Call>
  int failures(Call const& call) const {
    return survived_failures(call, [this] { return state(); });
  }

  template <class Where>
  int failures_of_every_call(Where const& where) const {
    Exec const exec;
    int count = failures([&] { sporos::gather(exec, dv.view(), a.view(), where); });
    for_each_strategy([&](auto strategy) {
      count += failures([&] { sporos::scatter_add(exec, a.view(), where, v.view(), strategy); });
      count += failures([&] {
        sporos::gather_adjoint(exec, da.view(), where, v.view(), sporos::overwrite,
                               sporos::reproducible, strategy);
      });
    });
    for_each_op([&](auto op) {
      count += failures(
          [&] { sporos::scatter(exec, a.view(), where, v.view(), op, sporos::exclude_old); });
      count += failures([&] {
        sporos::scatter_adjoint(exec, da.view(), dv.view(), a.view(), where, v.view(), a.view(), op,
                                sporos::exclude_old, sporos::overwrite);
      });
    });
    return count;
  }

  Table indices;
  Array<Exec, int> i;
  Array<Exec, std::int16_t> narrow;
  Array<Exec, double, 2> a, da;
  Array<Exec, float, 2> v, dv;
};

} // namespace

BOOST_AUTO_TEST_SUITE(indexing_out_of_memory)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_call_throws_before_it_writes, Exec, Devices) {
  // Many updates on few targets give the tree of sums several levels.
  for (auto const& [count, targets, width, layout] :
       {std::tuple{1500, 4, 9, Layout::right}, std::tuple{1500, 4, 1, Layout::right},
        std::tuple{30, 400, 9, Layout::left}, std::tuple{300, 40, 3, Layout::left}}) {
    Arrays<Exec> const x(count, targets, width, layout);
    BOOST_TEST(x.failures_of_every_call(x.i.view()) > 50);
    BOOST_TEST(x.failures_of_every_call(x.narrow.view()) > 50);
    BOOST_TEST(x.failures_of_every_call(sporos::make_plan(Exec{}, x.a.view(), x.i.view())) > 50);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_plan_that_cannot_be_rebuilt_stays_as_it_was, Exec, Devices) {
  Exec const exec;
  auto const a = make_view<Exec, double>("A", {10, 20, 30});
  auto const y = make_view<Exec, double>("y", {0, 0});
  auto plan = sporos::make_plan(exec, a, make_view<Exec, int>("I", {2, 0}));
  for (std::vector<int> const& next : {std::vector{1, 1}, std::vector(5000, 1)}) {
    auto const indices = make_view<Exec>("J", next);
    auto const selected = [&] {
      sporos::gather(exec, y, a, plan);
      return contents(y);
    };
    BOOST_TEST(survived_failures([&] { plan.rebuild(exec, a, indices); }, selected) > 0);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_workspace_serves_on_after_it_could_not_grow, Exec, Devices) {
  Arrays<Exec> const x(600, 4, 9, Layout::right);
  sporos::Workspace<typename Exec::memory_space> const ws;
  BOOST_TEST(x.failures([&] {
    sporos::scatter_add(Exec{}, x.a.view(), x.i.view(), x.v.view(), sporos::strategy::sorted, ws);
  }) > 0);
  BOOST_CHECK(
      matches(x.a.table(), reference::scatter(filled({4, 9}, 1),
                                              reference::index({4, 9}, x.indices), x.v.table())));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_request_beyond_any_memory_names_the_call, Exec, Devices) {
  sporos::detail::Context context("gather", Exec{});
  BOOST_CHECK_EXCEPTION(
      context.take<char>(sporos::Index{1} << 60), sporos::MemoryError,
      [](sporos::Error const& error) {
        return std::string_view(error.what()) ==
               "sporos::gather: there is no memory for 1152921504606846976 more bytes";
      });
}

BOOST_AUTO_TEST_SUITE_END()

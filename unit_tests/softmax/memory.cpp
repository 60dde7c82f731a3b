// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/forms.hpp"
#include "support/failing_allocations.hpp"

#include <boost/test/unit_test.hpp>

#include <vector>

namespace softmax_tests {
namespace {

using support::Device;
using support::filled;

/// The allocations that failed in all the forms. `sums` is the shape of the logsumexp.
template <int SumsRank, class... Options>
int failures_of_all_forms(Shape const& shape, Shape const& sums, Options const&... options) {
  Device const exec;
  support::Random random(1);
  Array<Device, float, 2> const x(logits(random, shape)), result(filled(shape, 7));
  Array<Device, float, 2> const w(filled({1, shape[1]}, 2)), dw(filled({1, shape[1]}, 7));
  Array<Device, float, SumsRank> const s(filled(sums, 7));
  auto const survived = [&](auto const& call) {
    return support::survived_failures(
        call, [&] { return std::vector{result.table().data, s.table().data, dw.table().data}; });
  };
  auto const in = x.view();
  auto const out = result.view();
  auto const along = sporos::axis(0);
  auto const weights = sporos::weights(w.view(), dw.view(), in);
  int count = survived([&] { sporos::softmax(exec, out, in, along, options...); });
  count += survived([&] { sporos::log_softmax(exec, out, in, along, options...); });
  count += survived([&] { sporos::logsumexp(exec, s.view(), in, along, options...); });
  count +=
      survived([&] { sporos::softmax_adjoint(exec, out, in, in, along, weights, options...); });
  count += survived([&] {
    sporos::log_softmax_adjoint(exec, out, in, in, along, weights, sporos::overwrite, options...);
  });
  return count + survived([&] {
           sporos::logsumexp_adjoint(exec, out, in, s.view(), s.view(), along, weights, options...);
         });
}

} // namespace

BOOST_AUTO_TEST_SUITE(softmax_memory)

BOOST_AUTO_TEST_CASE(a_call_that_lacks_memory_writes_nothing) {
  int const length = 40000;
  support::Random random(2);
  auto const offsets = support::make_view<Device, int>("offsets", {0, 5, 39000, length});
  Array<Device, int> const indices(random.indices(support::Pattern::zipf, length, 50));
  BOOST_TEST(failures_of_all_forms<1>({length, 2}, {2}) >= 6);
  BOOST_TEST(failures_of_all_forms<2>({length, 2}, {3, 2}, sporos::segments(offsets)) >= 12);
  BOOST_TEST(failures_of_all_forms<2>({length, 2}, {50, 2}, sporos::groups(indices.view(), 50)) >=
             12);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace softmax_tests

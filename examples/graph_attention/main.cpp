// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// One layer of graph attention. Each paper takes a weighted mean of a value over the papers that
// cite it, with weights that are a softmax over its citations. The loss is the sum of those means,
// and a tape takes its gradient back through the softmax and the gather to each paper's key.

#include "common/citations.hpp"
#include "common/program.hpp"

#include <sporos/sporos.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace examples {
namespace {

constexpr char const* usage = "usage: graph_attention [CITATIONS]\n"
                              "Each line of CITATIONS has the ids of a cited and a citing paper,\n"
                              "as in cora.cites. Without it, the example makes a graph.\n";

using Values = Kokkos::View<double*>;

struct Layer {
  std::vector<double> attention; ///< of each citation
  std::vector<double> d_keys;
  double loss;
};

Layer attend(Exec const& exec, Graph const& graph, std::vector<double> const& paper_keys,
             std::vector<double> const& paper_values) {
  auto const cited = to_device(exec, "cited", graph.cited);
  auto const citing = to_device(exec, "citing", graph.citing);
  auto const keys = to_device(exec, "keys", paper_keys);
  auto const values = to_device(exec, "values", paper_values);
  Values const attention("attention", cited.size());
  Values const d_keys("key gradients", keys.size());
  Kokkos::View<double> const loss("loss");

  // The citations stay in the file's order. The plan finds each paper's, once for both directions.
  auto const by_paper = sporos::groups(sporos::make_plan(exec, keys, cited));
  sporos::Tape tape(exec);
  tape.watch(keys, d_keys);
  sporos::gather(tape, attention, keys, citing);
  sporos::softmax(tape, attention, attention, by_paper);
  sporos::reduce(tape, loss, attention * sporos::take(values, citing));
  tape.backward(loss);
  return {to_host(exec, attention), to_host(exec, d_keys),
          to_host(exec, Values(loss.data(), 1))[0]};
}

void run(Exec const& exec, std::optional<std::string> const& file) {
  Graph const graph = file ? read_citations(*file) : make_divisor_graph(2000);
  std::vector<double> keys;
  std::vector<double> values;
  for (auto const id : graph.ids) {
    keys.push_back(std::sin(static_cast<double>(id)));
    values.push_back(std::cos(static_cast<double>(id)));
  }
  Layer const layer = attend(exec, graph, keys, values);

  std::vector<int> counts(graph.ids.size());
  for (int const paper : graph.cited) ++counts[paper];
  auto const most_cited = std::max_element(counts.begin(), counts.end());
  auto const steepest = std::max_element(layer.d_keys.begin(), layer.d_keys.end());
  auto const paper = steepest - layer.d_keys.begin();
  print("graph", file.value_or("the divisors of 1 to 2000"));
  print("execution space", Exec::name());
  print("papers", graph.ids.size());
  print("citations", graph.cited.size());
  print("most cited paper", graph.ids[most_cited - counts.begin()]);
  print("its citations", *most_cited);
  print("total attention", total(layer.attention)); // 1 for each paper that is cited
  print("loss", layer.loss);
  print("largest key gradient", *steepest);
  print("its paper", graph.ids[paper]);

  double const step = 1e-4;
  keys[paper] += step;
  double const above = attend(exec, graph, keys, values).loss;
  keys[paper] -= 2 * step;
  double const slope = (above - attend(exec, graph, keys, values).loss) / (2 * step);
  print("the same by differences", slope);
  if (std::abs(slope - *steepest) > 1e-5 * (1 + std::abs(slope)))
    throw std::runtime_error("the gradient disagrees with the loss");
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main(argc, argv, examples::usage, examples::run);
}

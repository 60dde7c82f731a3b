// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The network's inputs and its reference, without Sporos.

#include "tape/message_passing.hpp"

#include <cmath>
#include <iomanip>
#include <sstream>

namespace perf::tape {
namespace {

/// Two nodes share 32 edges.
Graph make_graph(int nodes) {
  Graph const graph{Array<int*>("from", 16 * nodes), Array<int*>("to", 16 * nodes),
                    Array<int*>("offsets", nodes + 1)};
  Kokkos::parallel_for(
      "perf::make_graph", Range(0, 16 * nodes), KOKKOS_LAMBDA(int e) {
        int const pair = e / 32;
        int const cut = 1 + static_cast<int>(random_bits(Stream::old_values, pair) % 31);
        graph.from(e) = static_cast<int>(random_bits(Stream::indices, e) % nodes);
        graph.to(e) = (2 * pair) + (e % 32 < cut ? 0 : 1);
        if (e % 32 == cut - 1 || e % 32 == 31) graph.offsets(graph.to(e) + 1) = e + 1;
      });
  return graph;
}

void fill_scaled(Flat<float> const& array, Stream stream, int first, float unit) {
  Kokkos::parallel_for(
      "perf::fill_scaled", Range(0, array.size), KOKKOS_LAMBDA(int p) {
        array[p] = unit * static_cast<float>(random_value(stream, first + p));
      });
}

KOKKOS_INLINE_FUNCTION double direction(int position) {
  return random_value(Stream::indices, (1 << 28) + position) / 256.0;
}

void move(Flat<double> const& to, Flat<float> const& from, double step) {
  Kokkos::parallel_for(
      "perf::move", Range(0, to.size),
      KOKKOS_LAMBDA(int p) { to[p] = from[p] + (step * direction(p)); });
}

/// The slope along the direction, and the length of the gradient.
std::array<double, 2> slope_and_length(Flat<float> const& gradient) {
  double slope = 0;
  double squares = 0;
  Kokkos::parallel_reduce(
      "perf::slope", Range(0, gradient.size),
      KOKKOS_LAMBDA(int p, double& along, double& square) {
        along += gradient[p] * direction(p);
        square += double{gradient[p]} * gradient[p];
      },
      slope, squares);
  return {slope, std::sqrt(squares)};
}

/// Replaces the features by those after the layer.
void apply_layer(Graph const& graph, Variables<double> const& x, int layer) {
  int const nodes = x.features.extent_int(0);
  Array<double**> const z("z", nodes, channels);
  Array<double**> const scores("scores", nodes, 2);
  Kokkos::parallel_for(
      "perf::transform", Range(0, nodes), KOKKOS_LAMBDA(int n) {
        for (int c = 0; c < channels; ++c) {
          double sum = 0;
          for (int k = 0; k < channels; ++k) sum += x.features(n, k) * x.matrices(layer, k, c);
          z(n, c) = sum;
          for (int end = 0; end < 2; ++end) scores(n, end) += sum * x.attention(layer, end, c);
        }
      });
  Kokkos::parallel_for(
      "perf::attend", Range(0, nodes), KOKKOS_LAMBDA(int n) {
        double sums[channels] = {};
        double total = 0;
        for (int e = graph.offsets(n); e < graph.offsets(n + 1); ++e) {
          double const logit = scores(graph.from(e), 0) + scores(n, 1);
          double const weight = Kokkos::exp(logit > 0 ? logit : leak * logit);
          total += weight;
          for (int c = 0; c < channels; ++c) sums[c] += weight * z(graph.from(e), c);
        }
        for (int c = 0; c < channels; ++c) x.features(n, c) = Kokkos::tanh(sums[c] / total);
      });
}

/// With one array of the variables moved along the direction.
double loss_at(Network const& network, int moved, double step) {
  Variables<double> const x(network.wanted.extent_int(0));
  for (int i = 0; i < 3; ++i)
    move(x.arrays()[i], network.variables.arrays()[i], i == moved ? step : 0);
  for (int layer = 0; layer < layers; ++layer) apply_layer(network.graph, x, layer);
  auto const found = flatten(x.features);
  auto const wanted = flatten(network.wanted);
  double squares = 0;
  Kokkos::parallel_reduce(
      "perf::loss", Range(0, found.size),
      KOKKOS_LAMBDA(int p, double& sum) { sum += (found[p] - wanted[p]) * (found[p] - wanted[p]); },
      squares);
  return squares / found.size;
}

} // namespace

Network::Network(int nodes)
    : graph(make_graph(nodes)), variables(nodes), wanted("wanted", nodes, channels) {
  fill_scaled(flatten(variables.features), Stream::values, 0, 0x1p-7F);
  fill_scaled(flatten(variables.matrices), Stream::values, 1 << 26, 0x1p-9F);
  fill_scaled(flatten(variables.attention), Stream::values, 1 << 27, 0x1p-10F);
  fill_scaled(flatten(wanted), Stream::values, 1 << 28, 0x1p-9F);
  expected_loss = loss_at(*this, 0, 0);
  constexpr double step = 1e-6;
  for (int i = 0; i < 3; ++i)
    expected_slopes[i] = (loss_at(*this, i, step) - loss_at(*this, i, -step)) / (2 * step);
}

int Network::count_wrong(float loss, Variables<float> const& gradient) const {
  int wrong = std::abs(loss - expected_loss) <= 1e-5 * expected_loss ? 0 : 1;
  for (int i = 0; i < 3; ++i) {
    auto const [slope, length] = slope_and_length(gradient.arrays()[i]);
    wrong += std::abs(slope - expected_slopes[i]) <= 1e-3 * length ? 0 : 1;
  }
  return wrong;
}

std::string Network::description(std::string const& name) const {
  std::ostringstream text;
  text << std::setprecision(17) << R"({"case": ")" << name << R"(", "nodes": )" << wanted.extent(0)
       << R"(, "loss": )" << expected_loss << R"(, "slopes": [)" << expected_slopes[0] << ", "
       << expected_slopes[1] << ", " << expected_slopes[2] << "]}";
  return text.str();
}

} // namespace perf::tape

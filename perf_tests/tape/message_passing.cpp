// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// The network's loss and gradient: on a tape, and by the same calls with their adjoints in order.

#include "tape/message_passing.hpp"

#include <sporos/sporos.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>
#include <vector>

namespace perf::tape {
namespace {

using sporos::lazy;
using sporos::overwrite;
using sporos::bounds::skip;

using Rows = Array<float**>;
using Numbers = Array<float*>;

/// What a layer computes, or the gradient of that.
struct Results {
  Rows z;
  std::array<Numbers, 2> scores;
  Numbers logits;
  Numbers weights;
  Rows sums;
  Rows features;

  explicit Results(int nodes)
      : z("z", nodes, channels), scores{Numbers("from", nodes), Numbers("to", nodes)},
        logits("logits", 16 * nodes), weights("weights", 16 * nodes), sums("sums", nodes, channels),
        features("features", nodes, channels) {}
};

Rows matrix_of(Variables<float> const& variables, int layer) {
  return Kokkos::subview(variables.matrices, layer, Kokkos::ALL, Kokkos::ALL);
}

Numbers attention_of(Variables<float> const& variables, int layer, int end) {
  return Kokkos::subview(variables.attention, layer, end, Kokkos::ALL);
}

struct Leaky {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x) const {
    return sporos::max(x, float{leak} * x);
  }
};

struct Square {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& x) const {
    return x * x;
  }
};

auto logits_of(Graph const& graph, auto const& from, auto const& to, auto bounds) {
  auto const score = take(from, graph.from, bounds) + take(to, graph.to, bounds);
  return sporos::apply(Leaky{}, score);
}

auto messages_of(Graph const& graph, auto const& weights, auto const& z, auto bounds) {
  return unsqueeze(weights, 1) * take(z, graph.from, bounds);
}

class Step {
public:
  explicit Step(Network const& network)
      : network_(network), gradient_(network.wanted.extent_int(0)), loss_("loss") {
    for (int layer = 0; layer < layers; ++layer)
      results_.emplace_back(network.wanted.extent_int(0));
  }

  /// `on` is an instance or a tape.
  void forward(auto const& on, auto bounds) const {
    Graph const& graph = network_.graph;
    auto const by_node = sporos::segments(graph.offsets);
    for (int layer = 0; layer < layers; ++layer) {
      Results const& r = results_[layer];
      sporos::assign(on, r.z,
                     sporos::matmul(input_of(layer), matrix_of(network_.variables, layer)));
      for (int end = 0; end < 2; ++end)
        sporos::reduce(on, r.scores[end], lazy(r.z) * attention_of(network_.variables, layer, end));
      sporos::assign(on, r.logits, logits_of(graph, lazy(r.scores[0]), lazy(r.scores[1]), bounds));
      sporos::softmax(on, r.weights, r.logits, by_node, bounds);
      sporos::reduce(on, r.sums, messages_of(graph, lazy(r.weights), lazy(r.z), bounds), by_node,
                     bounds);
      sporos::assign(on, r.features, tanh(lazy(r.sums)));
    }
    sporos::reduce(on, loss_,
                   sporos::apply(Square{}, lazy(results_.back().features) - network_.wanted),
                   sporos::op::mean);
  }

  /// `d` has room for the gradient of one layer's results.
  void reverse_by_hand(Results const& d) const {
    Exec const exec;
    Graph const& graph = network_.graph;
    auto const by_node = sporos::segments(graph.offsets);
    auto const error = lazy(results_.back().features, d.features) - network_.wanted;
    sporos::reduce_adjoint(exec, sporos::apply(Square{}, error), 1, sporos::op::mean, overwrite);
    for (int layer = layers - 1; layer >= 0; --layer) {
      Results const& r = results_[layer];
      auto const z = lazy(r.z, d.z);
      sporos::backward(exec, tanh(lazy(r.sums, d.sums)), d.features, overwrite);
      sporos::reduce_adjoint(exec, messages_of(graph, lazy(r.weights, d.weights), z, skip), d.sums,
                             by_node, skip, overwrite);
      sporos::softmax_adjoint(exec, d.logits, r.weights, d.weights, by_node, skip, overwrite);
      sporos::backward(
          exec,
          logits_of(graph, lazy(r.scores[0], d.scores[0]), lazy(r.scores[1], d.scores[1]), skip),
          d.logits, overwrite);
      for (int end = 0; end < 2; ++end) {
        auto const a =
            lazy(attention_of(network_.variables, layer, end), attention_of(gradient_, layer, end));
        sporos::reduce_adjoint(exec, z * a, d.scores[end]);
      }
      if (layer > 0) Kokkos::deep_copy(exec, d.features, 0);
      auto const h = lazy(input_of(layer), layer > 0 ? d.features : gradient_.features);
      sporos::backward(
          exec, matmul(h, lazy(matrix_of(network_.variables, layer), matrix_of(gradient_, layer))),
          d.z);
    }
  }

  void watch_on(sporos::Tape const& tape) const {
    tape.watch(network_.variables.features, gradient_.features);
    tape.watch(network_.variables.matrices, gradient_.matrices);
    tape.watch(network_.variables.attention, gradient_.attention);
  }

  [[nodiscard]] Array<float> const& loss() const { return loss_; }

  /// Checks and times `call`, after which the gradient is that of the loss.
  void measure(Case& run, Case::Call const& call) const {
    auto const afresh = [&] {
      for (Flat<float> const& array : gradient_.arrays())
        Kokkos::deep_copy(Exec(), Numbers(array.data, array.size), 0);
      call();
    };
    afresh();
    float loss = 0;
    Kokkos::deep_copy(loss, loss_);
    run.check(network_.count_wrong(loss, gradient_));
    // The features, their gradient and what is wanted, and both ends of the edges.
    run.time(4.0 *
                 static_cast<double>((3 * network_.wanted.size()) + (2 * network_.graph.to.size())),
             afresh);
  }

private:
  [[nodiscard]] Rows const& input_of(int layer) const {
    return layer > 0 ? results_[layer - 1].features : network_.variables.features;
  }

  Network const& network_;
  Variables<float> gradient_;
  std::vector<Results> results_;
  Array<float> loss_;
};

void by_hand(Case& run, Network const& network) {
  Step const step(network);
  Results const gradients(network.wanted.extent_int(0));
  step.measure(run, [&] {
    step.forward(Exec(), skip);
    step.reverse_by_hand(gradients);
  });
}

/// The promises are `bounds::skip` and the constants.
template <bool Promises>
void on_tape(Case& run, Network const& network) {
  constexpr std::conditional_t<Promises, decltype(skip), decltype(sporos::bounds::check)> bounds{};
  Step const step(network);
  sporos::Tape const tape(Exec(), bounds);
  step.watch_on(tape);
  if (Promises)
    tape.constant(network.graph.from, network.graph.to, network.graph.offsets, network.wanted);
  step.measure(run, [&] {
    step.forward(tape, bounds);
    tape.backward(step.loss());
  });
  run.report("workspace_bytes", static_cast<double>(tape.bytes()));
}

} // namespace

void add_message_passing_cases(Suite& suite) {
  int const nodes = 2 * std::max((1 << 17) / suite.scale(), 1);
  auto const add = [&](std::string const& way, void (*body)(Case&, Network const&)) {
    std::string const name = "tape/message-passing/" + way;
    suite.add(name, [=](Case& run) {
      Network const& network = run.cache().get("message-passing", [&] { return Network(nodes); });
      run.label = network.description(name);
      body(run, network);
    });
  };
  add("by_hand", by_hand);
  add("promised", on_tape<true>);
  add("default", on_tape<false>);
}

} // namespace perf::tape

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Learns to predict the links of a graph that it was not shown. Each node has a vector of its own,
// two layers of attention mix those of its neighbours into it, and a pair's score is the product of
// its two vectors. Only the forward calls are written: a tape gives their gradient.

#include "common/program.hpp"
#include "message_passing/adam.hpp"
#include "message_passing/links.hpp"

#include <sporos/sporos.hpp>

#include <iomanip>
#include <iostream>
#include <vector>

namespace examples {
namespace {

constexpr char const* usage = "usage: message_passing [CITATIONS]\n"
                              "Each line of CITATIONS has the ids of a cited and a citing paper,\n"
                              "as in cora.cites. Without it, the example makes a graph.\n";

constexpr int channels = 32;
constexpr int layers = 2;
constexpr int rounds = 60;

using sporos::lazy;
using sporos::take;
using Numbers = Kokkos::View<float*>;
using Rows = Kokkos::View<float**, Kokkos::LayoutRight>;

class Network {
public:
  /// All weights lie in one array, in rows: one for each node, and then those of the layers.
  Network(Exec const& exec, Neighbours const& neighbours, Numbers const& weights)
      : offsets_(to_device(exec, "offsets", neighbours.offsets)),
        from_(to_device(exec, "from", neighbours.from)), nodes_(offsets_.extent_int(0) - 1),
        weights_(weights.data(), weight_rows(nodes_), channels),
        vectors_("vectors", nodes_, channels), messages_("messages", nodes_, channels),
        appeal_("appeal", nodes_), attention_("attention", from_.size()) {}

  static int weight_rows(int nodes) { return nodes + (layers * (channels + 1)); }

  /// `on` is an instance or a tape. The layers use the same arrays, and a tape keeps what it needs.
  void pass_messages(auto const& on) const {
    auto const by_node = sporos::segments(offsets_);
    for (int layer = 0; layer < layers; ++layer) {
      int const first = nodes_ + (layer * (channels + 1));
      Rows const input = layer == 0 ? rows(0, nodes_) : vectors_;
      sporos::assign(on, messages_, sporos::matmul(input, rows(first, channels)));
      sporos::reduce(on, appeal_, lazy(messages_) * rows(first + channels, 1));
      sporos::gather(on, attention_, appeal_, from_);
      sporos::softmax(on, attention_, attention_, by_node);
      sporos::reduce(on, vectors_, sporos::unsqueeze(attention_, 1) * take(messages_, from_),
                     by_node);
    }
  }

  void score(auto const& on, Numbers const& scores, Kokkos::View<int*> const& first,
             Kokkos::View<int*> const& second) const {
    sporos::reduce(on, scores, take(vectors_, first) * take(vectors_, second));
  }

private:
  [[nodiscard]] Rows rows(int first, int count) const {
    return Kokkos::subview(weights_, Kokkos::pair(first, first + count), Kokkos::ALL);
  }

  Kokkos::View<int*> offsets_;
  Kokkos::View<int*> from_;
  int nodes_;
  Rows weights_;
  Rows vectors_;
  Rows messages_;
  Numbers appeal_; ///< of a node's message
  Numbers attention_;
};

double test(Exec const& exec, Network const& network, Split const& split) {
  network.pass_messages(exec);
  auto const scores_of = [&](Links const& links) {
    Numbers const scores("scores", links.size());
    network.score(exec, scores, to_device(exec, "first", links.first),
                  to_device(exec, "second", links.second));
    return to_host(exec, scores);
  };
  return share_ranked_right(scores_of(split.held_out), scores_of(split.absent));
}

void run(Exec const& exec, std::optional<std::string> const& file) {
  Random random(1); // NOLINT(*-random-generator-seed, cert-msc*): every run is the same
  Split const split = split_links(random, file ? read_citations(*file) : make_fields(random, 1000));
  print("graph", file.value_or("40 fields of 25 papers"));
  print("execution space", Exec::name());
  print("nodes", split.nodes);
  print("known links", split.known.size());
  print("held-out links", split.held_out.size());

  std::vector<float> start(std::size_t{channels} * Network::weight_rows(split.nodes));
  for (float& weight : start) weight = 0.0003F * static_cast<float>(below(random, 2001) - 1000);
  Adam adam(exec, start);
  Network const network(exec, Neighbours(split.nodes, split.known), adam.values);
  print("ranked right before", test(exec, network, split));

  // The known links should score above 0, and as many random pairs below.
  int const known = split.known.size();
  std::vector<float> wanted(known, 1);
  wanted.resize(2 * wanted.size(), -1);
  Numbers const signs = to_device(exec, "signs", wanted);
  Numbers const scores("scores", signs.size());
  Numbers const losses("losses", rounds);

  sporos::Tape tape(exec);
  tape.watch(adam.values, adam.gradient);
  for (int round = 0; round < rounds; ++round) {
    Links pairs = split.known;
    for (int k = 0; k < known; ++k) pairs.add(split.known.first[k], below(random, split.nodes));
    auto const loss = Kokkos::subview(losses, round);

    network.pass_messages(tape);
    network.score(tape, scores, to_device(exec, "first", pairs.first),
                  to_device(exec, "second", pairs.second));
    sporos::reduce(tape, loss, softplus(-lazy(signs) * scores), sporos::op::mean);
    tape.backward(loss);
    adam.step(exec, 0.01F);

    if (round % 10 != 9) continue;
    std::cout << "round " << round + 1 << std::setprecision(4) << ": loss "
              << to_host(exec, losses)[round] << ", ranked right " << test(exec, network, split)
              << '\n'
              << std::flush;
  }
  print("ranked right after", test(exec, network, split));
  print("bytes of the tape", tape.bytes());
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  return examples::run_main(argc, argv, examples::usage, examples::run);
}

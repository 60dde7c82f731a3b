// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// The links of a graph, split into those that a model learns from and those that test it.

#include "common/citations.hpp"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <random>
#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

namespace examples {

/// The standard fixes its numbers, but not those of the distributions.
using Random = std::mt19937;

inline int below(Random& random, std::size_t count) {
  return static_cast<int>(random() % count);
}

/// Papers in fields of 25. Each cites three of its own field, and every tenth also any other.
inline Graph make_fields(Random& random, int papers) {
  Graph graph;
  for (int paper = 0; paper < papers; ++paper) {
    graph.ids.push_back(paper);
    for (int k = 0; k < (paper % 10 == 0 ? 4 : 3); ++k) {
      graph.citing.push_back(paper);
      graph.cited.push_back(k < 3 ? paper - (paper % 25) + below(random, 25)
                                  : below(random, papers));
    }
  }
  return graph;
}

/// Pairs of nodes, without a direction.
struct Links {
  std::vector<int> first;
  std::vector<int> second;

  void add(int a, int b) {
    first.push_back(a);
    second.push_back(b);
  }

  [[nodiscard]] int size() const { return static_cast<int>(first.size()); }
};

struct Split {
  int nodes;
  Links known{};
  Links held_out{}; ///< a tenth of all
  Links absent{};   ///< as many pairs that the graph does not link
};

inline Split split_links(Random& random, Graph const& graph) {
  std::set<std::pair<int, int>> all;
  for (std::size_t k = 0; k < graph.cited.size(); ++k) {
    if (graph.cited[k] != graph.citing[k]) all.insert(std::minmax(graph.cited[k], graph.citing[k]));
  }
  std::size_t const nodes = graph.ids.size();
  if (all.size() < 10)
    throw std::runtime_error("the graph needs 10 links, so that one can be held out");
  if (4 * all.size() > nodes * (nodes - 1))
    throw std::runtime_error("over half of all pairs are linked, so there is little to predict");

  Split split{static_cast<int>(nodes)};
  std::vector links(all.begin(), all.end());
  for (std::size_t k = 0; k < links.size(); ++k) {
    std::swap(links[k], links[k + below(random, links.size() - k)]);
    (k < links.size() / 10 ? split.held_out : split.known).add(links[k].first, links[k].second);
  }
  while (split.absent.size() < split.held_out.size()) {
    int const a = below(random, nodes);
    int const b = below(random, nodes);
    if (a != b && all.insert(std::minmax(a, b)).second) split.absent.add(a, b);
  }
  return split;
}

/// Node `n` hears itself and its neighbours: `from[k]` for `k` from `offsets[n]` up to the next.
struct Neighbours {
  std::vector<int> offsets{0};
  std::vector<int> from;

  Neighbours(int nodes, Links const& links) {
    std::vector<std::vector<int>> lists(nodes);
    for (int k = 0; k < links.size(); ++k) {
      lists[links.first[k]].push_back(links.second[k]);
      lists[links.second[k]].push_back(links.first[k]);
    }
    for (int node = 0; node < nodes; ++node) {
      from.push_back(node);
      std::ranges::copy(lists[node], std::back_inserter(from));
      offsets.push_back(static_cast<int>(from.size()));
    }
  }
};

/// The share of the pairs of a link and an absent one in which the link scores higher. A tie counts
/// half, so guessing gives 0.5. This is the area under the ROC curve.
inline double share_ranked_right(std::vector<float> const& linked, std::vector<float> absent) {
  std::ranges::sort(absent);
  double right = 0;
  for (float const score : linked) {
    auto const ties = std::ranges::equal_range(absent, score);
    right += static_cast<double>(ties.begin() - absent.begin()) +
             (0.5 * static_cast<double>(ties.size()));
  }
  return right / static_cast<double>(linked.size() * absent.size());
}

} // namespace examples

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "common/text_reader.hpp"

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace examples {

/// Citations in any order. Papers are numbered from 0, and `ids` holds their own names.
struct Graph {
  std::vector<std::int64_t> ids;
  std::vector<int> cited;
  std::vector<int> citing;
};

/// Each line has the id of the cited paper, then that of the citing one. # and % start comments.
inline Graph read_citations(std::string const& path) {
  auto file = open_file(path);
  TextReader reader(file, path);
  reader.set_comment_marks("#%");
  Graph graph;
  std::map<std::int64_t, int> numbers;
  auto const paper = [&](std::size_t field) {
    auto const id =
        reader.integer(field, "a paper's id", 0, std::numeric_limits<std::int64_t>::max());
    auto const [entry, is_new] = numbers.try_emplace(id, static_cast<int>(numbers.size()));
    if (is_new) graph.ids.push_back(id);
    return entry->second;
  };
  while (reader.next()) {
    reader.expect_size(2, 2, "two ids");
    graph.cited.push_back(paper(0));
    graph.citing.push_back(paper(1));
  }
  if (graph.cited.empty()) reader.fail("the file has no citations");
  return graph;
}

/// Paper n cites its proper divisors, so a few papers are cited very often.
inline Graph make_divisor_graph(int papers) {
  Graph graph;
  for (int n = 1; n <= papers; ++n) {
    graph.ids.push_back(n);
    for (int divisor = 1; divisor < n; ++divisor) {
      if (n % divisor != 0) continue;
      graph.cited.push_back(divisor - 1);
      graph.citing.push_back(n - 1);
    }
  }
  return graph;
}

} // namespace examples

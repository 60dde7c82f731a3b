// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "stack/reference.hpp"
#include "support/array.hpp"
#include "support/messages.hpp"

#include <sporos/stack.hpp>

#include <boost/test/unit_test.hpp>

#include <deque>
#include <string>
#include <vector>

namespace stack_tests {

using sporos::Border;
using sporos::Coordinates;
using sporos::Filter;
using sporos::Sampler;
using support::Array;
using support::Device;
using support::Devices;
using support::filled;
using support::Layout;
using support::list;
using support::matches;

template <class Exec, class T, int MemberRank, int Rank = 1>
using StackOf =
    sporos::Stack<typename support::Stars<T, MemberRank>::Type, Rank, typename Exec::memory_space>;

/// A stack that has adopted tables, each in another layout and with guards around it.
template <class Exec, class T, int Rank>
struct Held {
  StackOf<Exec, T, Rank> stack;
  std::deque<Array<Exec, T, Rank>> arrays;

  explicit Held(std::vector<Table> const& tables, std::string const& label = "images", int turn = 0)
      : stack(label, tables.size()) {
    for (Table const& table : tables) {
      arrays.emplace_back(table, support::layouts[(arrays.size() + turn) % 7]);
      stack.adopt(Exec(), arrays.size() - 1, arrays.back().view());
    }
  }

  [[nodiscard]] std::vector<Table> tables() const {
    std::vector<Table> all;
    all.reserve(arrays.size());
    for (auto const& array : arrays) all.push_back(array.table());
    return all;
  }
};

inline std::vector<Table> filled_like(std::vector<Table> tables, double value) {
  for (Table& table : tables) table = filled(table.shape, value);
  return tables;
}

/// Whether `f` throws an `Error` whose text has `part`.
template <class Error, class F>
support::Verdict throws(F const& f, std::string const& part) {
  std::string const text = support::message_of<Error>(f);
  support::Verdict verdict(text.find(part) != std::string::npos);
  verdict.message() << "'" << text << "' lacks '" << part << "'";
  return verdict;
}

} // namespace stack_tests

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "common/text_reader.hpp"

#include <boost/test/unit_test.hpp>

#include <initializer_list>
#include <string>

namespace examples::tests {

inline constexpr char const* byte_order_mark = "\xEF\xBB\xBF";

/// `text` with every `from` changed to `to`.
inline std::string edited(std::string text, std::string const& from, std::string const& to) {
  BOOST_TEST_REQUIRE(text.find(from) != std::string::npos, "the sample has no " << from);
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// The text of the InputError that `read(input)` throws; empty if it throws none.
template <class Read>
std::string error_of(Read read, std::string const& input) {
  try {
    read(input);
  } catch (InputError const& error) {
    return error.what();
  }
  return "";
}

/// An edit that spoils a good file, and the start of the message that it must get.
struct Fault {
  char const* from;
  char const* to;
  char const* message;
};

template <class Read>
void check_faults(Read read, std::string const& good, std::initializer_list<Fault> faults) {
  for (auto const& [from, to, message] : faults) {
    std::string const error = error_of(read, edited(good, from, to));
    BOOST_TEST(error.starts_with(message), "expected: " << message << "\n     got: " << error);
  }
}

} // namespace examples::tests

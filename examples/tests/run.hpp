// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Runs an example as a user would, and reads what it prints.
#pragma once

#include <boost/test/unit_test.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <initializer_list>
#include <iomanip>
#include <sstream>
#include <string>
#include <utility>

namespace examples::tests {

struct Outcome {
  int status;
  std::string output; ///< Standard output and standard error, after a leading line break.
};

inline Outcome run(std::string const& program, std::initializer_list<std::string> arguments = {}) {
  std::ostringstream command;
  command << std::quoted(program) << " 2>&1 ";
  for (std::string const& argument : arguments) command << ' ' << std::quoted(argument);
  std::FILE* const pipe = popen(command.str().c_str(), "r");
  BOOST_TEST_REQUIRE(pipe);
  std::string output = "\n";
  std::array<char, 256> chunk{};
  while (std::fgets(chunk.data(), chunk.size(), pipe) != nullptr) output += chunk.data();
  return {.status = pclose(pipe), .output = output};
}

inline Outcome run(std::string const& program, std::string const& argument) {
  return run(program, {argument});
}

/// Writes a file in the working directory, and returns its name.
inline std::string file_with(std::string const& name, std::string const& text) {
  std::ofstream(name) << text;
  return name;
}

/// The number that a program that succeeded has printed after `name`.
inline double value_of(Outcome const& outcome, std::string const& name) {
  BOOST_TEST_REQUIRE(outcome.status == 0, outcome.output);
  auto const line = outcome.output.find("\n" + name + ":");
  BOOST_TEST_REQUIRE(line != std::string::npos, "no " << name << " in" << outcome.output);
  return std::stod(outcome.output.substr(line + name.size() + 2));
}

inline void check_values(Outcome const& outcome,
                         std::initializer_list<std::pair<std::string, double>> expected) {
  for (auto const& [name, value] : expected) {
    BOOST_TEST(std::abs(value_of(outcome, name) - value) <= 1e-12 * std::abs(value),
               name << " is not " << value << " in" << outcome.output);
  }
}

inline void check_failure(Outcome const& outcome, std::string const& message) {
  BOOST_TEST(outcome.status != 0);
  BOOST_TEST(outcome.output.find("\n" + message) != std::string::npos, outcome.output);
}

} // namespace examples::tests

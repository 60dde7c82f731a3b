// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <boost/test/tools/assertion_result.hpp>

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace support {

using Size = std::int64_t;
using Shape = std::vector<Size>;
using Verdict = boost::test_tools::predicate_result;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A row-major array on the host. Doubles hold the values of every type and the indices too; the
/// parts of a complex number or of a small array are one more axis, the last.
struct Table {
  Shape shape;
  std::vector<double> data;
};

Size size_of(Shape const& shape);
Shape joined(Shape front, Shape const& back);
std::string describe(Shape const& shape);

Table filled(Shape const& shape, double value);
Table list(std::vector<double> data);
Table number(double value);
Table plus(Table a, Table const& b);
Table plus(Table a, double b);
double dot(Table const& a, Table const& b);

/// The rows of `table` (along axis 0) that `order` names.
Table rows(Table const& table, Table const& order);

/// Rounds to `digits` significant bits, ties to even.
Table rounded_to(Table table, int digits);

/// NaN equals NaN and the zeros are equal. The tolerance is relative to max(1, |expected|).
Verdict matches(Table const& got, Table const& expected, double tolerance = 0);

/// As `matches`, but the signs of zeros count.
Verdict identical(Table const& got, Table const& expected);

/// FNV-1a over the bits of the entries, as 16 hexadecimal digits.
std::string hash_of(Table const& table);

enum class Pattern : std::uint8_t { uniform, zipf, sorted, one_target, runs, mesh };
inline constexpr Pattern patterns[] = {Pattern::uniform,    Pattern::zipf, Pattern::sorted,
                                       Pattern::one_target, Pattern::runs, Pattern::mesh};
std::string describe(Pattern pattern);

/// SplitMix64. Every draw uses integer arithmetic alone, so a seed gives the same inputs with any
/// compiler and standard library.
class Random {
public:
  explicit Random(std::uint64_t seed) : _state(seed) {}

  /// Both ends are included.
  Size between(Size low, Size high);
  Table integers(Shape const& shape, Size low, Size high);
  Table permutation(Size count);
  Table indices(Pattern pattern, Size count, Size targets);

  /// Moves about one index in eight outside [0, targets), to either side.
  Table with_strays(Table indices, Size targets);

  /// Numbers of either sign with `digits` significant bits and exponents from `low` to `high`:
  /// their floating-point sums depend on the order.
  Table rough(Shape const& shape, int digits, int low, int high);

private:
  std::uint64_t _state;
};

} // namespace support

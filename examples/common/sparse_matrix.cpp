// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "common/sparse_matrix.hpp"

#include "common/text_reader.hpp"

#include <cctype>

namespace examples {
namespace {

struct Banner {
  bool has_values;
  int mirror; ///< The factor from an entry to its image across the diagonal; 0 if it has none.
};

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

Banner read_banner(TextReader& text) {
  text.next();
  if (text.size() != 5 || lower_case(text.word(0) + text.word(1)) != "%%matrixmarketmatrix")
    text.fail_expecting("\"%%MatrixMarket matrix coordinate FIELD SYMMETRY\"");
  auto const reject = [&text](std::size_t field, char const* supported) {
    text.fail(in_quotes(text.word(field)) + " matrices are not supported, only " + supported);
  };
  if (lower_case(text.word(2)) != "coordinate") reject(2, "coordinate");

  std::string const field = lower_case(text.word(3));
  if (field != "real" && field != "double" && field != "integer" && field != "pattern")
    reject(3, "real, integer and pattern");
  Banner banner{.has_values = field != "pattern", .mirror = 0};

  std::string const symmetry = lower_case(text.word(4));
  if (symmetry == "symmetric")
    banner.mirror = 1;
  else if (symmetry == "skew-symmetric")
    banner.mirror = -1;
  else if (symmetry != "general")
    reject(4, "general, symmetric and skew-symmetric");
  if (!banner.has_values && banner.mirror < 0) text.fail("a pattern cannot be skew-symmetric");
  return banner;
}

void read_entries(TextReader& text, Banner banner, std::int64_t count, SparseMatrix& matrix) {
  std::size_t const fields = banner.has_values ? 3 : 2;
  bool has_lower = false;
  bool has_upper = false;
  for (std::int64_t k = 0; k < count; ++k) {
    text.next_item("entry", k, count);
    text.expect_size(fields, fields,
                     banner.has_values ? "an entry (row column value)" : "an entry (row column)");
    auto const i = static_cast<int>(text.integer(0, "a row", 1, matrix.row_count) - 1);
    auto const j = static_cast<int>(text.integer(1, "a column", 1, matrix.column_count) - 1);
    double const value = banner.has_values ? text.real(2, "a value") : 1;
    matrix.add(i, j, value);

    if (banner.mirror < 0 && i == j && value != 0)
      text.fail("the diagonal of a skew-symmetric matrix must be zero");
    if (banner.mirror == 0 || i == j) continue;
    (i > j ? has_lower : has_upper) = true;
    if (has_lower && has_upper)
      text.fail(
          "entries are on both sides of the diagonal: store one triangle, or say \"general\"");
    matrix.add(j, i, banner.mirror * value);
  }
}

} // namespace

SparseMatrix read_matrix_market(std::istream& input, std::string const& name) {
  TextReader text(input, name);
  Banner const banner = read_banner(text);
  text.set_comment_marks("%");

  text.next();
  text.expect_size(3, 3, "the numbers of rows, columns and entries");
  SparseMatrix matrix;
  matrix.row_count = static_cast<int>(text.integer(0, "the number of rows", 1));
  matrix.column_count = static_cast<int>(text.integer(1, "the number of columns", 1));
  // Mirroring may double the entries, and they must still be counted by an int.
  std::int64_t const count = text.integer(2, "the number of entries", 0, TextReader::int_max / 2);
  if (banner.mirror != 0 && matrix.row_count != matrix.column_count)
    text.fail("a symmetric or skew-symmetric matrix must be square");

  read_entries(text, banner, count, matrix);
  if (text.next()) text.fail_expecting("the end of the file after entry " + std::to_string(count));
  return matrix;
}

SparseMatrix read_matrix_market(std::string const& path) {
  std::ifstream file = open_file(path);
  return read_matrix_market(file, path);
}

SparseMatrix make_convection_matrix(int n) {
  SparseMatrix matrix;
  matrix.row_count = matrix.column_count = n * n;
  for (int y = 0; y < n; ++y)
    for (int x = 0; x < n; ++x) {
      int const row = (y * n) + x;
      matrix.add(row, row, 4.5);
      if (x > 0) matrix.add(row, row - 1, -1.5);
      if (x < n - 1) matrix.add(row, row + 1, -1);
      if (y > 0) matrix.add(row, row - n, -1);
      if (y < n - 1) matrix.add(row, row + n, -1);
    }
  return matrix;
}

} // namespace examples

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "common/sparse_matrix.hpp"
#include "tests/bad_input.hpp"

#include <sstream>

namespace examples::tests {
namespace {

constexpr char const* sample = R"(%%MatrixMarket matrix coordinate real general
% Entry (2, 1) is repeated.
2 2 3
2 1 -1.5e0
1 1 0
2 1 +4
)";

SparseMatrix read(std::string const& text) {
  std::istringstream input(text);
  return read_matrix_market(input, "matrix");
}

/// The matrix in `text`, row by row.
std::vector<double> dense(std::string const& text) {
  SparseMatrix const matrix = read(text);
  std::size_t const width = matrix.column_count;
  std::vector<double> entries(matrix.row_count * width);
  for (std::size_t k = 0; k < matrix.values.size(); ++k)
    entries.at((matrix.rows[k] * width) + matrix.columns[k]) += matrix.values[k];
  return entries;
}

std::string banner(std::string const& kind) {
  return "%%MatrixMarket matrix coordinate " + kind + "\n";
}

} // namespace

BOOST_AUTO_TEST_SUITE(matrix_reader)

using Entries = std::vector<double>;

BOOST_AUTO_TEST_CASE(every_field_and_symmetry_is_expanded) {
  BOOST_TEST(dense(sample) == (Entries{0, 0, 2.5, 0}));
  BOOST_TEST(dense(banner("pattern general") + "1 3 2\n1 3\n1 1\n") == (Entries{1, 0, 1}));
  BOOST_TEST(dense(banner("Integer SYMMETRIC") + "2 2 2\n1 1 7\n2 1 3\n") == (Entries{7, 3, 3, 0}));
  BOOST_TEST(dense(banner("pattern symmetric") + "2 2 1\n1 2\n") == (Entries{0, 1, 1, 0}));
  BOOST_TEST(dense(banner("real skew-symmetric") + "2 2 1\n2 1 3\n") == (Entries{0, -3, 3, 0}));
  BOOST_TEST(dense(banner("real general") + "2 1 0\n") == (Entries{0, 0}));
}

BOOST_AUTO_TEST_CASE(line_ends_blank_lines_comments_and_a_byte_order_mark_change_nothing) {
  for (char const* line_end : {"\r\n", " \t\n\n  ", "\n% note\n"})
    BOOST_TEST(dense(edited(sample, "\n", line_end)) == dense(sample));
  BOOST_TEST(dense(edited(sample, "+4\n", "+4")) == dense(sample));
  BOOST_TEST(dense(byte_order_mark + std::string(sample)) == dense(sample));
}

BOOST_AUTO_TEST_CASE(a_file_cut_before_its_last_number_is_rejected) {
  std::string const text = sample;
  for (std::size_t size = 0; size + 1 < text.size(); ++size)
    BOOST_TEST(!error_of(read, text.substr(0, size)).empty(), "cut at byte " << size);
}

BOOST_AUTO_TEST_CASE(a_bad_file_gets_its_line_and_cause) {
  check_faults(read, sample,
               {{"%%MatrixMarket", "MatrixMarket", "matrix:1: expected \"%%MatrixMarket matrix"},
                {"coordinate", "array", "matrix:1: \"array\" matrices are not supported"},
                {"real", "complex", "matrix:1: \"complex\" matrices are not supported"},
                {"general", "hermitian", "matrix:1: \"hermitian\" matrices are not supported"},
                {"real general", "pattern skew-symmetric", "matrix:1: a pattern cannot be skew"},
                {"real", "pattern", "matrix:4: expected an entry (row column), but found"},
                {"2 2 3", "2 2", "matrix:3: expected the numbers of rows, columns and entries"},
                {"2 2 3", "5000000000 2 3", "matrix:3: the number of rows must be a whole number"},
                {"2 2 3", "2 2 4", "matrix:6: the file ends before entry 4 of 4"},
                {"2 2 3", "2 2 2", "matrix:6: expected the end of the file after entry 2"},
                {"1 1 0", "0 1 0", "matrix:5: a row must be a whole number from 1 to 2, not \"0\""},
                {"1 1 0", "1 3 0", "matrix:5: a column must be a whole number from 1 to 2"},
                {"1 1 0", "1 1", "matrix:5: expected an entry (row column value)"},
                {"e0", "D0", "matrix:4: a value must be a finite number"}});
  check_faults(
      read, edited(sample, "general", "skew-symmetric"),
      {{"2 2 3", "2 3 3", "matrix:3: a symmetric or skew-symmetric matrix must be square"},
       {"1 1 0", "1 1 1", "matrix:5: the diagonal of a skew-symmetric matrix must be zero"},
       {"1 1 0", "1 2 1", "matrix:5: entries are on both sides of the diagonal"}});
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace examples::tests

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "common/picture.hpp"
#include "tests/bad_input.hpp"

#include <boost/test/unit_test.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace examples::tests {
namespace {

Picture parsed(std::string const& bytes) {
  return parse_picture(bytes, "a.pgm");
}

} // namespace

BOOST_AUTO_TEST_SUITE(picture_reader)

BOOST_AUTO_TEST_CASE(headers_may_have_comments_and_any_line_ends) {
  // The first pixels look like a line end and a comment.
  for (char const* bytes :
       {"P5\n3 1\n255\n\n#A", "P5\r\n# by hand\r\n3 1\r\n255\r\n\n#A", "P5\r3\r1\r255\r\n#A",
        "P5#1\n 3#2\n\t1 255#3\n\n#A\n", "P2\r\n3 1 # size\r\n255\r\n10 35\r\n65"}) {
    Picture const picture = parsed(bytes);
    BOOST_TEST(picture.columns == 3);
    BOOST_TEST(picture.values == (std::vector<std::uint16_t>{10, 35, 65}));
  }
}

BOOST_AUTO_TEST_CASE(a_byte_order_mark_changes_nothing) {
  BOOST_TEST(parsed(byte_order_mark + std::string("P2 1 1 255 7")).values.at(0) == 7);
}

BOOST_AUTO_TEST_CASE(wide_colours_survive_writing) {
  Picture const picture = parsed("P3 1 1 1000 1 258 1000");
  BOOST_TEST(encode_picture(picture) == std::string("P6\n1 1\n1000\n\0\1\1\2\3\xe8", 18));
  BOOST_TEST(parsed(encode_picture(picture)).values == picture.values);
}

BOOST_AUTO_TEST_CASE(faults_are_named) {
  check_faults(
      parsed, "P5\n3 1\n255\nabc",
      {{"P5", "\x89PNG", R"(a.pgm: a PGM or PPM file starts with P2, P3, P5 or P6, not "\x89)"},
       {"3 1", "3 -1", R"(a.pgm: the height must be a whole number from 1 to 1048576, not "-1")"},
       {"3 1", "3x1", "a.pgm: the width must be"},
       {"255\nabc", "", "a.pgm: the file ends before the largest value"},
       {"abc", "ab", "a.pgm: 3 x 1 pixels take 3 bytes, but the file has 2"},
       {"abc", "abcd", "a.pgm: 3 x 1 pixels take 3 bytes, but the file has 4"},
       {"3 1", "999999 999999", "a.pgm: 999999 x 999999 pixels take 999998000001 bytes"},
       {"255", "98", "a.pgm: value 3 is 99, but the header says that the largest is 98"}});
  check_faults(parsed, "P2 2 1 9 4 5",
               {{" 5", "", "a.pgm: the file ends before value 2 of 2"},
                {"5", "50", "a.pgm: value 2 of 2 must be a whole number from 0 to 9"},
                {"5", "5 6", "a.pgm: the file has more values"}});
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace examples::tests

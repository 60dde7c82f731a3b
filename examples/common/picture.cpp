// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "common/picture.hpp"

#include "common/text_reader.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <utility>

namespace examples {
namespace {

constexpr std::string_view blanks = " \t\r\n\v\f";

class PictureReader {
public:
  PictureReader(std::string_view bytes, std::string name) : rest_(bytes), name_(std::move(name)) {}

  Picture read() {
    std::string_view const kind = word();
    if (kind != "P2" && kind != "P3" && kind != "P5" && kind != "P6")
      fail("a PGM or PPM file starts with P2, P3, P5 or P6, not " + in_quotes(kind.substr(0, 8)));
    picture_.channels = kind == "P3" || kind == "P6" ? 3 : 1;
    picture_.columns = number("the width", 1, 1 << 20);
    picture_.rows = number("the height", 1, 1 << 20);
    picture_.white = number("the largest value", 1, 65535);
    std::size_t const count = std::size_t{1} * picture_.rows * picture_.columns * picture_.channels;
    kind >= "P5" ? read_binary(count) : read_plain(count);
    return std::move(picture_);
  }

private:
  [[noreturn]] void fail(std::string const& cause) const { throw InputError(name_ + ": " + cause); }

  [[nodiscard]] std::string size() const {
    return std::to_string(picture_.columns) + " x " + std::to_string(picture_.rows) + " pixels";
  }

  void skip_to(std::size_t position) { rest_.remove_prefix(std::min(position, rest_.size())); }

  void skip_comment() {
    if (rest_.starts_with('#')) skip_to(rest_.find_first_of("\r\n"));
  }

  std::string_view word() {
    do {
      skip_comment();
      skip_to(rest_.find_first_not_of(blanks));
    } while (rest_.starts_with('#'));
    std::string_view const text = rest_.substr(0, rest_.find_first_of(" \t\r\n\v\f#"));
    skip_to(text.size());
    return text;
  }

  int number(std::string const& what, int least, int most) {
    std::string_view const text = word();
    if (text.empty()) fail("the file ends before " + what);
    int value = 0;
    auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < least || value > most)
      fail(what + " must be a whole number from " + std::to_string(least) + " to " +
           std::to_string(most) + ", not " + in_quotes(text));
    return value;
  }

  void read_plain(std::size_t count) {
    for (std::size_t n = 1; n <= count; ++n) {
      std::string const what = "value " + std::to_string(n) + " of " + std::to_string(count);
      picture_.values.push_back(number(what, 0, picture_.white));
    }
    if (!word().empty()) fail("the file has more values than its " + size() + " take");
  }

  void read_binary(std::size_t count) {
    std::size_t const width = picture_.white > 255 ? 2 : 1;
    std::size_t const bytes = count * width;
    // One blank ends the header. The LF of a CRLF is a pixel only if the picture needs it.
    skip_comment();
    skip_to(rest_.starts_with("\r\n") && rest_.size() > bytes + 1 ? 2 : 1);
    if (rest_.size() < bytes || rest_.find_first_not_of(blanks, bytes) != std::string_view::npos)
      fail(size() + " take " + std::to_string(bytes) + " bytes, but the file has " +
           std::to_string(rest_.size()) + " after its header");
    auto const byte = [&](std::size_t at) { return static_cast<unsigned char>(rest_[at]); };
    for (std::size_t at = 0; at < bytes; at += width) {
      int const value = width == 2 ? (256 * byte(at)) + byte(at + 1) : byte(at);
      if (value > picture_.white)
        fail("value " + std::to_string((at / width) + 1) + " is " + std::to_string(value) +
             ", but the header says that the largest is " + std::to_string(picture_.white));
      picture_.values.push_back(value);
    }
  }

  std::string_view rest_;
  std::string name_;
  Picture picture_;
};

} // namespace

Picture parse_picture(std::string_view bytes, std::string const& name) {
  return PictureReader(without_byte_order_mark(bytes), name).read();
}

Picture read_picture(std::string const& path) {
  std::ifstream file = open_file(path);
  return parse_picture(std::string(std::istreambuf_iterator<char>(file), {}), path);
}

std::string encode_picture(Picture const& picture) {
  std::string bytes = (picture.channels == 3 ? "P6\n" : "P5\n") + std::to_string(picture.columns) +
                      " " + std::to_string(picture.rows) + "\n" + std::to_string(picture.white) +
                      "\n";
  for (int const value : picture.values) {
    if (picture.white > 255) bytes += static_cast<char>(value / 256);
    bytes += static_cast<char>(value % 256);
  }
  return bytes;
}

} // namespace examples

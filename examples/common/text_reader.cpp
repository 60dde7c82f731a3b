// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "common/text_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <iterator>
#include <sstream>
#include <system_error>
#include <utility>

namespace examples {

std::ifstream open_file(std::string const& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek(); // A folder opens, and fails only when it is read.
  if (file.fail()) throw InputError(path + ": " + std::generic_category().message(errno));
  return file;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::ostringstream out;
  out << '"' << std::hex << std::setfill('0');
  for (char const c : text.substr(0, longest)) {
    if (c == '\t' || (c >= ' ' && c <= '~'))
      out << c;
    else
      out << "\\x" << std::setw(2) << int{static_cast<unsigned char>(c)};
  }
  out << (text.size() > longest ? "...\"" : "\"");
  return out.str();
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

TextReader::TextReader(std::istream& input, std::string name)
    : input_(&input), name_(std::move(name)) {}

void TextReader::set_comment_marks(std::string marks) {
  comment_marks_ = std::move(marks);
}

bool TextReader::next() {
  fields_.clear();
  while (fields_.empty() && std::getline(*input_, text_)) {
    if (++line_ == 1) text_ = std::string(without_byte_order_mark(text_));
    text_.erase(text_.find_last_not_of(" \t\r") + 1);
    if (text_.find('\r') != std::string::npos)
      fail("a carriage return is inside the line: the file must be text with LF or CRLF line ends");
    std::string content = text_.substr(0, text_.find_first_of(comment_marks_));
    std::replace(content.begin(), content.end(), '=', ' ');
    std::istringstream words(content);
    fields_.assign(std::istream_iterator<std::string>(words), {});
  }
  if (input_->bad()) fail("reading failed");
  if (fields_.empty()) return false;
  line_is_complete_ = !input_->eof();
  return true;
}

void TextReader::next_item(std::string const& item, std::int64_t index, std::int64_t count) {
  if (!next())
    fail("the file ends before " + item + " " + std::to_string(index + 1) + " of " +
         std::to_string(count));
}

void TextReader::expect_size(std::size_t least, std::size_t most, std::string_view what) const {
  if (size() < least || size() > most) fail_expecting(what);
}

std::string const& TextReader::word(std::size_t field, std::string_view what) const {
  if (field >= size()) fail_expecting(what);
  return fields_[field];
}

double TextReader::real(std::size_t field, std::string_view what) const {
  std::string const& text = word(field, what);
  char* end = nullptr;
  double const value = std::strtod(text.c_str(), &end);
  if (end != text.c_str() + text.size() || !std::isfinite(value))
    fail(std::string(what) + " must be a finite number such as -1.5e3, not " + in_quotes(text));
  return value;
}

std::int64_t TextReader::integer(std::size_t field, std::string_view what, std::int64_t least,
                                 std::int64_t most) const {
  std::string const& text = word(field, what);
  char* end = nullptr;
  std::int64_t const value = std::strtoll(text.c_str(), &end, 10);
  if (end != text.c_str() + text.size() || value < least || value > most)
    fail(std::string(what) + " must be a whole number from " + std::to_string(least) + " to " +
         std::to_string(most) + ", not " + in_quotes(text));
  return value;
}

void TextReader::fail_at(std::int64_t line, std::string const& cause) const {
  throw InputError(name_ + ":" + std::to_string(std::max<std::int64_t>(line, 1)) + ": " + cause);
}

void TextReader::fail_expecting(std::string_view what) const {
  std::string const found = fields_.empty() ? "the end of the file" : in_quotes(text_);
  fail("expected " + std::string(what) + ", but found " + found);
}

} // namespace examples

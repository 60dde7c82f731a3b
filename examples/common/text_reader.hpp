// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <istream>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace examples {

/// A file that cannot be used. The text reads "file:line: cause".
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws an InputError with the system's reason if `path` cannot be read.
std::ifstream open_file(std::string const& path);

/// `text` in quotes for a message: cut short, with unprintable bytes written as \xNN.
std::string in_quotes(std::string_view text);

/// `text` without the mark that some editors put at the start of a UTF-8 file.
std::string_view without_byte_order_mark(std::string_view text);

/// Walks through a text by lines of fields, and words errors with the file's name and the line.
/// White space and '=' separate fields. Lines without fields are passed over.
class TextReader {
public:
  static constexpr std::int64_t int_max = std::numeric_limits<int>::max();

  TextReader(std::istream& input, std::string name);

  /// On later lines, each of these characters starts a comment.
  void set_comment_marks(std::string marks);

  /// Moves to the next line; false at the end of the text.
  bool next();
  /// Moves to the line of item `index` (from 0) of a list of `count`, such as "node".
  void next_item(std::string const& item, std::int64_t index, std::int64_t count);

  std::int64_t line() const { return line_; }
  std::size_t size() const { return fields_.size(); }
  /// False if the last line that had fields stopped without a line break.
  bool line_is_complete() const { return line_is_complete_; }

  /// In all of these, `what` names the thing in the error message.
  void expect_size(std::size_t least, std::size_t most, std::string_view what) const;
  std::string const& word(std::size_t field, std::string_view what = "a word") const;
  double real(std::size_t field, std::string_view what) const;
  std::int64_t integer(std::size_t field, std::string_view what, std::int64_t least = 0,
                       std::int64_t most = int_max) const;

  [[noreturn]] void fail(std::string const& cause) const { fail_at(line_, cause); }
  [[noreturn]] void fail_at(std::int64_t line, std::string const& cause) const;
  /// Fails with "expected <what>", and shows the line.
  [[noreturn]] void fail_expecting(std::string_view what) const;

private:
  std::istream* input_;
  std::string name_;
  std::string comment_marks_;
  std::string text_;
  std::vector<std::string> fields_;
  std::int64_t line_ = 0;
  bool line_is_complete_ = true;
};

} // namespace examples

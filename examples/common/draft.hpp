// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace examples {

/// A file under another name, which takes the place of `path` when it is whole, and is removed
/// otherwise.
class Draft {
public:
  explicit Draft(std::string path) : path_(std::move(path)) {
    std::error_code error;
    target_ = std::filesystem::weakly_canonical(path_, error);
    if (error || !target_.has_filename()) fail();
    if (exists(target_, error) &&
        !(is_regular_file(target_, error) && std::ofstream(target_, std::ios::app)))
      fail();
    draft_ = target_.parent_path() / (".draft-" + std::to_string(std::random_device()()));
    stream_.open(draft_);
    if (!stream_) fail();
  }

  ~Draft() {
    std::error_code ignored;
    std::filesystem::remove(draft_, ignored);
  }

  std::ostream& stream() { return stream_; }

  void finish() {
    stream_.close();
    if (!stream_) fail();
    std::error_code error;
    std::filesystem::rename(draft_, target_, error);
    if (error) fail();
  }

private:
  [[noreturn]] void fail() const {
    throw std::runtime_error(path_ + ": the file cannot be written");
  }

  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::ofstream stream_;
};

} // namespace examples

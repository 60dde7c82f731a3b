// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Writes a mesh of hexahedra and its displacement, for ParaView or VisIt.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <random>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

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

/// `places` and `displacement` have three numbers a node, and `cells` eight nodes a cell.
inline void write_vtk(std::string const& path, std::vector<double> const& places,
                      std::vector<int> const& cells, std::vector<double> const& displacement) {
  Draft draft(path);
  std::ostream& file = draft.stream();
  auto const write_vectors = [&](std::vector<double> const& x) {
    for (std::size_t i = 0; i < x.size(); ++i) file << x[i] << (i % 3 == 2 ? '\n' : ' ');
  };
  std::size_t const node_count = places.size() / 3;
  std::size_t const cell_count = cells.size() / 8;
  file << std::setprecision(15)
       << "# vtk DataFile Version 3.0\ncantilever\nASCII\nDATASET UNSTRUCTURED_GRID\n"
       << "POINTS " << node_count << " double\n";
  write_vectors(places);
  file << "CELLS " << cell_count << ' ' << 9 * cell_count;
  for (std::size_t i = 0; i < cells.size(); ++i) file << (i % 8 == 0 ? "\n8 " : " ") << cells[i];
  file << "\nCELL_TYPES " << cell_count << '\n';
  for (std::size_t i = 0; i < cell_count; ++i) file << "12\n";
  file << "POINT_DATA " << node_count << "\nVECTORS displacement double\n";
  write_vectors(displacement);
  draft.finish();
}

} // namespace examples

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace examples {

/// A grey or RGB image, row by row from the top.
struct Picture {
  int rows = 0;
  int columns = 0;
  int channels = 1;
  int white = 255; ///< the largest value
  std::vector<std::uint16_t> values;
};

/// Reads a PGM or PPM file, binary or plain (P2, P3, P5 or P6), or throws an InputError.
Picture read_picture(std::string const& path);
Picture parse_picture(std::string_view bytes, std::string const& name);

/// The bytes of a binary PGM or PPM file.
std::string encode_picture(Picture const& picture);

} // namespace examples

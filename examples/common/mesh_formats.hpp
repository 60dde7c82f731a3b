// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "common/mesh.hpp"
#include "common/text_reader.hpp"

namespace examples {

// Both expect the reader on the first line of the file.
Mesh read_gmsh(TextReader& text);
Mesh read_su2(TextReader& text);

/// Keeps the first of the simplices that have the same corners, in whatever order. A file lists one
/// again for each further group that holds it, and turns it over for a group that faces the other
/// way.
std::vector<int> without_repeats(std::vector<int> const& simplices, std::size_t corners);

/// The usual reason why cells are missing, to end a message with.
inline constexpr char const* gmsh_saves =
    " (if there are physical groups, Gmsh saves only those, unless Mesh.SaveAll = 1)";

} // namespace examples

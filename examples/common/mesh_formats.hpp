// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include "common/mesh.hpp"
#include "common/text_reader.hpp"

namespace examples {

// Both expect the reader on the first line of the file.
Mesh read_gmsh(TextReader& text);
Mesh read_su2(TextReader& text);

} // namespace examples

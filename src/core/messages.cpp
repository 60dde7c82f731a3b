// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/messages.hpp"

#include <string>

namespace sporos::detail {

std::ostream& operator<<(std::ostream& out, Name const& name) {
  std::string const label = name.label != nullptr ? name.label(name.view) : "";
  return label.empty() ? out << "an unlabelled View" : out << '"' << label << '"';
}

std::ostream& operator<<(std::ostream& out, Shape const& shape) {
  out << '(';
  for (int axis = 0; axis < shape.rank(); ++axis) {
    out << (axis > 0 ? ", " : "") << shape.extent[axis];
  }
  return out << ')';
}

} // namespace sporos::detail

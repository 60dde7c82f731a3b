// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/sparse/detail/assembly.hpp>

#include <vector>

namespace sporos::detail::sparse {

/// What comes before a field of a side, or after its last one.
struct Before {
  Index lines = 0; ///< rows or columns of the matrix
  int corners = 0;
  int leaves = 0; ///< rows or columns of a term's matrix
};

struct NumberedField : Field {
  Before before;
};

class NumberedSide {
public:
  explicit NumberedSide(Side const& side) {
    for (Field const& field : side) {
      fields_.push_back({field, all_});
      all_.lines += field.nodes * field.block;
      all_.corners += field.corners;
      all_.leaves += field.corners * field.block;
    }
  }

  [[nodiscard]] std::vector<NumberedField> const& fields() const { return fields_; }
  [[nodiscard]] Before const& all() const { return all_; }
  [[nodiscard]] Index lines() const { return all_.lines; }
  [[nodiscard]] int corners() const { return all_.corners; }
  [[nodiscard]] int leaves() const { return all_.leaves; }

private:
  std::vector<NumberedField> fields_;
  Before all_;
};

} // namespace sporos::detail::sparse

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Writes frames of silicon as extended XYZ, for ASE or OVITO.
#pragma once

#include <sporos/small.hpp>

#include <cstddef>
#include <iomanip>
#include <ostream>
#include <vector>

namespace examples {

using Square = sporos::Matrix<double, 3, 3>;

inline void write_numbers(std::ostream& out, auto const& array) {
  char const* separator = "";
  for (double const number : array.entries) {
    out << separator << number;
    separator = " ";
  }
}

/// `stress` is in eV a cubic angstrom, and has no part from the velocities.
template <class Point>
void write_frame(std::ostream& out, Square const& cell, double energy, Square const& stress,
                 std::vector<Point> const& positions, std::vector<Point> const& forces) {
  out << std::setprecision(17) << positions.size() << "\nLattice=\"";
  write_numbers(out, cell);
  out << R"(" Properties=species:S:1:pos:R:3:forces:R:3 pbc="T T T" energy=)" << energy
      << " stress=\"";
  write_numbers(out, stress);
  out << "\"\n";
  for (std::size_t i = 0; i < positions.size(); ++i) {
    write_numbers(out << "Si ", positions[i]);
    write_numbers(out << ' ', forces[i]);
    out << '\n';
  }
}

} // namespace examples

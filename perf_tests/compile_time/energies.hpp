// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Short functions to differentiate, so that the time is that of Sporos and not of the function.
#pragma once

#include <sporos/ad.hpp>

template <class T>
using Corners = sporos::Vector<sporos::Vector<T, 3>, 4>;

struct Volume {
  template <class T>
  KOKKOS_FUNCTION T operator()(Corners<T> const& x) const {
    return dot(cross(x[1] - x[0], x[2] - x[0]), x[3] - x[0]) / 6;
  }
};

struct Pairs {
  template <class T, class Neighbours>
  KOKKOS_FUNCTION T operator()(sporos::Vector<T, 3> const& x, Neighbours const& near) const {
    T energy = 0;
    for (int j = 0; j < near.size(); ++j) energy += 1 / norm(near[j] - x);
    return energy;
  }
};

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// A workload's arrays, and how a result is checked. perf_tests/peers/softmax/ makes the same
// inputs.

#include "harness/arrays.hpp"

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

namespace perf::softmax {

/// A row-major outer x length x inner array, normalised along its middle axis.
struct Workload {
  std::string name;
  int outer;
  int length;
  int inner;
  int segments = 0;
  int offset = 0; ///< of each array in its buffer

  [[nodiscard]] int size() const { return outer * length * inner; }
};

template <class T>
KOKKOS_FUNCTION double real(T value) {
  if constexpr (sizeof(T) == 2) {
    return static_cast<float>(value);
  } else {
    return value;
  }
}

/// Multiples of `unit` with at most 8 bits, which every type holds exactly.
template <class T>
void fill_scaled(Flat<T> const& array, Stream stream, float unit) {
  Kokkos::parallel_for(
      "perf::fill", Range(0, array.size), KOKKOS_LAMBDA(int p) {
        array[p] = static_cast<T>(unit * static_cast<float>(random_value(stream, p)));
      });
}

/// The axis is cut at uniformly random places. Without segments it is one run.
inline Array<int*> make_offsets(Workload const& w) {
  std::vector<int> cuts{0, w.length};
  for (int k = 1; k < w.segments; ++k) {
    cuts.push_back(
        static_cast<int>((std::int64_t{random_bits(Stream::indices, k)} * w.length) >> 32));
  }
  std::sort(cuts.begin(), cuts.end());
  Array<int*> const offsets("offsets", cuts.size());
  Kokkos::deep_copy(offsets, Kokkos::View<int*, Kokkos::HostSpace>(cuts.data(), cuts.size()));
  return offsets;
}

template <class T>
struct Problem {
  explicit Problem(Workload const& w)
      : storage(w.offset), x(make(w)), y(make(w)), dy(make(w)), dx(make(w)),
        offsets(make_offsets(w)) {
    fill_scaled(flatten(x), Stream::values, 1.0F / 32);
    fill_scaled(flatten(dy), Stream::old_values, 1.0F / 256);
  }

  Array<T***> make(Workload const& w) {
    return storage.make<Array<T***>>(w.outer, w.length, w.inner);
  }

  Storage storage;
  Array<T***> x;
  Array<T***> y;
  Array<T***> dy;
  Array<T***> dx;
  Array<int*> offsets;
};

enum class Checked : std::uint8_t { softmax, log_softmax, adjoint };

/// Recomputes rows in double, a team each: all, or 2048 from the first to the last.
template <class T>
struct WrongEntries {
  Array<T***> x;
  Array<T***> y;
  Array<T***> dy;
  Array<T***> dx;
  Array<int*> offsets;
  Checked what;
  int kept; ///< entries from here on are masked
  std::int64_t rows;

  KOKKOS_FUNCTION void operator()(Kokkos::TeamPolicy<Exec>::member_type const& team,
                                  std::int64_t& wrong) const {
    std::int64_t const row =
        team.league_rank() * (rows - 1) / Kokkos::max(team.league_size() - 1, 1);
    auto const i = row % x.extent_int(2);
    auto const run = row / x.extent_int(2) % (offsets.extent_int(0) - 1);
    auto const o = row / x.extent_int(2) / (offsets.extent_int(0) - 1);
    auto const entries = Kokkos::TeamThreadRange(team, offsets(run), offsets(run + 1));
    bool const is_adjoint = what == Checked::adjoint;
    auto const term = [&](int k) {
      if (is_adjoint) return real(y(o, k, i)) * real(dy(o, k, i));
      return k < kept ? Kokkos::exp(real(x(o, k, i))) : 0.0;
    };
    double sum = 0;
    Kokkos::parallel_reduce(entries, [&](int k, double& part) { part += term(k); }, sum);
    double const tolerance = sizeof(T) == 2 ? 0x1p-7 : 1e-5;
    int count = 0;
    Kokkos::parallel_reduce(
        entries,
        [&](int k, int& part) {
          double const got = real(is_adjoint ? dx(o, k, i) : y(o, k, i));
          double expected =
              is_adjoint ? term(k) - (real(y(o, k, i)) * sum) : term(k) / Kokkos::max(sum, 1e-300);
          double size = is_adjoint ? 2 * real(y(o, k, i)) : expected;
          if (what == Checked::log_softmax) {
            expected = Kokkos::log(expected);
            size = 1 - expected;
          }
          bool const is_near = Kokkos::abs(got - expected) <= tolerance * size;
          part += (Kokkos::isinf(expected) ? got == expected : is_near) ? 0 : 1;
        },
        count);
    if (team.team_rank() == 0) wrong += count;
  }
};

/// The sum of |entry| with weights that tell places apart. It is NaN if any entry is.
template <class T>
double weighted_sum(Flat<T> const& array) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "perf::checksum", Range(0, array.size),
      KOKKOS_LAMBDA(int p, double& part) { part += Kokkos::abs(real(array[p])) * (p % 1021 + 1); },
      sum);
  return sum;
}

/// The result must have been filled with NaN before the call, so that an unwritten entry shows.
template <class T>
std::int64_t count_wrong(Problem<T> const& p, Checked what, int kept) {
  std::int64_t const rows =
      std::int64_t{p.x.extent_int(0)} * p.x.extent_int(2) * (p.offsets.extent_int(0) - 1);
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "perf::count_wrong",
      Kokkos::TeamPolicy<Exec>(std::min<std::int64_t>(rows, 2048), on_host ? 1 : 256),
      WrongEntries<T>{p.x, p.y, p.dy, p.dx, p.offsets, what, kept, rows}, wrong);
  return wrong +
         (Kokkos::isnan(weighted_sum(flatten(what == Checked::adjoint ? p.dx : p.y))) ? 1 : 0);
}

/// JSON from which a peer makes the inputs, and checks that its result agrees with this one.
template <class T>
std::string description(Workload const& w, std::string const& name, Flat<T> const& result,
                        bool is_adjoint) {
  constexpr int count = 32;
  Array<double*> const samples("samples", count);
  Kokkos::parallel_for(
      "perf::sample", Range(0, count), KOKKOS_LAMBDA(int k) {
        samples(k) = real(result[random_bits(Stream::indices, k) % result.size]);
      });
  auto const seen = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), samples);
  std::ostringstream text;
  text.precision(8);
  text << R"({"case": ")" << name << R"(", "dtype": ")" << (sizeof(T) == 2 ? "bfloat16" : "float32")
       << R"(", "adjoint": )" << std::boolalpha << is_adjoint << R"(, "shape": [)" << w.outer
       << ", " << w.length << ", " << w.inner << R"(], "segments": )" << w.segments
       << R"(, "checksum": )" << weighted_sum(result) << R"(, "samples": [)";
  for (int k = 0; k < count; ++k) text << (k > 0 ? "," : "") << seen(k);
  return text.str() + "]}";
}

} // namespace perf::softmax

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/backend/converged.hpp>
#include <sporos/core/detail/launcher.hpp>
#include <sporos/small/detail/wide_range.hpp>

#include "sparse/positive_part.hpp"
#include "sparse/translations.hpp"

namespace sporos::detail::sparse {

/// Most of the code is run once for a matrix. Warps that start together share the fetching of it.
/// On an H200, with 1, 4 and 8 in a team, the benchmark's tetrahedra take 21.4, 21.5 and 22.5 ms,
/// and its hexahedra 18.1, 15.6 and 14.8.
inline constexpr int most_projecting_warps = 4;

struct ProjectionJob {
  void* hessians;
  bool is_float;
  int size;
  CornerShape corners;
  Index terms;
  Index warps;
  double* work;  ///< null if scratch serves
  bool* is_left; ///< for each term, whether a first launch had too few rows for it
  bool writes_left;
  bool reads_left;
};

/// `Width` lanes share a matrix of up to `Rows` rows. A warp, of `Threads` or on a CPU of one,
/// works by itself.
template <int Rows, int Width, int Threads>
struct Project {
  static constexpr int most_threads = Threads > 1 ? Threads* most_projecting_warps : 1;
  static constexpr int least_resident = 1;
  static constexpr bool on_gpu = Threads > 1;
  static constexpr bool on_host = !on_gpu;
  static constexpr int rows = Rows;
  static constexpr int at_once = Threads / Width;
  using Solver = PositivePart<Rows, Width, at_once>;
  using Numbers = Interleaved<at_once>;

  ProjectionJob job;

  KOKKOS_INLINE_FUNCTION static Index numbers_for(int size) {
    return Index{at_once} * (triangle_size(size > Rows ? size : Rows) + Solver::work_for(size));
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()([[maybe_unused]] Team const& team) const {
    if constexpr (on_device == on_gpu) {
      int const in_team = team.rank() / Threads;
      Index const own = (team.league_rank() * (team.size() / Threads)) + in_team;
      double* const memory = Rows == 0 && job.work != nullptr
                                 ? job.work + (own * numbers_for(job.size))
                                 : reinterpret_cast<double*>(team.scratch()) +
                                       (in_team * static_cast<int>(numbers_for(job.size)));
      int const group = team.rank() % Threads / Width;
      Index const tiles = ceil_div(job.terms, at_once);
      Index const end = part_begin(tiles, job.warps, own + 1);
      for (Index tile = part_begin(tiles, job.warps, own); tile < end; ++tile) {
        Index const term = (tile * at_once) + group;
        if (term < job.terms && (!job.reads_left || job.is_left[term])) {
          warp::Lanes<Width> const lanes(team.rank());
          bool const is_done = project(lanes, {memory + group}, start_of_hessian(term, job.size));
          if (job.writes_left && lanes.lane() == 0) job.is_left[term] = !is_done;
        }
        warp::barrier();
      }
    }
  }

private:
  /// Returns false if the matrix has too many rows.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool project(warp::Lanes<Width> lanes, Numbers matrix,
                                                         Index start) const {
    int const exponent =
        job.is_float ? load<float>(lanes, matrix, start) : load<double>(lanes, matrix, start);
    if (exponent == not_finite_exponent || exponent == -double_bias) return true;
    double const scale = power_of_two(exponent < double_bias ? exponent : exponent - 1);
    double const rounding = job.is_float ? 0x1p-23 : 0x1p-52;
    bool is_free = false;
    with_translations(job.corners, lanes, matrix, [&](auto const& translations) {
      is_free = job.corners.count > 1 && translations.are_free(64 * rounding * scale);
      if (is_free) translations.remove();
    });
    int const size = is_free ? job.corners.rest() : job.size;
    if (Rows > 0 && size > Rows) return false;
    for (int k = triangle_size(size) + lanes.lane(); k < triangle_size(Rows); k += Width)
      matrix[k] = 0;
    lanes.barrier();
    Numbers const work = matrix.from(triangle_size(job.size > Rows ? job.size : Rows));
    if (!Solver(lanes, matrix, work, size).run(scale, job.is_float ? rounding / 8 : 2 * rounding))
      return true;
    if (is_free)
      with_translations(job.corners, lanes, matrix,
                        [](auto const& translations) { translations.restore(); });
    job.is_float ? store<float>(lanes, matrix, start) : store<double>(lanes, matrix, start);
    return true;
  }

  /// Returns the largest exponent. Many loads are under way before the first is needed.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int load(warp::Lanes<Width> lanes, Numbers matrix,
                                                     Index start) const {
    constexpr int ahead = on_gpu ? 20 : 1;
    Real const* const from = static_cast<Real const*>(job.hessians) + start;
    int const count = triangle_size(job.size);
    int exponent = -double_bias;
    SPOROS_NO_UNROLL
    for (int first = lanes.lane(); first < count; first += ahead * Width) {
      double entries[ahead];
      SPOROS_UNROLL
      for (int i = 0; i < ahead; ++i) {
        int const k = first + (i * Width);
        entries[i] = k < count ? from[Index{k} * interleaved_terms] : 0;
      }
      SPOROS_UNROLL
      for (int i = 0; i < ahead; ++i) {
        if (first + (i * Width) < count) matrix[first + (i * Width)] = entries[i];
        exponent = Kokkos::max(exponent, exponent_of(entries[i]));
      }
    }
    lanes.barrier();
    return lanes.largest(exponent);
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void store(warp::Lanes<Width> lanes, Numbers matrix,
                                         Index start) const {
    Real* const to = static_cast<Real*>(job.hessians) + start;
    SPOROS_UNROLL_BY_4
    for (int k = lanes.lane(); k < triangle_size(job.size); k += Width)
      to[Index{k} * interleaved_terms] = static_cast<Real>(matrix[k]);
  }
};

} // namespace sporos::detail::sparse

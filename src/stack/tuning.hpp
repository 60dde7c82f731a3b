// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/config.hpp>

/// Every number that decides how fast stacks are sampled. None decides a promised result.
/// Times are in ms on an H200, for the large and the small images of docs/performance.md.
namespace sporos::detail::stack::tuning {

/// The most points that a GPU thread takes. With 4 and 8, a sample takes 0.134 and 0.124 (large),
/// or 0.110 and 0.094 (small).
inline constexpr int gpu_steps = 8;

/// The points that a thread of planar.cpp has under way. With 2 and 4, a large sample takes 0.147
/// and 0.124.
inline constexpr int sample_batch = 4;

/// The same in the adjoint, where 4 need more registers and were no faster.
inline constexpr int adjoint_batch = 2;

/// Its teams on a multiprocessor. Four leave each a cache of 1024 lines; with 512, the large
/// adjoint takes 0.07 longer.
template <class Real>
inline constexpr int planar_teams = sizeof(Real) == 4 ? 4 : 3;

/// The points that a CPU thread takes at a time. Not tuned.
inline constexpr int cpu_steps = 1024;

/// Those that go through its vector loops together, while the pixels of as many more are fetched.
/// From 32 to 256, the differences were within the noise.
inline constexpr int cpu_block = 256;

/// Fewer consecutive points on one member go one by one. Vectors win from between 4 and 8.
inline constexpr int cpu_shortest_run = 6;

/// Neighbouring lanes on one member, where the points are stored with the members' axis fastest.
/// With 2, 4 and 8, a large sample takes 0.215, 0.195 and 0.213 if a team takes all the members.
inline constexpr int interleaved_span = 4;

/// The members that a team then takes together, if their number divides by it. That sample then
/// takes 0.155 with 8, and 0.160 with 16.
inline constexpr int interleaved_members = 8;

/// Channels from which a point has a lane for each. Not tuned.
inline constexpr int channels_for_lanes = 8;

/// What a team fills or drains of one member. With 8192, starting the threads outweighed the
/// stores.
inline constexpr Index elements_per_team = 32768;

/// Teams that may be launched in vain, so that one large member among many small ones gets enough.
inline constexpr Index spare_teams = Index{1} << 15;

} // namespace sporos::detail::stack::tuning

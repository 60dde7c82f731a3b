// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/cases.hpp"

#include "softmax/problem.hpp"

#include <sporos/softmax.hpp>

#include <algorithm>
#include <limits>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace perf::softmax {
namespace {

using BrainHalf = Kokkos::Experimental::bhalf_t;

enum class Variant : std::uint8_t {
  forward,
  adjoint,
  log_softmax,
  masked,
  weighted,
  log_masked,
  log_weighted,
  no_scratch,
  left
};

Workload rows_of(int length, int elements) {
  return {"rows-" + std::to_string(length), std::max(elements / length, 1), length, 1};
}

std::vector<Workload> workloads(int scale) {
  auto const part = [&](int count) { return std::max(count / scale, 1); };
  std::vector<Workload> all;
  for (int const length : {8, 100, 1024, 4096, 32768, 50257, 262144, 4194304}) {
    all.push_back(rows_of(length, part(1 << 27)));
  }
  all.push_back({"channels-21", 24, 21, part(262144)});
  all.push_back({"channels-1000", part(64), 1000, scale > 64 ? 32 : 2048});
  all.push_back({"inner-16", part(1024), 8192, 16});
  all.push_back({"first-axis", 1, 32768, part(4096)});
  all.push_back({"segments", 1, part(1 << 24), 8, part(1 << 19)});
  return all;
}

template <class T>
void poison(Array<T***> const& array) {
  Kokkos::deep_copy(Array<T*>(array.data(), array.size()),
                    static_cast<T>(std::numeric_limits<float>::quiet_NaN()));
}

/// Calls `f` with the options that every call on a workload has.
template <class T, class F>
void with_options(Workload const& w, Problem<T> const& p,
                  sporos::Workspace<Memory> const& workspace, F const& f) {
  if (w.segments > 0) {
    f(sporos::axis(1), workspace, sporos::segments(p.offsets), sporos::bounds::skip);
  } else {
    f(sporos::axis(1), workspace);
  }
}

template <class T>
void run_case(Case& run, std::string const& name, Workload const& w, Variant variant) {
  std::string const key = w.name + "/" + std::to_string(w.outer) + "/" + std::to_string(w.size()) +
                          "/" + std::to_string(w.offset) + "/" + std::to_string(sizeof(T));
  auto& p = run.cache().get(key, [&] { return Problem<T>(w); });
  Exec const exec;
  sporos::Workspace<Memory> const workspace;

  // The mask and the weights both leave out the last eighth of the axis.
  bool const is_cut_log = variant == Variant::log_masked || variant == Variant::log_weighted;
  bool const is_cut = is_cut_log || variant == Variant::masked || variant == Variant::weighted;
  int const kept = is_cut ? w.length - (w.length / 8) : w.length;
  Array<bool**> const keep("keep", is_cut ? w.length : 0, 1);
  Array<float**> const weights("weights", is_cut ? w.length : 0, 1);
  Kokkos::deep_copy(Array<bool*>(keep.data(), is_cut ? kept : 0), true);
  Kokkos::deep_copy(Array<float*>(weights.data(), is_cut ? kept : 0), 1.0F);

  // The same memory with its axes reversed.
  auto const left = [&](Array<T***> const& array) {
    return Kokkos::View<T***, Kokkos::LayoutLeft, Memory>(array.data(), w.inner, w.length, w.outer);
  };

  auto const call = [&](Variant which) {
    with_options(w, p, workspace, [&](auto const&... options) {
      switch (which) {
      case Variant::forward: return sporos::softmax(exec, p.y, p.x, options...);
      case Variant::log_softmax: return sporos::log_softmax(exec, p.y, p.x, options...);
      case Variant::masked: return sporos::softmax(exec, p.y, p.x, sporos::mask(keep), options...);
      case Variant::weighted:
        return sporos::softmax(exec, p.y, p.x, sporos::weights(weights), options...);
      case Variant::log_masked:
        return sporos::log_softmax(exec, p.y, p.x, sporos::mask(keep), options...);
      case Variant::log_weighted:
        return sporos::log_softmax(exec, p.y, p.x, sporos::weights(weights), options...);
      case Variant::no_scratch:
        return sporos::softmax(exec, p.y, p.x, sporos::scratch_budget(0), options...);
      case Variant::left: return sporos::softmax(exec, left(p.y), left(p.x), options...);
      default: return sporos::softmax_adjoint(exec, p.dx, p.y, p.dy, sporos::overwrite, options...);
      }
    });
  };
  bool const is_adjoint = variant == Variant::adjoint;
  auto const& result = is_adjoint ? p.dx : p.y;
  if (is_adjoint) call(Variant::forward);
  poison(result);
  call(variant);
  Checked const forward =
      is_cut_log || variant == Variant::log_softmax ? Checked::log_softmax : Checked::softmax;
  run.check(count_wrong(p, is_adjoint ? Checked::adjoint : forward, kept));
  if (!name.starts_with("softmax_near/"))
    run.label = description(w, name, flatten(result), is_adjoint);
  run.report("workspace_bytes", static_cast<double>(workspace.bytes()));
  run.time((is_adjoint ? 3.0 : 2.0) * w.size() * sizeof(T), [&] { call(variant); });
}

template <class T>
void add(Suite& suite, std::string const& name, Workload const& w,
         Variant variant = Variant::forward) {
  suite.add(name, [=](Case& run) { run_case<T>(run, name, w, variant); });
}

void add_neighbours(Suite& suite, Workload const& w) {
  std::string const prefix = "softmax_near/" + w.name + "/";
  add<float>(suite, prefix + "log_softmax", w, Variant::log_softmax);
  add<float>(suite, prefix + "mask", w, Variant::masked);
  add<float>(suite, prefix + "weights", w, Variant::weighted);
  add<float>(suite, prefix + "log_mask", w, Variant::log_masked);
  add<float>(suite, prefix + "log_weights", w, Variant::log_weighted);
  add<float>(suite, prefix + "no_scratch", w, Variant::no_scratch);
  Workload changed = w;
  changed.offset = 1;
  add<float>(suite, prefix + "unaligned", changed);
  changed = w;
  (w.inner > 1 ? changed.inner : changed.length) += 1;
  add<float>(suite, prefix + "odd", changed);
  add<double>(suite, prefix + "double", w);
  changed = w;
  std::swap(changed.outer, changed.inner);
  add<float>(suite, prefix + "left", changed, Variant::left);
}

/// How rows of a length are launched, leaving out what grows smoothly with it.
std::string method_for(int length, int elements) {
  Workload const w = rows_of(length, elements);
  Array<float**> const unread(nullptr, w.outer, w.length);
  auto const report = sporos::softmax_launch(Exec(), unread, unread);
  return report.strategy + std::to_string(report.team_size) + "/" +
         std::to_string(report.teams_per_cluster);
}

/// Each power of two up to 2^22, and each length at which the launch changes, with its neighbours.
std::set<int> swept_lengths(int elements) {
  std::set<int> lengths{1, 3, 5, 7, 33, 65};
  for (int power = 2; power <= 1 << 22; power *= 2) {
    lengths.insert(power);
    int low = power / 2;
    std::string const before = method_for(low, elements);
    if (low < 4 || method_for(power, elements) == before) continue;
    for (int step = low / 2; step >= 4; step /= 2) {
      if (method_for(low + step, elements) == before) low += step;
    }
    lengths.insert({low - 1, low, low + 1, low + 4});
  }
  return lengths;
}

} // namespace

void add_cases(Suite& suite) {
  for (auto const& w : workloads(suite.scale())) {
    std::string const prefix = "softmax/" + w.name + "/";
    add<float>(suite, prefix + "forward", w);
    add<float>(suite, prefix + "adjoint", w, Variant::adjoint);
    if constexpr (sizeof(BrainHalf) == 2) {
      add<BrainHalf>(suite, prefix + "bfloat16", w);
      add<BrainHalf>(suite, prefix + "bfloat16_adjoint", w, Variant::adjoint);
    }
    add_neighbours(suite, w);
  }
  int const elements = (1 << 27) / suite.scale();
  for (int const length : swept_lengths(elements)) {
    add<float>(suite, "softmax_lengths/" + std::to_string(length) + "/forward",
               rows_of(length, elements));
  }
}

} // namespace perf::softmax

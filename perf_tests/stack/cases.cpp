// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "stack/cases.hpp"

#include "stack/images.hpp"
#include "stack/particles.hpp"

#include <sporos/stack.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace perf::stack {
namespace {

enum class Variant : std::uint8_t { batched, picked_32, picked_64, in_kernel, texture };

template <class Index>
Array<Index**> members_of_points(Workload const& w) {
  int const each = w.side * w.side;
  Array<Index**> const which("which", w.images, each);
  Kokkos::parallel_for(
      "perf::which", Range(0, w.points()), KOKKOS_LAMBDA(int n) { which.data()[n] = n / each; });
  return which;
}

template <class T>
struct Interpolate {
  typename sporos::Stack<T**>::device_type images;

  KOKKOS_FUNCTION T operator()(int i, T row, T column) const {
    return sporos::interpolate(images(i), bilinear, row, column);
  }
};

struct Fetch {
  sporos::TextureStack<float**>::device_type textures;

  KOKKOS_FUNCTION float operator()(int i, float row, float column) const {
    return textures(i)(row, column);
  }
};

/// A user's own kernel, with one point a thread.
template <class Read>
void sample_by(Read const& read, Images<float> const& p) {
  auto const* const x = p.coords.data();
  auto* const out = p.out.data();
  int const each = p.out.extent_int(1);
  Kokkos::parallel_for(
      "perf::sample_by", Range(0, p.out.size()),
      KOKKOS_LAMBDA(int n) { out[n] = read(n / each, x[2 * n], x[(2 * n) + 1]); });
}

/// The grid covers this share of an image.
constexpr double covered = 0.7 * 0.7 * 0.9;

template <class T>
Images<T>& images_of(Case& run, Workload const& w) {
  std::string const key = w.name + std::to_string(w.side) + std::to_string(w.offset) +
                          std::to_string(sizeof(T)) + (w.left ? "left" : "");
  return run.cache().get(key, [&] { return Images<T>(w); });
}

template <class T>
void run_calls(Case& run, std::string const& name, Workload const& w, Variant variant,
               bool is_adjoint) {
  auto const& p = images_of<T>(run, w);
  sporos::Workspace<Memory> const workspace;
  auto const narrow = variant == Variant::picked_32 ? members_of_points<int>(w) : Array<int**>();
  auto const wide = variant == Variant::picked_64 ? members_of_points<long>(w) : Array<long**>();
  auto const call = [&](bool back) {
    auto const with = [&](auto const& which) {
      auto const skip = sporos::bounds::skip;
      if (!back)
        return sporos::sample(Exec(), p.out, p.stack, which, p.coords, bilinear, workspace, skip);
      sporos::sample_adjoint(Exec(), p.gradient, p.d_coords, p.stack, which, p.coords, p.d_out,
                             bilinear, workspace, skip, sporos::overwrite);
    };
    if (variant == Variant::batched) return with(sporos::none);
    variant == Variant::picked_32 ? with(narrow) : with(wide);
  };
  Kokkos::deep_copy(Array<T*>(p.out.data(), p.out.size()), 9);
  call(false);
  run.check(p.count_wrong(false, 1e-3));
  if (is_adjoint) {
    call(true);
    run.check(p.count_wrong(true, 1e-3));
    run.check(std::abs(p.product() - p.gradient_product()) > 1e-5 * std::sqrt(w.points()) ? 1 : 0);
  }
  if (name.starts_with("stack/")) run.label = description(w, name, p, is_adjoint);
  // The adjoint also clears the gradient, and then reads and writes the part that is covered.
  double const numbers = is_adjoint ? (5.0 * w.points()) + ((1 + 3 * covered) * p.pixel_count)
                                    : (3.0 * w.points()) + (covered * p.pixel_count);
  run.time((numbers * sizeof(T)) + (4.0 * narrow.size()) + (8.0 * wide.size()),
           [&] { call(is_adjoint); });
}

void run_own_kernel(Case& run, Workload const& w, Variant variant) {
  auto const& p = images_of<float>(run, w);
  bool const is_texture = variant == Variant::texture;
  sporos::TextureStack<float**> const textures("textures", bilinear, is_texture ? w.images : 0);
  for (int i = 0; i < textures.size(); ++i) textures.set(Exec(), i, p.stack.get(i));
  auto const call = [&] {
    is_texture ? sample_by(Fetch{textures.device()}, p)
               : sample_by(Interpolate<float>{p.stack.device()}, p);
  };
  Kokkos::deep_copy(Array<float*>(p.out.data(), p.out.size()), 9);
  call();
  run.check(p.count_wrong(false, is_texture ? 1.0 / 64 : 1e-3));
  run.time(((3.0 * w.points()) + (covered * p.pixel_count)) * sizeof(float), call);
}

template <class T>
void add_pair(Suite& suite, std::string const& prefix, Workload const& w,
              Variant variant = Variant::batched) {
  for (bool const is_adjoint : {false, true}) {
    std::string const name = prefix + (is_adjoint ? "adjoint" : "sample");
    suite.add(name, [=](Case& run) { run_calls<T>(run, name, w, variant, is_adjoint); });
  }
}

void add_workload(Suite& suite, Workload const& w) {
  std::string const prefix = "stack/" + w.name + "/";
  add_pair<float>(suite, prefix, w);
  suite.add(prefix + "interpolate", [=](Case& run) { run_own_kernel(run, w, Variant::in_kernel); });
  suite.add(prefix + "texture", [=](Case& run) { run_own_kernel(run, w, Variant::texture); });

  std::string const near = "stack_near/" + w.name + "/";
  add_pair<float>(suite, near + "which_", w, Variant::picked_32);
  add_pair<float>(suite, near + "which64_", w, Variant::picked_64);
  add_pair<double>(suite, near + "double_", w);
  add_pair<float>(suite, near + "odd_", {w.name, w.images, w.shortest, w.longest, w.side + 1});
  add_pair<float>(suite, near + "unaligned_", {w.name, w.images, w.shortest, w.longest, w.side, 1});
  add_pair<float>(suite, near + "left_",
                  {w.name, w.images, w.shortest, w.longest, w.side, 0, true});
}

struct Five {
  KOKKOS_FUNCTION int operator()(int /*position*/) const { return 5; }
};

/// Replaces a member of 32 x 32 by one of its own size, or by one that needs new storage. The
/// latter also frees the old one, which a stack would otherwise put off for longer the larger it
/// is.
void run_replacement(Case& run, int slots, bool resizes) {
  Array<float**> const pixels("pixels", 33, 32);
  Kokkos::deep_copy(pixels, 5);
  auto const& stack = run.cache().get("slots" + std::to_string(slots), [&] {
    sporos::Stack<float**> const full("stack", slots);
    for (int k = 0; k < slots; ++k) full.set(Exec(), k, Array<float**>(pixels.data(), 32, 32));
    return full;
  });
  int turn = 0;
  auto const call = [&] {
    int const slot = static_cast<int>(random_bits(Stream::indices, turn++) % slots);
    int const rows = stack.get(slot).extent_int(0);
    stack.set(Exec(), slot, Array<float**>(pixels.data(), resizes ? 65 - rows : rows, 32));
    if (resizes) stack.reclaim(Exec());
    return slot;
  };
  auto const member = stack.get(call());
  run.check(count_wrong(flatten(Array<float*>(member.data(), member.size())), Five{}));
  run.time(2.0 * 32 * 32 * sizeof(float), call);
}

/// The share of that which is the allocator's: one of as many plain Views is made anew.
void run_reallocation(Case& run, int slots) {
  auto const make = [](int rows) {
    return Array<float**>(Kokkos::view_alloc(Exec(), Kokkos::WithoutInitializing, "view"), rows,
                          32);
  };
  auto& views = run.cache().get("views" + std::to_string(slots), [&] {
    std::vector<Array<float**>> all(slots);
    for (auto& view : all) view = make(32);
    return all;
  });
  int turn = 0;
  auto const call = [&] {
    auto& view = views[random_bits(Stream::indices, turn++) % slots];
    float const* const old = view.data();
    view = make(65 - view.extent_int(0));
    return view.data() != old;
  };
  run.check(call() ? 0 : 1);
  run.time(0, call);
}

void add_deposits(Suite& suite, std::string const& name, int patches, int side, int per_cell) {
  auto const add = [&](std::string const& variant, auto const& bind) {
    suite.add("stack_deposit/" + name + "/" + variant, [=](Case& run) {
      auto const& p = run.cache().get(name, [&] { return Particles(patches, side, per_cell); });
      auto const call = bind(p);
      sporos::fill(Exec(), p.patches, 0);
      call();
      run.check(p.count_wrong());
      run.time((20.0 + (8.0 / per_cell)) * static_cast<double>(p.q.size()), call);
    });
  };
  add("deposit", [](Particles const& p) {
    return [&p] {
      sporos::deposit(Exec(), p.patches, p.which, p.x, p.q, shape, sporos::bounds::skip);
    };
  });
  add("atomic_loop", [](Particles const& p) { return [&p] { p.add_by_hand(p.patches); }; });
  add("accumulator", [](Particles const& p) {
    return
        [&p, accumulator = sporos::Accumulator(Exec(), p.patches)] { p.add_through(accumulator); };
  });
}

} // namespace

void add_cases(Suite& suite) {
  auto const part = [&](int count) { return std::max(count / suite.scale(), 1); };
  add_workload(suite, {"large", part(256), 256, 1024, 256});
  add_workload(suite, {"small", part(4096), 32, 128, 64});
  for (int const slots : {16, std::max(part(65536), 17)}) {
    std::string const prefix = "stack_replace/" + std::to_string(slots) + "/";
    suite.add(prefix + "same_size", [=](Case& run) { run_replacement(run, slots, false); });
    suite.add(prefix + "other_size", [=](Case& run) { run_replacement(run, slots, true); });
    suite.add(prefix + "plain_view", [=](Case& run) { run_reallocation(run, slots); });
  }
  int const side = suite.scale() > 64 ? 16 : 64;
  add_deposits(suite, "4-a-cell", part(64), side, 4);
  add_deposits(suite, "64-a-cell", part(4), side, 64);
}

} // namespace perf::stack

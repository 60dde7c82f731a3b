// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// Images of random sizes, each sampled on a rotated grid. perf_tests/peers/stack/workload.py makes
// the same.

#include "harness/arrays.hpp"

#include <sporos/stack.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

namespace perf::stack {

inline constexpr sporos::Sampler bilinear{.border = sporos::Border::zero,
                                          .coordinates = sporos::Coordinates::edges};

struct Workload {
  std::string name;
  int images;
  int shortest; ///< side of an image
  int longest;
  int side; ///< of the grid
  int offset = 0;
  bool left = false; ///< whether the arrays over the points are in LayoutLeft

  [[nodiscard]] int points() const { return images * side * side; }
  [[nodiscard]] int extent(int image, int axis) const {
    return shortest + static_cast<int>(random_bits(Stream::indices, (2 * image) + axis) %
                                       static_cast<unsigned>(longest - shortest + 1));
  }
};

template <class Data>
using Strided = Array<Data, Kokkos::LayoutStride>;

template <class T>
class Images {
public:
  explicit Images(Workload const& w)
      : stack("images", w.images), storage_(w.offset), first_("first", w.images + 1) {
    auto const first = Kokkos::create_mirror_view(first_);
    Array<T*> const pixels("pixels", w.longest * w.longest);
    for (int i = 0; i < w.images; ++i) {
      first(i + 1) = first(i) + (w.extent(i, 0) * w.extent(i, 1));
      stack.set(Exec(), i, Array<T**>(pixels.data(), w.extent(i, 0), w.extent(i, 1)));
    }
    pixel_count = first(w.images);
    Kokkos::deep_copy(first_, first);
    gradient = sporos::zeros_like(Exec(), stack);
    coords = pairs(w);
    d_coords = pairs(w);
    out = singles(w);
    d_out = singles(w);
    draw(w.side);
  }

  void draw(int side) const {
    auto const images = stack.device();
    auto const first = first_;
    over_pixels(KOKKOS_LAMBDA(int i, int p) {
      images(i).data()[p] = static_cast<T>(random_value(Stream::values, first(i) + p)) / 256;
      return 0.0;
    });
    auto const x = coords;
    auto const incoming = d_out;
    over_points(KOKKOS_LAMBDA(int i, int k) {
      double const u = (1.4 * static_cast<double>(int{k / side}) / (side - 1)) - 0.7;
      double const v = (1.4 * (k % side) / (side - 1)) - 0.7;
      x(i, k, 0) = static_cast<T>((0.9 * u) - (0.3 * v));
      x(i, k, 1) = static_cast<T>((0.3 * u) + (0.9 * v));
      incoming(i, k) =
          static_cast<T>(random_value(Stream::old_values, (i * side * side) + k)) / 256;
      return 0.0;
    });
  }

  /// The sum of `f(image, point)`.
  template <class F>
  double over_points(F const& f) const { // NOLINT(modernize-use-nodiscard)
    int const each = out.extent_int(1);
    double total = 0;
    Kokkos::parallel_reduce(
        "perf::over_points", Range(0, out.size()),
        KOKKOS_LAMBDA(int n, double& sum) { sum += f(n / each, n % each); }, total);
    return total;
  }

  /// The sum of `f(image, pixel)`.
  template <class F>
  double over_pixels(F const& f) const { // NOLINT(modernize-use-nodiscard)
    constexpr int lanes = on_host ? 1 : 1024;
    auto const first = first_;
    double total = 0;
    Kokkos::parallel_reduce(
        "perf::over_pixels", Range(0, stack.size() * lanes),
        KOKKOS_LAMBDA(int n, double& sum) {
          int const i = n / lanes;
          for (int p = n % lanes; p < first(i + 1) - first(i); p += lanes) sum += f(i, p);
        },
        total);
    return total;
  }

  /// Compares the samples, or the coordinates' gradient, with bilinear interpolation by hand.
  [[nodiscard]] std::int64_t count_wrong(bool is_adjoint, double tolerance) const {
    auto const images = stack.device();
    auto const x = coords;
    auto const dx = d_coords;
    auto const values = is_adjoint ? d_out : out;
    return static_cast<std::int64_t>(over_points(KOKKOS_LAMBDA(int i, int k) {
      auto const image = images(i);
      double const row = (((x(i, k, 0) + 1.0) * image.extent(0)) - 1) / 2;
      double const column = (((x(i, k, 1) + 1.0) * image.extent(1)) - 1) / 2;
      auto const r = static_cast<int>(row);
      auto const c = static_cast<int>(column);
      double const s = row - r;
      double const t = column - c;
      double const above = ((1 - t) * image(r, c)) + (t * image(r, c + 1));
      double const below = ((1 - t) * image(r + 1, c)) + (t * image(r + 1, c + 1));
      double error = values(i, k) - ((1 - s) * above) - (s * below);
      if (is_adjoint) {
        bool const on_a_kink = s < tolerance || s > 1 - tolerance;
        error =
            on_a_kink ? 0 : (2 * dx(i, k, 0) / image.extent(0)) - (values(i, k) * (below - above));
      }
      return Kokkos::fabs(error) <= tolerance ? 0.0 : 1.0;
    }));
  }

  /// The samples times `d_out`. It equals the pixels times their gradient.
  [[nodiscard]] double product() const {
    auto const a = out;
    auto const b = d_out;
    return over_points(KOKKOS_LAMBDA(int i, int k) { return double{a(i, k)} * b(i, k); });
  }

  [[nodiscard]] double gradient_product() const {
    auto const a = stack.device();
    auto const b = gradient.device();
    return over_pixels(
        KOKKOS_LAMBDA(int i, int p) { return double{a(i).data()[p]} * b(i).data()[p]; });
  }

  [[nodiscard]] double slope_size() const {
    auto const dx = d_coords;
    return over_points(KOKKOS_LAMBDA(int i, int k) {
      return double{Kokkos::fabs(dx(i, k, 0)) + Kokkos::fabs(dx(i, k, 1))};
    });
  }

  sporos::Stack<T**> stack;
  sporos::Stack<T**> gradient;
  Strided<T***> coords;
  Strided<T***> d_coords;
  Strided<T**> out;
  Strided<T**> d_out;
  int pixel_count = 0;

private:
  Strided<T***> pairs(Workload const& w) {
    int const n = w.side * w.side;
    return Strided<T***>(storage_.make<Array<T*>>(2 * w.points()).data(),
                         w.left ? Kokkos::LayoutStride(w.images, 1, n, w.images, 2, w.points())
                                : Kokkos::LayoutStride(w.images, 2 * n, n, 2, 2, 1));
  }

  Strided<T**> singles(Workload const& w) {
    int const n = w.side * w.side;
    return Strided<T**>(storage_.make<Array<T*>>(w.points()).data(),
                        Kokkos::LayoutStride(w.images, w.left ? 1 : n, n, w.left ? w.images : 1));
  }

  Storage storage_;
  Array<int*> first_; ///< each image's place in the stream of random numbers
};

/// JSON from which a peer makes the inputs, and checks that its result agrees with this one.
template <class T>
std::string description(Workload const& w, std::string const& name, Images<T> const& images,
                        bool is_adjoint) {
  std::ostringstream text;
  text.precision(10);
  text << R"({"case": ")" << name << R"(", "adjoint": )" << std::boolalpha << is_adjoint
       << R"(, "images": )" << w.images << R"(, "shortest": )" << w.shortest << R"(, "longest": )"
       << w.longest << R"(, "side": )" << w.side << R"(, "product": )" << images.product()
       << R"(, "slope_size": )" << (is_adjoint ? images.slope_size() : 0) << "}";
  return text.str();
}

} // namespace perf::stack

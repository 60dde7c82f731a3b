// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Holds pictures of different sizes in one stack, rotates each by an angle of its own, recovers the
// angles from the pictures by gradient descent, and turns the pictures back.

#include "common/picture.hpp"
#include "common/program.hpp"
#include "rotate_images/rotation.hpp"

#include <sporos/stack.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <stdexcept>

namespace examples {
namespace {

constexpr char const* usage =
    "usage: rotate_images [--output=FOLDER] [PICTURE...]\n"
    "Each PICTURE is a PGM or PPM file. Without any, the example makes three.\n"
    "It writes each one rotated and restored into FOLDER (default: rotated).\n";

constexpr double degree = std::numbers::pi / 180;

Picture make_waves(int rows, int columns, int channels) {
  Picture picture{rows, columns, channels, 255, {}};
  for (int n = 0; n < rows * columns * channels; ++n) {
    int const row = n / channels / columns;
    int const column = n / channels % columns;
    double const wave = std::sin((0.3 * row) + (n % channels)) + std::cos(0.002 * column * column);
    picture.values.push_back(std::lround(127.5 + (60 * wave)));
  }
  return picture;
}

/// A grey picture fills every channel, through a stride of 0.
void load(Exec const& exec, Images const& images, int slot, Picture const& picture, int channels) {
  Kokkos::LayoutStride const layout(picture.rows, picture.columns * picture.channels,
                                    picture.columns, picture.channels, channels,
                                    picture.channels > 1 ? 1 : 0);
  using Stored = Kokkos::View<std::uint16_t const***, Kokkos::LayoutStride, Kokkos::HostSpace>;
  images.set(exec, slot, Stored(picture.values.data(), layout));
}

void save(Exec const& exec, Images::member_type const& image, Picture picture,
          std::filesystem::path path) {
  std::vector<double> const values =
      to_host(exec, Kokkos::View<double*>(image.data(), image.size()));
  std::size_t const step = image.extent(2) / picture.channels;
  for (std::size_t n = 0; n < picture.values.size(); ++n)
    picture.values[n] = std::lround(std::clamp<double>(values[n * step], 0, picture.white));
  path += picture.channels == 3 ? ".ppm" : ".pgm";
  std::ofstream file(path, std::ios::binary);
  if (!(file << encode_picture(picture) << std::flush))
    throw std::runtime_error(path.string() + ": the file cannot be written");
}

/// Channel 0 of each image at one point.
std::vector<double> probe(Exec const& exec, Images const& images, int channels) {
  Kokkos::View<double**, Kokkos::LayoutLeft> const colours("colours", images.size(), channels);
  auto const points = to_device(exec, "points", std::vector(images.size(), Point{10.25, 20.75}));
  sporos::sample(exec, colours, images, points, sporos::Sampler{});
  return to_host(exec, Kokkos::View<double*>(colours.data(), images.size()));
}

void run(Exec const& exec, std::vector<std::string> names, std::filesystem::path const& folder) {
  std::vector<Picture> pictures;
  std::transform(names.begin(), names.end(), std::back_inserter(pictures), read_picture);
  if (names.empty()) {
    pictures = {make_waves(61, 80, 1), make_waves(128, 45, 1), make_waves(100, 150, 3)};
    names.assign(3, "waves");
  }
  int const count = static_cast<int>(pictures.size());
  int const channels = std::ranges::max(pictures, {}, &Picture::channels).channels;

  Images const images("pictures", count);
  std::vector<double> angles;
  for (int i = 0; i < count; ++i) {
    load(exec, images, i, pictures[i], channels);
    angles.push_back((i % 2 == 0 ? 1 : -1) * (20 - (3 * (i % 7))) * degree);
  }
  Images const rotated = rotate(exec, images, to_device(exec, "angles", angles), 1);
  Angles const found = Recovery(exec, images, rotated, channels).run();
  Images const restored = rotate(exec, rotated, found, -1);

  std::filesystem::create_directories(folder);
  std::vector<double> const recovered = to_host(exec, found);
  std::vector<double> const probed = probe(exec, images, channels);
  print("execution space", Exec::name());
  for (int i = 0; i < count; ++i) {
    std::string const image = "image " + std::to_string(i);
    auto const& values = pictures[i].values;
    print(image, names[i]);
    print(image + " rows", pictures[i].rows);
    print(image + " columns", pictures[i].columns);
    print(image + " mean",
          total({values.begin(), values.end()}) / static_cast<double>(values.size()));
    print(image + " at (10.25, 20.75)", probed[i]);
    print(image + " rotated by degrees", std::round(angles[i] / degree));
    print(image + " recovered degrees", std::round(1e4 * recovered[i] / degree) / 1e4);
    std::string const stem =
        std::to_string(i) + "-" + std::filesystem::path(names[i]).stem().string();
    save(exec, rotated.get(i), pictures[i], folder / (stem + "-rotated"));
    save(exec, restored.get(i), pictures[i], folder / (stem + "-restored"));
  }
  print("pictures written to", folder.string());
}

} // namespace
} // namespace examples

int main(int argc, char** argv) {
  using namespace examples;
  return run_main_with(argc, argv, usage, [](Exec const& exec, std::vector<std::string> arguments) {
    std::string folder = "rotated";
    std::erase_if(arguments, [&](std::string const& argument) {
      bool const is_output = argument.starts_with("--output=");
      if (is_output) folder = argument.substr(argument.find('=') + 1);
      return is_output;
    });
    auto const is_option = [](std::string const& argument) { return argument.starts_with('-'); };
    if (folder.empty() || std::ranges::any_of(arguments, is_option)) return false;
    run(exec, arguments, folder);
    return true;
  });
}

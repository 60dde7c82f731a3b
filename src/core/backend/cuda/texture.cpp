// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "core/backend/texture.hpp"

#include <sporos/core/backend/which.hpp>
#include <sporos/core/errors.hpp>

#include "core/messages.hpp"

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <variant>

namespace sporos::detail {

#ifdef SPOROS_BACKEND_CUDA

namespace {

void require_texture_call(Context const& context, cudaError_t status) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError()); // It is reported here, not by the next kernel.
  if (status == cudaErrorMemoryAllocation)
    fail<MemoryError>(context.function(), "there is not enough memory for a texture");
  fail<Error>(context.function(), cudaGetErrorString(status));
}

Kokkos::Cuda const& cuda_of(Context const& context) {
  return std::get<Kokkos::Cuda>(context.instance());
}

/// Owns a texture, and shows its memory to Kokkos Tools.
struct OwnedTexture : Texture {
  std::string label;
  int device = 0;

  OwnedTexture() = default;
  OwnedTexture(OwnedTexture const&) = delete;
  OwnedTexture& operator=(OwnedTexture const&) = delete;

  ~OwnedTexture() {
    if (pixels == nullptr) return;
    cudaSetDevice(device);
    cudaDeviceSynchronize();
    Kokkos::Tools::deallocateData(space(), label, pixels, bytes());
    if (object != 0) cudaDestroyTextureObject(static_cast<cudaTextureObject_t>(object));
    cudaFreeArray(static_cast<cudaArray_t>(pixels));
  }

  static Kokkos::Tools::SpaceHandle space() {
    return Kokkos::Tools::make_space_handle(Kokkos::CudaSpace::name());
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = sizeof(float);
    for (int d = 0; d < format.dims; ++d) total *= format.extent[d];
    return total;
  }
};

} // namespace

std::array<Index, 3> largest_texture(Context const& context, int dims) {
  cudaDeviceProp const& device = cuda_of(context).cuda_device_prop();
  if (dims == 1) return {device.maxTexture1D};
  if (dims == 2) return {device.maxTexture2D[0], device.maxTexture2D[1]};
  return {device.maxTexture3D[0], device.maxTexture3D[1], device.maxTexture3D[2]};
}

std::shared_ptr<Texture const> make_texture(Context const& context, std::string const& label,
                                            TextureFormat const& format) {
  auto texture = std::make_shared<OwnedTexture>();
  texture->format = format;
  texture->label = label;
  texture->device = cuda_of(context).cuda_device();
  require_texture_call(context, cudaSetDevice(texture->device));

  cudaChannelFormatDesc const channel = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  auto const& extent = format.extent;
  require_texture_call(context,
                       cudaMalloc3DArray(&resource.res.array.array, &channel,
                                         make_cudaExtent(extent[0], extent[1], extent[2])));
  texture->pixels = resource.res.array.array;
  Kokkos::Tools::allocateData(OwnedTexture::space(), label, texture->pixels, texture->bytes());

  cudaTextureDesc reading{};
  std::fill_n(reading.addressMode, format.dims,
              format.zero_border ? cudaAddressModeBorder : cudaAddressModeClamp);
  std::fill(reading.addressMode + format.dims, reading.addressMode + 3, cudaAddressModeClamp);
  reading.filterMode = format.linear ? cudaFilterModeLinear : cudaFilterModePoint;
  reading.readMode = cudaReadModeElementType;
  cudaTextureObject_t object = 0;
  require_texture_call(context, cudaCreateTextureObject(&object, &resource, &reading, nullptr));
  texture->object = static_cast<Index>(object);
  return texture;
}

void write_texture(Context const& context, Texture const& texture, float const* pixels) {
  auto const extent = [&](int d) { return std::max<std::size_t>(texture.format.extent[d], 1); };
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(const_cast<float*>(pixels), extent(0) * sizeof(float),
                                    extent(0), extent(1));
  copy.dstArray = static_cast<cudaArray_t>(texture.pixels);
  copy.extent = make_cudaExtent(extent(0), extent(1), extent(2));
  copy.kind = cudaMemcpyDefault;
  require_texture_call(context, cudaSetDevice(cuda_of(context).cuda_device()));
  require_texture_call(context, cudaMemcpy3DAsync(&copy, cuda_of(context).cuda_stream()));
}

#endif

} // namespace sporos::detail

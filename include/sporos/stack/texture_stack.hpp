// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/stack/detail/texture_table.hpp>
#include <string>
#include <utility>

namespace sporos {

/// A stack of read-only images with one sampler: `textures(k)(row, col)` in a kernel. In CUDA's
/// memory they are hardware textures, whose linear weights have 8 fractional bits.
template <class DataType, int Rank = 1,
          MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class TextureStack : private Stack<DataType, Rank, Space> {
  using Software = Stack<DataType, Rank, Space>;
  static constexpr int dims = Software::member_rank;
  static_assert(std::same_as<typename Software::value_type, float> && dims <= 3 &&
                    Software::member_type::rank_dynamic() == dims,
                "sporos: a TextureStack holds float*, float** or float***");

public:
  static constexpr bool in_hardware = detail::has_textures<Space>;
  using device_type = detail::stack::DeviceTextures<Rank, dims, in_hardware>;
  using typename Software::memory_space;
  using typename Software::Slot;

  using Software::bytes;
  using Software::clear;
  using Software::extent;
  using Software::label;
  using Software::rank;
  using Software::reclaim;
  using Software::resize;
  using Software::size;

  TextureStack() = default;

  template <detail::stack::Subscript... Extents>
  TextureStack(std::string label, Sampler const& sampler, Extents... extents)
      : Software(std::move(label), extents...), sampler_(sampler) {}

  [[nodiscard]] Sampler const& sampler() const { return sampler_; }
  [[nodiscard]] device_type device() const { return {this->table(), sampler_}; }

  /// Copies `image` into a slot, from any memory space and layout, converting it to `float`.
  template <ExecutionSpace Exec, InputArray View>
  void set(Exec const& exec, Slot const& slot, View const& image) const {
    using namespace detail::stack;
    static_assert(detail::rank_of<View> == dims && parts_of<detail::Element<View>> == 1,
                  "sporos: the image must have the textures' rank, and one number a pixel");
    if constexpr (in_hardware) {
      detail::Context context = Software::call("TextureStack::set", exec);
      Index const number = this->table().locate(context.function(), slot.at);
      detail::Array from = describe_member(image);
      require_texture_fits(context, from);
      if constexpr (!detail::can_access<Exec, typename View::memory_space>) {
        detail::Array const staging = texture_staging(context, from);
        copy_from<typename View::memory_space>(exec, context, staging, from);
        from = staging;
      }
      set_texture(context, this->table(), number, packed(context, detail::Type::float32, from),
                  sampler_);
    } else {
      Software::set(exec, slot, image);
    }
  }

private:
  Sampler sampler_;
};

} // namespace sporos

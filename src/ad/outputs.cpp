// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a call over terms does to its outputs before and after its kernel.

#include <sporos/ad/detail/sum/driver.hpp>

#include "ad/marks.hpp"
#include "ad/tuning.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"

#include <utility>

namespace sporos::detail::ad {
namespace {

void copy_marked(Context const& context, Array const& to, Array const& from, Array const& mask) {
  Scalars const target(to);
  Scalars const source(from);
  bool const* const is_marked = mask.as<bool const>();
  for_each_element(
      context, "fixed_rows",
      KOKKOS_LAMBDA(Offsets<3> const& at) {
        if (is_marked[at[0]]) target.assign(at[1], source, at[2]);
      },
      mask, to, from);
}

} // namespace

void require_mark_for_each_row(char const* function, Array const& mask, Index rows) {
  if (mask.shape.size() == rows) return;
  fail<ShapeError>(function, mask.name, " has shape ", mask.shape, ", but there are ", rows,
                   " rows to mark");
}

Array marks_for(Array const& target, Array const& mask, Index first) {
  Array marks = mask.slice(0, first, target.shape.size());
  marks.shape = target.shape;
  marks.stride = packed_strides(target.shape, row_major_order(target.shape));
  for (Index& stride : marks.stride) stride *= mask.stride[0];
  return marks;
}

void SumDriver::fix_rows(Array const& mask, std::vector<Array> const& targets) {
  Index rows = 0;
  for (Array const& target : targets) rows += target.shape.size();
  require_mark_for_each_row(context_.function(), mask, rows);
  Index first = 0;
  for (Array const& target : targets) {
    fixed_rows_.push_back(
        {target, marks_for(target, mask, first), temporary_like(context_, target.type, target)});
    first += target.shape.size();
  }
}

void SumDriver::restore_fixed_rows() const {
  for (auto const& [target, mask, kept] : fixed_rows_) copy_marked(context_, target, kept, mask);
}

void SumDriver::run_in_batches(Index batch, std::function<void(Pass, Index, Index)> then) {
  batch_ = batch;
  after_batch_ = std::move(then);
}

void SumDriver::end_batch(Pass pass, Index first, Index count) const {
  if (after_batch_) after_batch_(pass, first, count);
}

bool SumDriver::keep_outputs(int leaves) {
  Index bytes = 0;
  for (Use const& output : outputs_)
    bytes += output.array.shape.size() * size_of(output.array.type);
  Index const runs = terms() * settings_.directions;
  if (runs == 0 || bytes > tuning::kept_outputs_budget ||
      bytes / runs > tuning::kept_bytes_per_term + (tuning::kept_bytes_per_leaf * leaves))
    return false;
  for (Use& output : outputs_) output.kept = converted(context_, output.array.type, output.array);
  return true;
}

void SumDriver::restore_outputs() {
  for (Use const& output : outputs_) {
    if (output.kept) copy(context_, output.array, output.kept);
  }
}

void SumDriver::clear_outputs() const {
  for (auto const& clear : struct_clearings_) clear();
  for (Use const& output : outputs_) {
    bool const holds_structs = output.array.type == Type::uint8;
    if (output.is_gradient && !holds_structs) fill(context_, output.array, 0);
  }
}

void SumDriver::start_writing() {
  if (std::exchange(has_started_, true)) return;
  if (settings_.overwrite) clear_outputs();
  for (auto const& [target, mask, kept] : fixed_rows_) copy_marked(context_, kept, target, mask);
}

} // namespace sporos::detail::ad

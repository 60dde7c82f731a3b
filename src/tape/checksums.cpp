// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tape/checksums.hpp"

#include <sporos/core/detail/launcher.hpp>

#include "core/checksum.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "tape/tuning.hpp"

#include <algorithm>
#include <sstream>

namespace sporos::detail::tape {

/// Of the comparisons that find a difference for one flag, only the first writes it.
struct CompareSums {
  struct Pair {
    std::uint64_t const* a;
    std::uint64_t const* b;
    std::uint64_t* flag;
    std::uint64_t number;
  };

  Pair list[tuning::comparisons_per_launch];
  int count;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Pair const own = list[i];
    if (*own.a == *own.b) return;
    for (Index j = 0; j < i; ++j) {
      if (list[j].flag == own.flag && *list[j].a != *list[j].b) return;
    }
    if (*own.flag == 0) *own.flag = own.number;
  }
};

Checksum Checksums::blank(Context const& context) {
  constexpr Index count = tuning::checksums_per_block;
  if (!block_ || used_ == count) {
    block_ = pool_.take(count * sizeof(std::uint64_t));
    fill(context, rows_at(block_.get(), Type::uint64, count), 0);
    used_ = 0;
  }
  auto* const sums = reinterpret_cast<std::uint64_t*>(block_.get());
  if (!verdict_) verdict_ = {block_, sums + used_++};
  return {block_, sums + used_++};
}

void Checksums::add(Context const& context, Checksum const& sum, HeldArray const& held,
                    void* copy_to) {
  if (!held.is_empty()) add_checksum(context, sum.get(), held.array, held.array.data, copy_to);
}

void Checksums::add_copy(Context const& context, Checksum const& sum, HeldArray const& held,
                         void const* copy) {
  if (!held.is_empty()) add_checksum(context, sum.get(), held.array, copy);
}

void Checksums::correct(Context const& context, Checksum const& sum, Checksum const& plus,
                        Checksum const& minus) {
  std::uint64_t* const to = sum.get();
  std::uint64_t const* const more = plus.get();
  std::uint64_t const* const less = minus.get();
  for_each(context, "correct_checksum", 1, KOKKOS_LAMBDA(Index) { *to += *more - *less; });
}

void Checksums::compare(Context const& context, Checksum const& a, Checksum const& b,
                        HeldArray const& held) {
  std::ostringstream name;
  name << held.array.name;
  Change const suspect{name.str(), context.function()};
  auto const known = std::find(suspects_.begin(), suspects_.end(), suspect);
  auto const number = static_cast<std::uint64_t>(known - suspects_.begin()) + 1;
  if (known == suspects_.end()) suspects_.push_back(suspect);
  queue(context, {a, b, verdict_, number});
}

void Checksums::compare(Context const& context, Checksum const& a, Checksum const& b,
                        Checksum const& flag) {
  queue(context, {a, b, flag, 1});
}

bool Checksums::is_set(Context const& context, Checksum const& flag) {
  return read(context, flag) != 0;
}

std::optional<Checksums::Change> Checksums::first_change(Context const& context) {
  std::uint64_t const number = suspects_.empty() ? 0 : read(context, verdict_);
  return number == 0 ? std::nullopt : std::optional(suspects_[number - 1]);
}

void Checksums::queue(Context const& context, Comparison comparison) {
  queued_.push_back(std::move(comparison));
  if (std::ssize(queued_) == tuning::comparisons_per_launch) make_comparisons(context);
}

void Checksums::make_comparisons(Context const& context) {
  CompareSums kernel{};
  for (auto const& [a, b, flag, number] : queued_)
    kernel.list[kernel.count++] = {a.get(), b.get(), flag.get(), number};
  for_each(context, "compare_checksums", kernel.count, kernel);
  queued_.clear();
}

std::uint64_t Checksums::read(Context const& context, Checksum const& flag) {
  make_comparisons(context);
  std::uint64_t number = 0;
  context.download(&number, flag.get(), sizeof(number));
  return number;
}

void Checksums::end_round() {
  block_.reset();
  verdict_.reset();
  suspects_.clear();
  queued_.clear();
}

} // namespace sporos::detail::tape

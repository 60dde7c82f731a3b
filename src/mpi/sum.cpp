// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/mpi/detail/erased_sum.hpp>

#include <sporos/core/detail/overlap.hpp>

#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "mpi/exact.hpp"
#include "mpi/exchange.hpp"
#include "mpi/rows.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace sporos::detail::mpi {
namespace {

/// The plan of all the updates. Gathering the rows' own numbers gives its indices.
PlanData const& whole_plan(Context& context, Pattern const& pattern) {
  if (pattern.owners.empty()) return *pattern.own;
  if (pattern.whole) return *pattern.whole;
  Context::Scope const scope(context);
  Index const rows = pattern.rows + pattern.ghost_count();
  Array const numbers = rows_like(context, Type::int64, pattern.crossing.array, rows);
  fill_with_offsets(context, numbers, numbers.stride, 1); // so that a skipped update gets none
  Array const indices = temporary_like(context, Type::int64, pattern.indices());
  gather_through(context, *pattern.own, indices, numbers.slice(0, 0, pattern.rows), Flow::writes);
  spread_ghosts(context, pattern, indices, numbers.slice(0, pattern.rows, pattern.ghost_count()),
                Flow::writes);
  pattern.whole = local_plan(context, pattern.allocator, rows, indices, 1);
  return *pattern.whole;
}

/// The 64-bit words that stand for each number while the ranks add it up.
int words_per_number(ad::SumDriver const& sum) {
  if (!sum.is_reproducible()) return 1;
  return sum.real() == Type::float32 ? FixedPoint<float>::limb_count
                                     : FixedPoint<double>::limb_count;
}

} // namespace

IndexReader GatheredRows::announce(ad::SumDriver& sum, Pattern const& pattern, Array const& source,
                                   int corners) {
  pattern_ = &pattern;
  rows_.with_rows_of(source);
  sum.corners(source, selection_of(*pattern.own), corners);
  Array all = source;
  all.shape.extent[0] += pattern.ghost_count();
  return sum.corners(all, selection_of(whole_plan(sum.context(), pattern)), corners);
}

void GatheredRows::sign(char const* function, Communicator const& comm,
                        Signature& signature) const {
  int likeness = MPI_IDENT;
  MPI_Comm_compare(comm.handle, pattern_->comm->handle, &likeness);
  if (likeness == MPI_UNEQUAL) fail<Error>(function, "its plans were made on different ranks");
  signature.with(rows_.hash());
}

Array GatheredRows::with_ghosts(Context& context, Array const& owned) {
  if (pattern_->is_isolated()) return owned;
  Index const ghosts = pattern_->ghost_count();
  Array const all = rows_like(context, owned.type, owned, ghosts > 0 ? pattern_->rows + ghosts : 0);
  fetches_[fetches_[0].owned ? 1 : 0] = {owned, all};
  return ghosts > 0 ? all : owned;
}

void GatheredRows::fetch(Context& context) const {
  Pattern const& pattern = *pattern_;
  Index const ghosts = pattern.ghost_count();
  for (auto const& [owned, all] : fetches_) {
    if (!owned) return;
    Context::Scope const scope(context);
    Index const copied = all.shape.extent[0] - ghosts;
    Exchange exchange =
        to_ghosts(context, pattern, all.slice(0, copied, ghosts), owned, *pattern.incoming);
    copy(context, all.slice(0, 0, copied), owned.slice(0, 0, copied));
    exchange.wait(context);
  }
}

TilePlan GatheredRows::tiles(Context& context, int updates) const {
  return tiles_of(context, whole_plan(context, *pattern_), updates);
}

Array GatheredRows::open_array(ad::SumDriver const& sum, Array const& gradient) {
  gradient_ = gradient;
  Index const ghosts = pattern_->ghost_count();
  bool const is_apart = ghosts > 0 || (!pattern_->is_isolated() && gradient.type != sum.real());
  cells_ = rows_like(sum.context(), sum.real(), gradient, is_apart ? pattern_->rows + ghosts : 0);
  fill(sum.context(), cells_, -0.0);
  return is_apart ? cells_ : gradient;
}

RowWriter GatheredRows::open_exact(ad::SumDriver const& sum, Array const& gradient) {
  gradient_ = gradient;
  auto const [scales, sums] = exact_cells(sum.context(), *pattern_, sum.real(), gradient);
  scales_ = scales;
  cells_ = sums;
  return {{.words = sums.data, .scales = scales.as<std::int32_t>(), .is_atomic = true},
          sums.stride[0],
          1};
}

void GatheredRows::reserve(ad::SumDriver const& sum) const {
  sum.context().rehearse([&] {
    share_scales(sum.context());
    close(sum);
  });
}

void GatheredRows::share_scales(Context& context) const {
  if (scales_) mpi::share_scales(context, *pattern_, scales_, [] {});
}

void GatheredRows::close(ad::SumDriver const& sum) const {
  Context& context = sum.context();
  Pattern const& pattern = *pattern_;
  if (scales_) {
    collect_sums(context, pattern, sum.real(), gradient_, {scales_, cells_}, [] {});
  } else if (gradient_ && !pattern.is_isolated()) {
    Context::Scope const scope(context);
    Index const ghosts = pattern.ghost_count();
    Index const copied = cells_.shape.extent[0] - ghosts;
    Exchange exchange = to_owners(context, pattern, cells_.slice(0, copied, ghosts));
    Array const own = cells_.slice(0, 0, copied);
    bool const rounds = gradient_.type != sum.real(); // and so takes the whole sum at once
    if (!rounds) add(context, gradient_.slice(0, 0, copied), own);
    join_through(context, *pattern.incoming, rounds ? own : gradient_, exchange.wait(context),
                 Operation::sum);
    if (rounds) add(context, gradient_, own);
  }
}

Array CommonSums::stand_in(ad::SumDriver& sum, Array const& gradient) {
  Index const size = gradient.shape.size();
  // Fixed-point cells are apart from the gradient anyway.
  if (comm_.size == 1 || sum.is_reproducible() || size == 0) return gradient;
  Array const target = sum.leaves(1, static_cast<int>(size));
  sum.expect_weights(target);
  weights_.push_back({target, gradient});
  return target;
}

void CommonSums::include(Array const& target) {
  auto const is_same = [&](Weights const& known) { return identical(known.target, target); };
  if (target.shape.size() > 0 && std::none_of(weights_.begin(), weights_.end(), is_same))
    weights_.push_back({target, {}});
}

void CommonSums::sign(Signature& signature) const {
  for (Weights const& weights : weights_) signature.with(weights.target.shape.size());
}

template <class F>
void CommonSums::for_each_exact(ad::SumDriver& sum, int totals, F const& f) const {
  if (totals > 0) f(sum.exact_totals(totals), totals);
  for (Weights const& weights : weights_) {
    f(sum.destinations().open(ad::as_one_row(weights.target)),
      static_cast<int>(weights.target.shape.size()));
  }
}

void CommonSums::reserve(ad::SumDriver const& sum, int totals) {
  if (comm_.size == 1) return;
  Index most = totals;
  for (Weights const& weights : weights_) most = std::max(most, weights.target.shape.size());
  on_host_.resize(static_cast<std::size_t>(most * words_per_number(sum)));
  Context::Scope const scope(sum.context());
  if (!sum.is_reproducible()) sum.context().take<double>(most);
}

void CommonSums::reduce(Context const& context, void* numbers, int count, MPI_Datatype type,
                        MPI_Op operation) {
  int size = 0;
  MPI_Type_size(type, &size);
  auto const bytes = static_cast<std::size_t>(Index{count} * size);
  context.download(on_host_.data(), numbers, bytes);
  MPI_Allreduce(MPI_IN_PLACE, on_host_.data(), count, type, operation, comm_.handle);
  context.upload(numbers, on_host_.data(), bytes);
}

void CommonSums::add_up(Context& context, Array const& reals) {
  Context::Scope const scope(context);
  Array const wide = converted(context, Type::float64, reals);
  reduce(context, wide.data, static_cast<int>(reals.shape.size()), MPI_DOUBLE, MPI_SUM);
  copy(context, reals, wide);
}

void CommonSums::share_scales(ad::SumDriver& sum, int totals) {
  if (comm_.size == 1) return;
  for_each_exact(sum, totals, [&](Destination const& cells, int count) {
    reduce(sum.context(), cells.writer().scales, count, MPI_INT32_T, MPI_MAX);
  });
}

Array CommonSums::finish(ad::SumDriver& sum, int totals, Array const& value) {
  Context& context = sum.context();
  auto const finish_own = [&](Array const& into) {
    Context::Scope const scope(context); // so that later steps find the room made for them
    return sum.finish(into);
  };
  if (comm_.size == 1) return finish_own(value);
  if (sum.is_reproducible()) {
    for_each_exact(sum, totals, [&](Destination const& cells, int count) {
      cells.fold(context);
      reduce(context, cells.writer().words, count * words_per_number(sum), MPI_UINT64_T, MPI_SUM);
    });
    return finish_own(value);
  }
  Array const sums = finish_own({});
  if (totals > 0) add_up(context, sums);
  if (value) ad::deliver(context, value, sums, 0, false);
  for (auto const& [target, gradient] : weights_) {
    add_up(context, target);
    if (gradient) ad::deliver(context, gradient, target, 0, true);
  }
  return sums;
}

} // namespace sporos::detail::mpi

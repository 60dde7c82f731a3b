// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A split call copies what it sends, and receives into memory of its own. So the array is the
// user's between its halves, and any number may be pending. Their messages share a tag, and match
// because all ranks start them in one order.

#include <sporos/mpi/detail/transfer.hpp>

#include <sporos/core/detail/overlap.hpp>

#include "core/grid.hpp"
#include "core/messages.hpp"
#include "core/scalars.hpp"
#include "indexing/operations.hpp"
#include "mpi/exchange.hpp"
#include "mpi/rows.hpp"
#include "mpi/together.hpp"

#include <list>
#include <optional>

namespace sporos::detail::mpi {

class HaloTransfer {
public:
  HaloTransfer(std::shared_ptr<Pattern const> pattern, bool gathers)
      : pattern_(std::move(pattern)), gathers_(gathers) {
    if (pattern_->spare.empty()) pattern_->spare.emplace_back();
    memory_.splice(memory_.begin(), pattern_->spare, pattern_->spare.begin());
  }

  HaloTransfer(HaloTransfer const&) = delete;
  HaloTransfer& operator=(HaloTransfer const&) = delete;

  ~HaloTransfer() {
    exchange_.reset();
    pattern_->spare.splice(pattern_->spare.begin(), memory_);
  }

  void start(Context& context, Array const& array) {
    Pattern const& pattern = *pattern_;
    auto const [owned, ghosts] = halo_parts(context.function(), pattern, array);
    auto& [out, in, staging] = memory_.front();
    Array const of_ghosts = rows_in(context, gathers_ ? in : out, array, pattern.ghost_count());
    Array const of_owned = rows_in(context, gathers_ ? out : in, array, pattern.incoming_count());
    if (gathers_) {
      gather_through(context, *pattern.incoming, of_owned, owned, Flow::writes);
      exchange_.emplace(context, pattern, staging, pattern.users, of_owned, pattern.owners,
                        of_ghosts);
      if (!pattern.all_cross()) gather_through(context, *pattern.own, ghosts, owned, Flow::writes);
    } else {
      join_ghosts(context, pattern, of_ghosts, ghosts, Operation::sum);
      exchange_.emplace(context, pattern, staging, pattern.owners, of_ghosts, pattern.users,
                        of_owned);
      if (!pattern.all_cross()) join_through(context, *pattern.own, owned, ghosts, Operation::sum);
    }
  }

  void finish(Context& context, Array const& array) {
    auto const [owned, ghosts] = halo_parts(context.function(), *pattern_, array);
    Array const& rows = exchange_->wait(context); // NOLINT(bugprone-unchecked-optional-access)
    if (gathers_) {
      spread_ghosts(context, *pattern_, ghosts, rows, Flow::writes);
    } else {
      join_incoming(context, *pattern_, owned, rows, Operation::sum);
    }
    context.fence("finish"); // the next call to take this memory may be on another instance
  }

private:
  [[nodiscard]] Array rows_in(Context const& context, Buffer& buffer, Array const& model,
                              Index rows) const {
    Shape shape = model.shape;
    shape.extent[0] = rows;
    auto const bytes = static_cast<std::size_t>(shape.size() * size_of(model.type));
    return {room_in(context, buffer, bytes, pattern_->allocator),
            model.type,
            shape,
            packed_strides(shape, row_major_order(shape)),
            {}};
  }

  std::shared_ptr<Pattern const> pattern_;
  bool gathers_;
  std::list<TransferMemory> memory_; ///< one, which goes back to the pattern
  std::optional<Exchange> exchange_;
};

std::shared_ptr<HaloTransfer> start_transfer(Context& context,
                                             std::shared_ptr<Pattern const> const& pattern,
                                             Across const& where, Array const& array, bool gathers,
                                             IndexingOptions const& options) {
  auto const [owned, ghosts] = halo_parts(context.function(), *pattern, array);
  bool const takes_one_message = !options.reproducible && options.include_old &&
                                 working_type(Operation::sum, array.type) == array.type;
  if (!gathers && !takes_one_message) {
    run_scatter(context, owned, where, ghosts, options);
    return nullptr;
  }
  require_distinct_elements(context.function(), array);
  auto transfer = std::make_shared<HaloTransfer>(pattern, gathers);
  run_together(context, where.agreement, signature_of(array, options), [&] {
    transfer->start(context, array);
    if (context.is_rehearsing()) transfer->finish(context, array);
  });
  return transfer;
}

void finish_transfer(Context& context, HaloTransfer& transfer, Array const& array) {
  if (has_ended()) fail<Error>(context.function(), "it must be finished before MPI_Finalize");
  transfer.finish(context, array);
}

} // namespace sporos::detail::mpi

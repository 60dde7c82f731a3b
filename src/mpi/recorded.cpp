// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/mpi/detail/recorded.hpp>

#include "mpi/communicator.hpp"
#include "mpi/pattern.hpp"

#include <algorithm>

namespace sporos::detail::mpi {
namespace {

bool only_adds(HaloCall const& call) {
  return call.options.operation == Operation::sum && call.options.include_old;
}

void reverse(HaloCall const& call, Array const& owned, Array const& ghosts, tape::Reversal& back) {
  Context& context = back.context();
  Context::Scope const scope(context);
  IndexingOptions options = call.options;
  options.bounds = Bounds::skip;
  enter(call.function, call.pattern.get(), options.bounds, [&](Across const& across) {
    if (call.gathers)
      return run_scatter(context, back.gradient(owned), across, back.incoming(ghosts), options);
    run_scatter_adjoint(context,
                        {only_adds(call) ? Array{} : back.gradient(owned), back.gradient(ghosts),
                         back.values(owned), back.values(ghosts), back.incoming(owned)},
                        across, options);
  });
}

} // namespace

tape::Peers peers_of(std::shared_ptr<Pattern const> const& pattern) {
  if (!pattern || has_ended()) return {};
  std::shared_ptr<Communicator const> const comm = communicator_of("Tape", pattern.get());
  return {comm.get(), [comm](int number) {
            MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_MAX, comm->handle);
            return number;
          }};
}

void record(tape::Recorder& recorder, HaloCall const& call, tape::Memory const& array,
            FunctionRef<void()> forward) {
  using tape::Role;
  // An array of the wrong shape is left to the call, which tells all ranks.
  Index const rows = array.array.shape.extent[0];
  Index const own = call.pattern ? std::min(call.pattern->rows, rows) : 0;
  tape::Memory const owned{array.array.slice(0, 0, own), array.share};
  tape::Memory const ghosts{array.array.slice(0, own, rows - own), array.share};
  Operation const operation = call.options.operation;
  bool const keeps =
      operation == Operation::prod || operation == Operation::min || operation == Operation::max;

  tape::CallSummary summary{call.function, {}, peers_of(call.pattern)};
  if (call.gathers) {
    summary.operands = {{owned, Role::input, false}, {ghosts, Role::assigned, false}};
  } else if (only_adds(call)) {
    summary.operands = {{ghosts, Role::input, false}, {owned, Role::added_to, false}};
  } else {
    summary.operands = {
        {ghosts, Role::input, keeps}, {owned, Role::input, keeps}, {owned, Role::assigned, false}};
  }
  Array key = array.array;
  key.name = {}; // which would refer to the caller's View
  tape::run_call(recorder, summary, forward, [call, key, own, rows](tape::Reversal& back) {
    reverse(call, key.slice(0, 0, own), key.slice(0, own, rows - own), back);
  });
}

} // namespace sporos::detail::mpi

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

// Needs the target Sporos::mpi.

#include <sporos/indexing.hpp>
#include <sporos/mpi/detail/gathered.hpp>
#include <sporos/mpi/halo.hpp>
#include <sporos/mpi/plan.hpp>

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/accumulator.hpp>
#include <sporos/indexing/gather.hpp>
#include <sporos/indexing/plan.hpp>
#include <sporos/indexing/scatter.hpp>
#include <sporos/indexing/selectors.hpp>

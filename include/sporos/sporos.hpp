// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad.hpp>
#include <sporos/core/device_limits.hpp>
#include <sporos/expr.hpp>
#include <sporos/indexing.hpp>
#include <sporos/small.hpp>
#include <sporos/softmax.hpp>
#include <sporos/stack.hpp>
#include <sporos/tape.hpp>

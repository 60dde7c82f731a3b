// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/tape/assemble.hpp>
#include <sporos/tape/expr.hpp>
#include <sporos/tape/indexing.hpp>
#include <sporos/tape/reduce.hpp>
#include <sporos/tape/softmax.hpp>
#include <sporos/tape/stack.hpp>
#include <sporos/tape/sum.hpp>
#include <sporos/tape/tape.hpp>

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/expr/assign.hpp>
#include <sporos/expr/backward.hpp>
#include <sporos/expr/detail/inputs.hpp>
#include <sporos/expr/generate.hpp>
#include <sporos/expr/in_kernel.hpp>
#include <sporos/expr/map.hpp>
#include <sporos/expr/matmul.hpp>
#include <sporos/expr/operations.hpp>
#include <sporos/expr/planned.hpp>
#include <sporos/expr/reduce.hpp>
#include <sporos/expr/reduce_adjoint.hpp>
#include <sporos/expr/stacks.hpp>
#include <sporos/expr/take.hpp>

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/stack/accumulator.hpp>
#include <sporos/stack/interpolate.hpp>
#include <sporos/stack/sample.hpp>
#include <sporos/stack/sampler.hpp>
#include <sporos/stack/stack.hpp>
#include <sporos/stack/texture_stack.hpp>

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/device_limits.hpp>
#include <sporos/softmax/adjoints.hpp>
#include <sporos/softmax/forward.hpp>
#include <sporos/softmax/options.hpp>
#include <sporos/softmax/team.hpp>

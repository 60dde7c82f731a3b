// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/small/decompositions.hpp>
#include <sporos/small/inverse.hpp>
#include <sporos/small/labelled.hpp>
#include <sporos/small/matrix.hpp>
#include <sporos/small/vector.hpp>

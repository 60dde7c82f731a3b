// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/assemble.hpp>
#include <sporos/ad/autodiff.hpp>
#include <sporos/ad/custom_rule.hpp>
#include <sporos/ad/dense.hpp>
#include <sporos/ad/derivatives.hpp>
#include <sporos/ad/displacements.hpp>
#include <sporos/ad/scalar.hpp>
#include <sporos/ad/spectral.hpp>
#include <sporos/ad/sum.hpp>
#include <sporos/ad/sum_over.hpp>
#include <sporos/small.hpp>

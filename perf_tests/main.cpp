// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "accumulate/cases.hpp"
#include "ad/cases.hpp"
#include "expr/cases.hpp"
#include "harness/harness.hpp"
#include "indexing/cases.hpp"
#include "softmax/cases.hpp"
#include "stack/cases.hpp"
#include "tape/elasticity.hpp"
#include "tape/message_passing.hpp"

int main(int argc, char** argv) {
  return perf::run_benchmarks(
      argc, argv,
      {perf::indexing::add_table_cases, perf::indexing::add_neighbourhood_cases,
       perf::indexing::add_sweep_cases, perf::softmax::add_cases, perf::stack::add_cases,
       perf::expr::add_cases, perf::ad::add_mesh_cases, perf::ad::add_material_cases,
       perf::ad::add_element_cases, perf::ad::add_euler_cases, perf::ad::add_list_cases,
       perf::ad::add_three_body_cases, perf::ad::add_potential_cases, perf::ad::add_neural_cases,
       perf::ad::add_neighbourhood_cases, perf::accumulate::add_cases,
       perf::accumulate::add_graph_cases, perf::tape::add_message_passing_cases,
       perf::tape::add_elasticity_cases});
}

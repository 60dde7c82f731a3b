// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// sporos._core: sporos.h over DLPack. The functions that users call are in the package's own files.

#include "arrays.hpp"
#include "running.hpp"

#include <array>
#include <cstdint>
#include <tuple>
#include <utility>

namespace sporos::python {
namespace {

sporos_context const* handle_of(Context const* context) {
  return context != nullptr ? context->handle.get() : nullptr;
}

/// Defines `name(context, arrays, options)`, for a C function that takes arrays of these names.
template <class Function, class... Names>
void define(nb::module_& module, char const* name, Function* function, Names... array_names) {
  constexpr std::size_t count = sizeof...(Names);
  auto const call = [function, names = std::array{array_names...}](
                        Context const* context, nb::list const& given, nb::dict const& keywords) {
    Arrays arrays(count + option_arrays);
    std::array<sporos_array const*, count> described{};
    if (given.size() != count) nb::raise_type_error("sporos: the wrong number of arrays");
    for (std::size_t i = 0; i < count; ++i) described[i] = arrays.add(given[i], names[i]);
    sporos_options const options = read_options(keywords, arrays);
    run(arrays.gpu(), [&] {
      return std::apply(
          [&](auto... each) { return function(handle_of(context), each..., &options); }, described);
    });
  };
  module.def(name, call, nb::arg("context").none(), nb::arg("arrays"), nb::arg("options"));
}

Context make_context(int gpu, std::uintptr_t address, nb::object stream) {
  sporos_context* handle = nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): array libraries give streams as numbers
  run(gpu, [&] { return sporos_context_create(&handle, reinterpret_cast<void*>(address)); });
  Context context{std::move(stream)};
  context.handle.reset(handle);
  return context;
}

Plan make_plan(Context const* context, nb::list const& given, nb::dict const& keywords) {
  Arrays arrays(2 + option_arrays);
  sporos_array const* const target = arrays.add(given[0], "target");
  sporos_array const* const indices = arrays.add(given[1], "indices");
  sporos_options const options = read_options(keywords, arrays);
  sporos_plan* handle = nullptr;
  run(arrays.gpu(),
      [&] { return sporos_plan_create(handle_of(context), &handle, target, indices, &options); });
  Plan plan;
  plan.handle.reset(handle);
  return plan;
}

Stack make_stack(Context const* context, nb::list const& given, nb::dict const& /*no options*/) {
  Stack stack{Arrays(given.size())};
  for (nb::handle const member : given) stack.members.add(member, "members");
  auto const& members = stack.members.described();
  if (members.size() != given.size()) nb::raise_type_error("sporos: a stack's members are arrays");
  sporos_stack* handle = nullptr;
  run(stack.members.gpu(), [&] {
    return sporos_stack_create(handle_of(context), &handle, std::ssize(members), members.data());
  });
  stack.handle.reset(handle);
  return stack;
}

} // namespace
} // namespace sporos::python

NB_MODULE(_core, module) { // NOLINT(performance-unnecessary-value-param, modernize-*)
  using namespace sporos::python;
  nb::set_leak_warnings(false); // Other libraries' caches may hold plans to the end.
  module.attr("version") = sporos_version();
  module.attr("backend") = sporos_backend();

  nb::class_<Context>(module, "Context").def("synchronize", [](Context const& context) {
    run(std::nullopt, [&] { return sporos_synchronize(context.handle.get()); });
  });
  nb::class_<Plan> const plan(module, "Plan");
  nb::class_<Stack> const stack(module, "Stack");
  module.def("make_context", make_context, nb::arg("gpu"), nb::arg("address"),
             nb::arg("stream").none());
  module.def("make_plan", make_plan, nb::arg("context").none(), nb::arg("arrays"),
             nb::arg("options"));
  module.def("make_stack", make_stack, nb::arg("context").none(), nb::arg("arrays"),
             nb::arg("options"));
  module.def("release_temporaries",
             [] { run(std::nullopt, [] { return sporos_release_temporaries(); }); });

  define(module, "scatter_add", sporos_scatter_add, "target", "indices", "values");
  define(module, "scatter", sporos_scatter, "target", "indices", "values");
  define(module, "scatter_adjoint", sporos_scatter_adjoint, "d_target", "d_values", "target_before",
         "indices", "values", "d_result");
  define(module, "gather", sporos_gather, "out", "source", "indices");
  define(module, "gather_adjoint", sporos_gather_adjoint, "d_source", "indices", "d_result");
  define(module, "softmax", sporos_softmax, "out", "x");
  define(module, "log_softmax", sporos_log_softmax, "out", "x");
  define(module, "logsumexp", sporos_logsumexp, "out", "x");
  define(module, "softmax_adjoint", sporos_softmax_adjoint, "dx", "y", "dy");
  define(module, "log_softmax_adjoint", sporos_log_softmax_adjoint, "dx", "y", "dy");
  define(module, "logsumexp_adjoint", sporos_logsumexp_adjoint, "dx", "x", "s", "ds");
  define(module, "sample", sporos_sample, "out", "images", "which", "coords");
  define(module, "sample_adjoint", sporos_sample_adjoint, "d_images", "d_coords", "images", "which",
         "coords", "d_out");
  define(module, "deposit", sporos_deposit, "patches", "which", "coords", "q");
  define(module, "deposit_adjoint", sporos_deposit_adjoint, "d_coords", "d_q", "which", "coords",
         "q", "d_patches");
}

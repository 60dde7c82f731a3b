// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Calls that must not compile. expect_errors.cmake builds this file once, and looks among the
// failed assertions for the text of each "error:" comment.
#ifdef SPOROS_EXPECT_ERRORS

#include <sporos/sporos.hpp>

#include <Kokkos_DynRankView.hpp>

template <class T>
struct Damaged {
  T stress;
  double damage;
};

void misuse(Kokkos::DefaultExecutionSpace const& exec, Kokkos::View<double*> const& a,
            Kokkos::View<double**> const& grid, Kokkos::View<Kokkos::complex<double>*> const& z,
            Kokkos::View<int*> const& i,
            sporos::Plan<Kokkos::DefaultExecutionSpace::memory_space> const& plan) {
  auto const real_part = [](Kokkos::complex<double> number) { return number.real(); };
  // error: sporos::backward takes no gradient through complex numbers
  sporos::backward(exec, apply(real_part, sporos::lazy(a, a) * sporos::lazy(z)), 1.0);
  // error: sporos::overwrite makes no sense for this call
  sporos::scatter_add(exec, a, i, a, sporos::overwrite);
  // error: sporos::reproducible makes no sense for this call
  sporos::gather(exec, a, a, i, sporos::reproducible);
  // error: sporos::strategy makes no sense for this call
  sporos::gather(exec, a, a, i, sporos::strategy::sorted);
  // error: two options of the same kind
  sporos::scatter_add(exec, a, i, a, sporos::bounds::skip, sporos::bounds::wrap);
  // error: sporos::op::mean needs sporos::include_old or sporos::exclude_old
  sporos::scatter(exec, a, i, a, sporos::op::mean);
  // error: sporos::reproducible makes no sense for sporos::op::prod
  sporos::scatter(exec, a, i, a, sporos::op::prod, sporos::reproducible);
  // error: sporos::bounds::wrap belong to make_plan
  sporos::scatter_add(exec, a, plan, a, sporos::bounds::wrap);
  // error: needs the old target and the values
  sporos::scatter_adjoint(exec, a, a, sporos::none, i, sporos::none, a, sporos::op::max);
  // error: sporos::reproducible needs sporos::bound
  sporos::Accumulator const accumulator(exec, a, sporos::reproducible);
  // error: complex values cannot go into a real array
  sporos::scatter_add(exec, a, i, z);
  // error: values cannot be combined in an array of bool
  sporos::scatter_add(exec, Kokkos::View<bool*>(), i, true);
  // error: the values must have the rank of the selection
  sporos::scatter_add(exec, grid, i, a);
  // error: the selection names more axes than the array has
  sporos::gather(exec, a, a, sporos::points(i, i));
  // error: sporos::along needs indices of the array's rank
  sporos::gather(exec, a, grid, sporos::along(0, i));
  // error: sporos::axis makes no sense with sporos::along or a plan
  sporos::gather(exec, a, a, plan, sporos::axis(0));
  // error: sporos::weights with a gradient makes no sense for this call
  sporos::softmax(exec, a, a, sporos::weights(a, a, a));
  // error: softmax works on float, double and half precision
  sporos::softmax(exec, a, i);
  // error: logsumexp drops the axis
  sporos::logsumexp(exec, a, a);

  sporos::Stack<float**> const stack("stack", 1);
  // error: read between its pixels with sporos::interpolate
  stack.device()(0)(1.3, 1.2);
  // error: the View must have the rank of the stack's members
  stack.set(exec, 0, a);
  // error: adopt needs a View of the stack's element type
  stack.adopt(exec, 0, grid);
  // error: samples, deposits and gradients go into floating-point arrays
  sporos::sample(exec, i, stack, i, grid, {});
  // error: the sampler's border decides about coordinates
  sporos::sample(exec, a, grid, grid, {}, sporos::bounds::clamp);
  // error: sporos::frames makes no sense for this call
  sporos::gather(exec, a, a, i, sporos::frames(grid, grid));
}

void misuse_expressions(Kokkos::DefaultExecutionSpace const& exec,
                        Kokkos::View<double*> const& line, Kokkos::View<double**> const& grid,
                        Kokkos::View<int*> const& i,
                        sporos::Plan<Kokkos::DefaultExecutionSpace::memory_space> const& plan) {
  auto const a = sporos::lazy(grid, grid);
  // error: an expression takes one index for each axis
  a(1);
  // error: an expression is indexed by integers
  a(1.5, 2);
  // error: the expression has more axes than the output
  sporos::assign(exec, line, a + 1);
  // error: an operand must be an expression, a View or a scalar
  sporos::assign(exec, grid, "text");
  // error: sporos::matmul needs two arrays
  sporos::matmul(a, 2.0);
  // error: sporos::transpose needs an array with two axes
  sporos::transpose(line);
  // error: sporos::take needs a selection
  sporos::take(a, line);
  // error: sporos::take by a plan has no bounds
  sporos::take(a, plan, sporos::bounds::wrap);
  // error: sporos::lazy takes gradients of float
  sporos::lazy(i, i);
  // error: sporos::reduce drops the axis
  sporos::reduce(exec, grid, a, sporos::axis(0));
  // error: sporos::segments cut one axis
  sporos::reduce(exec, grid, a, sporos::segments(i), sporos::keepdims);
  // error: sporos::axis with several numbers makes no sense
  sporos::softmax(exec, grid, grid, sporos::axis(0, 1));
  // error: sporos::map needs a function of one integer for each extent
  sporos::map(exec, {2, 3}, [](int) {});
  // error: the function of sporos::apply to be generic
  sporos::backward(exec, sporos::apply([](double x) { return x; }, a), grid);
}

struct Opaque {
  double x;
};

template <class A, class B>
struct TwoScalars {
  A a;
  B b;
};

void misuse_ad(Kokkos::DefaultExecutionSpace const& exec, Kokkos::View<double*> const& line,
               Kokkos::View<double**> const& grid) {
  auto const same = [](auto x) { return x; };
  // error: only real numbers, small arrays of them
  sporos::active(Opaque{});
  // error: sporos::active cannot return the gradient of a View
  sporos::active(line);
  // error: this struct has a second scalar parameter
  sporos::gradient([](auto p) { return p.a * p.b; }, TwoScalars<double, double>{});
  // error: sporos::duplicated needs a variable to add to
  sporos::duplicated(1.0, 0.0);
  sporos::Labelled<double, "b", "a"> swapped{};
  // error: sporos::duplicated needs a gradient with the type of the argument
  sporos::duplicated(sporos::Labelled<double, "a", "b">{}, swapped);
  // error: no entry has this label
  sporos::get<"c">(swapped);
  // error: the function cannot be called with AD scalars
  sporos::gradient([](double x) { return x; }, 1.0);
  // error: a cast to a plain number would lose the derivative
  sporos::gradient([](auto x) { return static_cast<double>(x); }, 1.0);
  // error: this function cannot be differentiated
  sporos::gradient([](auto x) { return std::exp(x); }, 1.0);
  // error: the function must return one real number
  sporos::gradient(same, sporos::Vector{1.0, 2.0});
  // error: scalars of two different AD calls meet
  sporos::gradient([](auto x) { return sporos::gradient([&](auto y) { return x * y; }, 1.0); },
                   1.0);
  // error: scalars of two different AD calls meet, as when the body of sum_over
  sporos::gradient(
      [](auto x) { return sporos::sum_over(2, [&](int, auto y) { return x * y; }, x); }, 1.0);
  // error: has captured what is differentiated; pass that as an argument
  sporos::gradient([](auto x) { return sporos::sum_over(2, [&](int i) { return i * x; }); }, 1.0);
  // error: the function cannot be called with AD scalars
  sporos::gradient([](auto x) { return sporos::preaccumulate([](double y) { return y; }, x); },
                   1.0);
  // error: a plain variable cannot take up what is differentiated
  sporos::gradient(
      [](auto x) {
        double total = 0;
        total += x;
        return total;
      },
      1.0);
  // error: must return a real number or a small array
  sporos::sum_over(2, [](int) { return Opaque{}; });
  // error: sporos::sum_over runs over an integer count, a list or its pairs
  sporos::sum_over(2.0, same);
  // error: has a second derivative only if its derivative is generic
  sporos::hessian(sporos::custom_rule(same, [](double x) { return x; }), 1.0);
  // error: term_index belong to autodiff_sum
  sporos::autodiff(same, sporos::each(line));
  // error: sporos::into makes no sense for this call
  sporos::autodiff(same, 1.0, sporos::into(Kokkos::View<double>()));
  // error: entries are the elements of a rank-1 View
  sporos::autodiff_sum(exec, 1, same, sporos::each(grid));
  // error: sporos::within goes inside sporos::displacements
  sporos::autodiff_sum(exec, 1, same, 1.0, sporos::within(1));
  // error: sporos::shifts needs sporos::periodic
  sporos::displacements<3>(grid, Kokkos::View<int*>(), Kokkos::View<int*>(), sporos::shifts(grid));
  // error: sporos::dense takes weights of rank 2
  sporos::dense<1>(line, sporos::none, sporos::Vector{1.0});
  // error: sporos::hvp_sum needs a sporos::direction
  sporos::hvp_sum(exec, 1, same, sporos::each(line, line));
  // error: the function's result, Returned, does not have the shape of its output
  sporos::assemble(exec, sporos::each<2>(grid), 1, same, sporos::each(line));
  // error: every member of an output's struct must hold its scalar type
  sporos::assemble(exec, sporos::each(Kokkos::View<Damaged<double>*>()), 1, same,
                   sporos::each(line));
  // error: belong to assemble_adjoint
  sporos::assemble(exec, sporos::each(line), 1, same, sporos::each(line, line));
  // error: an output is scattered(R, indices), each(R), or fields of those
  sporos::detail::ad::outputs_of(line);
}

void misuse_materials(sporos::Matrix<double, 2, 2> const& m) {
  auto const total = [](auto const& x) { return sum(x); };
  // error: have no derivative at repeated values; use sporos::of_singular_values or
  // sporos::rotation
  sporos::gradient([](auto const& f) { return svd(f).sigma[0]; }, m);
  // error: use sporos::of_eigenvalues or sporos::matrix_function
  sporos::gradient([](auto const& s) { return eigh(s).values[0]; }, m);
  // error: are for a Matrix of 2 x 2 or 3 x 3 float or double
  sporos::rotation(sporos::Matrix<double, 3, 2>{});
  // error: which has captured nothing that is differentiated
  sporos::gradient(
      [](auto const& s) { return sum(matrix_function([&](auto x) { return x * s(0, 0); }, s)); },
      m);
  // error: have first and second derivatives, but no third
  sporos::matrix_log(
      sporos::Matrix<sporos::Forward<sporos::Forward<sporos::Forward<double, 1>, 1>, 1>, 2, 2>{});
  // error: its derivative the type of that array
  sporos::gradient(sporos::custom_rule(total, total), m);
}

void misuse_tapes(sporos::Tape const& tape, Kokkos::View<double*> const& a,
                  Kokkos::View<int*> const& i) {
  // error: sporos::Tape::watch takes arrays of real or complex numbers
  tape.watch(i, i);
  // error: sporos::Tape::backward takes a rank-0 View, or an array and its gradient
  tape.backward(a);
  // error: sporos::sum returns a number, which no tape can follow
  sporos::sum(tape, a);
  // error: sporos::constant takes an array without a gradient
  sporos::constant(sporos::each(a, a));
  // error: make no sense for a Tape
  sporos::Tape const clamped(tape.exec(), sporos::bounds::clamp);
}

void misuse_ranks(sporos::Tape const& tape, Kokkos::DynRankView<double> const& any) {
  // error: a tape takes no DynRankView
  sporos::gather(tape, Kokkos::View<double*>(), any, Kokkos::View<int*>());
  // error: this argument cannot be a DynRankView
  sporos::assign(tape.exec(), Kokkos::View<double*>(), sporos::lazy(any));
}

#endif

// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/atoms/images.hpp>
#include <sporos/ad/detail/atoms/list.hpp>
#include <sporos/ad/detail/atoms/options.hpp>

#include <concepts>
#include <type_traits>

// The host's side of `displacements`.

namespace sporos::detail::ad {

/// The least number of type `real` whose root is not below `cutoff`, so that a neighbour is kept
/// just if its `norm` is less. Throws `Error` for a negative `cutoff`, or NaN.
double squared_cutoff(char const* function, double cutoff, Type real);

/// Throws `ShapeError` unless `shifts` has `axes` numbers for each of the `neighbors`, and returns
/// it with an axis for those numbers.
Array checked_shifts(char const* function, Array const& shifts, Array const& neighbors, int axes);

/// Throws `ShapeError` unless `virial` is a square of `axes` rows, or has one in each of its rows.
void require_virial_shape(char const* function, Array const& virial, int axes, bool per_term);

KeptPlaces take_places(Context& context, Array const& neighbors);

template <class Entry>
inline constexpr int axes_of_point = 0;

template <std::floating_point Real, int Axes>
inline constexpr int axes_of_point<Vector<Real, Axes>> = Axes;

template <class View>
constexpr VirialKind virial_kind() {
  if constexpr (std::same_as<View, None>) {
    return VirialKind::none;
  } else {
    return axes_of<View> == (SmallArray<EntryOf<View>> ? 1 : 3) ? VirialKind::per_term
                                                                : VirialKind::total;
  }
}

template <class Coordinate, int Axes, class Box, class Counts>
auto images_for() {
  if constexpr (std::same_as<Box, None>) {
    return NoImages<Coordinate>{};
  } else {
    using Wide = RealOf<Coordinate, typename Box::value_type>;
    static_assert(Box::rows() == Axes && Axes <= 3,
                  "sporos::periodic takes a box with as many axes as the positions, at most 3");
    if constexpr (std::same_as<Counts, None>) {
      return NearestImage<Wide, Axes>{};
    } else {
      return ShiftedImage<Wide, Axes, Leaf<EntryOf<Counts>>>{};
    }
  }
}

/// `Lists` is the `Ragged` of the positions. The others are the values of options, or `None`.
template <class Lists, class Box, class Counts, class Cutoff, class Virials>
struct Displacements : Lists {
  using Point = typename Lists::Entry;
  static constexpr int axes = axes_of_point<Point>;
  static_assert(axes > 0 && !Lists::on_edges,
                "sporos::displacements takes positions, as a View of Vector or with a width as in "
                "displacements<3>, perhaps their gradient, the neighbours, and offsets or counts");
  static constexpr bool is_periodic = !std::same_as<Box, None>;
  static constexpr bool is_shifted = !std::same_as<Counts, None>;
  static_assert(is_periodic || !is_shifted, "sporos::shifts needs sporos::periodic for its cell");

  static constexpr ListForm form{axes, Lists::varies, !std::same_as<Cutoff, None>,
                                 virial_kind<Virials>()};
  static constexpr bool varies = form.has_gradient || form.virial != VirialKind::none;
  static constexpr int totals = form.virial == VirialKind::total ? axes * axes : 0;

  using Coordinate = typename Point::value_type;
  using Images = decltype(images_for<Coordinate, axes, Box, Counts>());
  using Real = std::conditional_t<varies || Lists::has_direction, Coordinate, float>;
  using Target = RealOf<typename Lists::Target, TargetOf<Virials>>;

  Box box;
  Counts shifts;
  Cutoff cutoff;
  Virials virials;

  Images images{};
  Coordinate squared_limit{};

  template <class Exec>
  void announce(SumDriver& sum) {
    char const* const function = sum.context().function();
    Lists::template announce<Exec>(sum);
    sum.require_row_for_each_term(describe<Exec>(this->values));
    if constexpr (form.has_cutoff)
      squared_limit =
          static_cast<Coordinate>(squared_cutoff(function, cutoff, type_of<Coordinate>));
    if constexpr (is_periodic) announce_box<Exec>(sum);
    if constexpr (form.virial != VirialKind::none) {
      Array const target = describe<Exec>(virials);
      require_virial_shape(function, target, axes, form.virial == VirialKind::per_term);
      sum.adds_to(target);
      if constexpr (form.virial == VirialKind::per_term) {
        sum.require_row_for_each_term(target);
        sum.expect(target,
                   {.terms = sum.terms() * axes * axes, .is_exclusive = true, .skips_cache = true});
      }
    }
  }

  template <class Mode, class Exec>
  auto bind(SumDriver& sum, Exec const& /*exec*/) {
    using Integer = typename IndexKind<decltype(this->indices)>::Integer;
    using Bound = BoundDisplacements<Mode, form, decltype(this->template entries<Mode>()), Integer,
                                     decltype(this->stretch_of()), Images>;
    return Bound{{},
                 this->template entries<Mode>(),
                 this->table,
                 static_cast<Integer>(this->mask),
                 this->stretch_of(),
                 images,
                 squared_limit,
                 this->table.rule.extent <= Index{1} << 32 ? noted_entries : 0,
                 Bound::trims ? take_places(sum.context(), neighbors<Exec>()) : KeptPlaces{},
                 sum.open(this->target),
                 form.virial == VirialKind::per_term ? sum.open(describe<Exec>(virials))
                                                     : RowWriter{}};
  }

  template <class Exec>
  Tuple<> finish(auto /*mode*/, [[maybe_unused]] SumDriver& sum, Exec const& /*exec*/,
                 [[maybe_unused]] Array const& all, auto const* /*on_host*/,
                 [[maybe_unused]] int first) const {
    if constexpr (totals > 0) deliver(sum.context(), describe<Exec>(virials), all, first, true);
    return {};
  }

private:
  template <class Exec>
  [[nodiscard]] Array neighbors() const {
    using Kind = IndexKind<decltype(this->indices)>;
    return Kind::template describe<Exec>(this->indices).list[0].indices;
  }

  template <class Exec>
  void announce_box(SumDriver& sum) {
    char const* const function = sum.context().function();
    Cell<axes> const cell = convert_entries<double>(box);
    require_volume(function, cell, type_of<RealOf<typename Box::value_type>>);
    if constexpr (is_shifted) {
      Array const counts =
          checked_shifts(function, describe<Exec>(shifts), neighbors<Exec>(), axes);
      sum.reads(counts);
      int const last = counts.shape.axes - 1;
      images = {convert_entries<typename Images::Real>(cell),
                counts.as<Leaf<EntryOf<Counts>> const>(), last > 1 ? counts.stride[0] : 0,
                counts.stride[last - 1], counts.stride[last]};
    } else {
      Cell<axes> const least = reduced(cell);
      if constexpr (form.has_cutoff) require_one_image(function, cutoff, norm(least.row(0)));
      images = Images(least);
    }
  }
};

template <class Lists, class... Options>
auto displacements_of(Lists lists, Options const&... options) {
  Takes<Periodic, Shifts, Within, IndexMask, Virial>::check<Options...>();
  if constexpr (has_option<IndexMask, Options...>) lists.mask = setting<IndexMask>(options...);
  auto const with = [&]<class... Values>(Values const&... values) {
    return Displacements<Lists, Values...>{lists, values...};
  };
  return with(setting<Periodic>(options...), setting<Shifts>(options...),
              setting<Within>(options...), setting<Virial>(options...));
}

} // namespace sporos::detail::ad

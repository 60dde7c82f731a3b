// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "arrays.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace sporos::python {
namespace {

/// An option that is a word. The words are in the order of their numbers in sporos.h.
struct Choice {
  std::string_view name;
  int sporos_options::* field;
  std::array<std::string_view, 6> words;
};

constexpr Choice choices[] = {
    {"op", &sporos_options::op, {"sum", "prod", "min", "max", "mean", "last"}},
    {"bounds", &sporos_options::bounds, {"check", "skip", "clamp", "wrap"}},
    {"select", &sporos_options::select, {"slices", "along", "points"}},
    {"strategy",
     &sporos_options::strategy,
     {"automatic", "atomic", "cached", "duplicated", "sorted"}},
    {"filter", &sporos_options::filter, {"linear", "nearest", "cubic", "bspline2", "bspline3"}},
    {"border", &sporos_options::border, {"clamp", "zero", "wrap", "reflect", "symmetric"}},
    {"coordinates", &sporos_options::coordinates, {"pixel", "texel", "unit", "edges", "centers"}}};

template <class T>
struct Field {
  std::string_view name;
  T sporos_options::* field;
};

constexpr Field<int> flags[] = {{"reproducible", &sporos_options::reproducible},
                                {"overwrite", &sporos_options::overwrite},
                                {"one_based", &sporos_options::one_based}};

constexpr Field<sporos_array const*> array_fields[option_arrays] = {
    {"weights", &sporos_options::weights},
    {"d_weights", &sporos_options::d_weights},
    {"x", &sporos_options::x},
    {"mask", &sporos_options::mask},
    {"segments", &sporos_options::segments},
    {"groups", &sporos_options::groups},
    {"origin", &sporos_options::origin},
    {"spacing", &sporos_options::spacing}};

template <class T>
T value_of(char const* name, nb::handle given, char const* wanted) {
  T value{};
  if (!nb::try_cast(given, value))
    nb::raise_type_error("sporos: %s must be %s, and not %s", name, wanted,
                         nb::repr(given).c_str());
  return value;
}

int number_of(Choice const& choice, char const* name, nb::handle given) {
  auto const word = value_of<std::string_view>(name, given, "a string");
  auto const* const found = std::ranges::find(choice.words, word);
  if (found != choice.words.end() && !word.empty())
    return static_cast<int>(found - choice.words.begin());
  std::string text =
      std::string("sporos: ") + name + " is '" + std::string(word) + "', but must be one of:";
  for (std::string_view const known : choice.words) {
    if (!known.empty()) text.append(" ").append(known);
  }
  throw nb::value_error(text.c_str());
}

bool truth_of(nb::handle given) {
  int const truth = PyObject_IsTrue(given.ptr());
  if (truth < 0) throw nb::python_error();
  return truth == 1;
}

template <class Entry, std::size_t Count>
Entry const* find_in(Entry const (&table)[Count], std::string_view name) {
  Entry const* const found = std::ranges::find(table, name, &Entry::name);
  return found == std::end(table) ? nullptr : found;
}

void read_option(char const* name, nb::handle given, sporos_options& options, Arrays& arrays) {
  std::string_view const key = name;
  if (key == "axis") {
    options.axis = value_of<int>(name, given, "an integer");
    options.has_axis = 1;
  } else if (key == "scale") {
    options.scale = value_of<double>(name, given, "a number");
    options.has_scale = 1;
  } else if (key == "cubic_a") {
    options.cubic_a = value_of<double>(name, given, "a number");
    options.has_cubic_a = 1;
  } else if (key == "group_count") {
    options.group_count = value_of<std::int64_t>(name, given, "an integer");
  } else if (key == "include_old") {
    options.old_value = truth_of(given) ? SPOROS_INCLUDE_OLD : SPOROS_EXCLUDE_OLD;
  } else if (auto const* const choice = find_in(choices, key)) {
    options.*choice->field = number_of(*choice, name, given);
  } else if (auto const* const flag = find_in(flags, key)) {
    options.*flag->field = truth_of(given) ? 1 : 0;
  } else if (auto const* const array = find_in(array_fields, key)) {
    options.*array->field = arrays.add(given, name);
  } else {
    nb::raise_type_error("sporos: unexpected keyword argument '%s'", name);
  }
}

} // namespace

sporos_options read_options(nb::dict const& given, Arrays& arrays) {
  sporos_options options{};
  for (auto const [name, value] : given) {
    if (!value.is_none()) read_option(nb::cast<char const*>(name), value, options, arrays);
  }
  return options;
}

} // namespace sporos::python

// The table of options, and the rules that every front shares.
#include "options.hpp"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/sizes.hpp>
#include <rowmill/sparse/product_rules.hpp>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <utility>

namespace rowmill::python {
namespace {

template <class Choice>
Choice choice_named(std::string_view name) {
  const auto& choices = choices_of<Choice>;
  return static_cast<Choice>(std::ranges::find(choices, name, &option_choice::name) - choices.begin());
}

const char* label_of(option_type type) {
  switch (type) {
    case option_type::flag: return "flag";
    case option_type::choice: return "choice";
    case option_type::scalar: return "scalar";
    case option_type::count: return "count";
    case option_type::bytes: return "bytes";
    case option_type::matrix: return "matrix";
    case option_type::callback: return "callback";
    case option_type::vector: return "vector";
  }
  return "";
}

nb::list option_table() {
  nb::list table;
  const multiply_options defaults;
  for_each_option(
      [&](const option_info& info, const auto& /*member*/) {
        nb::list choices;
        for (const option_choice& choice : info.choices) choices.append(choice.cpp_only ? "" : choice.name);
        if (!info.cpp_only)
          table.append(nb::make_tuple(info.name, label_of(info.type), choices, info.looks_at_values));
      },
      defaults);
  return table;
}

using extent_pair = std::pair<std::int64_t, std::int64_t>;
using optional_pair = std::optional<extent_pair>;

template <class Shape>
std::optional<Shape> shape_from(optional_pair given) {
  return given ? std::optional{Shape{given->first, given->second}} : std::nullopt;
}

/// The library's words for shapes that do not match, whichever way the operands are stored.
void require_shapes(extent_pair a, extent_pair b, bool transpose_a, bool transpose_b, optional_pair add,
                    optional_pair mask) {
  shape_of_product({{a.first, a.second},
                    {b.first, b.second},
                    transpose_a,
                    transpose_b,
                    shape_from<matrix_shape>(add),
                    shape_from<matrix_shape>(mask)});
}

/// For rules that ask only whether a matrix or a vector is given.
multiply_options without_arrays(const nb::dict& given) {
  return options_from(
      given, [](nb::handle /*matrix*/) { return any_csr_view{}; },
      [](nb::handle /*vector*/) {
        return optional_vector_view{nullptr, 0, type_id::boolean, memory_kind::host};
      });
}

optional_pair result_blocks(extent_pair first, optional_pair last, optional_pair add,
                            const nb::dict& options) {
  const auto blocks = blocks_of_product(
      {shape_from<block_shape>(first), shape_from<block_shape>(last), shape_from<block_shape>(add)},
      without_arrays(options));
  return blocks ? optional_pair{{blocks->height, blocks->width}} : std::nullopt;
}

}  // namespace

multiply_options options_from(const nb::dict& given, detail::function_ref<any_csr_view(nb::handle)> view_of,
                              detail::function_ref<optional_vector_view(nb::handle)> vector_of) {
  multiply_options options;
  for (const auto [key, item] : given) {
    const auto name = nb::cast<std::string_view>(key);
    const nb::handle value = item;
    for_each_option(
        [&]<class Member>(const option_info& info, Member& member) {
          constexpr option_type type = option_type_of<Member>;
          if (info.name != name) return;
          if constexpr (type == option_type::choice) {
            member = choice_named<Member>(nb::cast<std::string_view>(value));
          } else if constexpr (type == option_type::scalar) {
            member = PyLong_Check(value.ptr()) ? any_scalar{nb::cast<std::int64_t>(value)}
                                               : any_scalar{nb::cast<std::complex<double>>(value)};
          } else if constexpr (type == option_type::matrix) {
            member = view_of(value);
          } else if constexpr (type == option_type::vector) {
            member = vector_of(value);
          } else if constexpr (type != option_type::callback) {
            member = nb::cast<Member>(value);
          }
        },
        options);
  }
  return options;
}

repeats_kind repeats_named(optional_name name) {
  return name ? choice_named<repeats_kind>(*name) : repeats_kind::unspecified;
}

void bind_options(nb::module_& module) {
  using nb::arg;
  module.def("option_table", option_table);
  module.def("commuted", [](std::string_view semiring) {
    return choices_of<semiring_kind>[static_cast<int>(commuted(choice_named<semiring_kind>(semiring)))].name;
  });
  module.def("parse_bytes", parse_bytes);
  module.def("require_shapes", require_shapes, arg(), arg(), arg(), arg(), arg().none(), arg().none());
  module.def("blocks_of_product", result_blocks, arg(), arg().none(), arg().none(), arg());
  module.def("runs_on_blocks",
             [](const nb::dict& options) { return runs_on_blocks(without_arrays(options)); });
}

}  // namespace rowmill::python

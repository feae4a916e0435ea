// A product's options from what _options.py has made of the user's, by way of the library's table.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <rowmill/core/detail/function_ref.hpp>
#include <rowmill/sparse/multiply_options.hpp>

#include <optional>
#include <string_view>

#include "bindings.hpp"

namespace rowmill::python {

/// Of a type or a choice; or None.
using optional_name = std::optional<std::string_view>;

/// `view_of` gives the matrix for an option's value. `progress` is left to the call that is running.
multiply_options options_from(const nb::dict& given, detail::function_ref<any_csr_view(nb::handle)> view_of,
                              detail::function_ref<optional_vector_view(nb::handle)> vector_of);

repeats_kind repeats_named(optional_name name);

}  // namespace rowmill::python

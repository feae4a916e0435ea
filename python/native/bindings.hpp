// The parts of the extension module. Each adds its classes and functions to it.
#pragma once

#include <nanobind/nanobind.h>

namespace rowmill::python {

namespace nb = nanobind;

void bind_executors(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_matrices(nb::module_& module);
void bind_algebra(nb::module_& module);
void bind_options(nb::module_& module);
void bind_products(nb::module_& module);
void bind_plans(nb::module_& module);
void bind_bsr(nb::module_& module);
void bind_batched(nb::module_& module);
void bind_columns(nb::module_& module);

}  // namespace rowmill::python

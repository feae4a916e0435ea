// The extension module rowmill._native: what the package's Python files stand on. _native.pyi describes it.
#include <nanobind/stl/string_view.h>

#include <rowmill/core/error.hpp>
#include <rowmill/core/fp_mode.hpp>
#include <rowmill/core/version.hpp>

#include <exception>
#include <optional>
#include <string_view>

#include "bindings.hpp"

namespace rowmill::python {
namespace {

PyObject* exception_for(error_kind kind, PyObject* range_error) {
  switch (kind) {
    case error_kind::invalid_argument:
    case error_kind::invalid_matrix:
    case error_kind::invalid_file:
    case error_kind::device_unavailable: return PyExc_ValueError;
    case error_kind::invalid_type: return PyExc_TypeError;
    case error_kind::out_of_memory: return PyExc_MemoryError;
    case error_kind::overflow: return range_error;
    case error_kind::io_failure: return PyExc_OSError;
    default: return PyExc_RuntimeError;
  }
}

const char* label_of(field_kind kind) {
  switch (kind) {
    case field_kind::choice: return "choice";
    case field_kind::setting: return "setting";
    case field_kind::operand: return "operand";
    case field_kind::position: return "position";
    case field_kind::conversion: return "conversion";
    default: return "";
  }
}

/// _errors.py spells the fields.
void raise_as(PyObject* kind, const error& failure) {
  if (failure.fields().count == 0) return PyErr_SetString(kind, failure.what());
  const std::string_view text = failure.what();
  nb::list parts;
  std::size_t done = 0;
  for (const error_field& field : failure.fields()) {
    parts.append(text.substr(done, field.begin - done));
    parts.append(nb::make_tuple(label_of(field.kind), text.substr(field.begin, field.size), field.name(),
                                field.value(), field.row, field.column));
    done = field.begin + field.size;
  }
  parts.append(text.substr(done));
  PyErr_SetObject(
      kind, nb::module_::import_("rowmill._errors").attr("exception_of")(nb::handle{kind}, parts).ptr());
}

void translate_errors(nb::module_& module) {
  const nb::tuple bases = nb::make_tuple(nb::handle{PyExc_OverflowError}, nb::handle{PyExc_ValueError});
  PyObject* range_error = PyErr_NewException("rowmill._native.RangeError", bases.ptr(), nullptr);
  module.attr("RangeError") = nb::handle{range_error};
  const auto translate = [](const std::exception_ptr& thrown, void* range) {
    try {
      std::rethrow_exception(thrown);
    } catch (const error& failure) {
      raise_as(exception_for(failure.kind(), static_cast<PyObject*>(range)), failure);
    }
  };
  nb::register_exception_translator(translate, range_error);
}

void bind_fp_mode(nb::module_& module) {
  struct scope {
    std::optional<default_fp_mode> mode;
  };
  nb::class_<scope>(module, "DefaultFpMode")
      .def(nb::init<>())
      .def("__enter__", [](scope& self) { self.mode.emplace(); })
      .def(
          "__exit__", [](scope& self, nb::handle, nb::handle, nb::handle) { self.mode.reset(); },
          nb::arg().none(), nb::arg().none(), nb::arg().none());
}

}  // namespace
}  // namespace rowmill::python

NB_MODULE(_native, module) {
  using namespace rowmill::python;
  nb::set_leak_warnings(false);  // A daemon thread may hold our objects at exit.
  module.attr("version") = nb::str(rowmill::version().data(), rowmill::version().size());
  translate_errors(module);
  bind_fp_mode(module);
  bind_executors(module);
  bind_arrays(module);
  bind_matrices(module);
  bind_algebra(module);
  bind_options(module);
  bind_products(module);
  bind_plans(module);
  bind_bsr(module);
  bind_batched(module);
  bind_columns(module);
}

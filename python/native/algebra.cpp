// What a Matrix computes by itself, products with a dense operand, and the backward pass.
#include <nanobind/stl/vector.h>

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/add.hpp>
#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/dense_operands.hpp>
#include <rowmill/sparse/elementwise.hpp>
#include <rowmill/sparse/gradients.hpp>
#include <rowmill/sparse/reduce.hpp>
#include <rowmill/sparse/select.hpp>
#include <rowmill/sparse/select_entries.hpp>
#include <rowmill/sparse/stack.hpp>

#include <array>
#include <utility>
#include <vector>

#include "matrices.hpp"
#include "products.hpp"

namespace rowmill::python {
namespace {

/// A lent array of two dimensions in the executor's memory. One from elsewhere is in C's order, and is
/// copied.
class placed_dense {
 public:
  placed_dense(const any_executor& exec, const any_executor& home, const lent_array& array) {
    if (array.ndim() != 2) detail::fail(error_kind::invalid_argument, "a dense matrix has two dimensions");
    view_ = {static_cast<std::int64_t>(array.shape(0)),
             static_cast<std::int64_t>(array.shape(1)),
             array.data(),
             array.stride(0),
             array.stride(1),
             type_of(array.dtype()),
             exec.memory()};
    if (memory_of(array) == exec.memory()) return;
    copy_ = {exec, view_.rows * view_.cols, size_of(view_.value_type)};
    copy_bytes(exec.cuda() != nullptr ? exec : home, copy_.data(), exec.memory(), array.data(),
               memory_of(array), copy_.bytes());
    view_.values = copy_.data();
  }

  [[nodiscard]] const any_dense_view& view() const { return view_; }

 private:
  buffer copy_;
  any_dense_view view_;
};

/// Elements in C's order.
struct dense_elements {
  dense_elements(const any_executor& exec, std::int64_t rows, std::int64_t cols, type_id type)
      : storage{std::move(allocate_together(
            exec, "the dense result", {{detail::count_elements(extents<2>{rows, cols}), size_of(type)}})[0])},
        view{rows, cols, storage.data(), cols, 1, type, exec.memory()} {}

  buffer storage;
  any_mutable_dense_view view;
};

/// What `make` returns without the interpreter's lock, as an array in the memory of `home`.
template <class Make>
nb::object array_from(const any_executor& exec, const any_executor& home, type_id type,
                      std::initializer_list<std::int64_t> extents, Make make) {
  const auto unlocked = [&] {
    const running_call running;
    return moved_to(make(), exec, home, "the result");
  };
  return give_array(home, unlocked(), type, std::vector<std::size_t>(extents.begin(), extents.end()));
}

any_scalar scalar_from(nb::handle number) {
  return PyLong_Check(number.ptr()) ? any_scalar{nb::cast<std::int64_t>(number)}
                                    : any_scalar{nb::cast<std::complex<double>>(number)};
}

multiply_options with_matrices(const nb::dict& given) {
  return options_from(
      given, [](nb::handle matrix) { return nb::cast<const held_csr&>(matrix).view; },
      [](nb::handle /*vector*/) -> optional_vector_view {
        throw nb::type_error("this call takes no vector as an option");
      });
}

any_csr_view graph_in(any_csr_view matrix) {
  matrix.values = nullptr;
  matrix.value_type = type_id::none;
  return matrix;
}

held_csr combine_matrices(const any_executor& exec, binary_op op, const held_csr& a, const held_csr& b,
                          bool stored_only) {
  return combine(exec, op, a.view, b.view, stored_only);
}

/// `line` is one row or one column.
held_csr combine_with_line(const any_executor& exec, binary_op op, const held_csr& a, const held_csr& line) {
  const dense_elements dense{exec, line.view.rows, line.view.cols, line.view.value_type};
  to_dense(exec, line.view, dense.view);
  const auto [rows, cols, values, row_stride, column_stride, type, memory] = dense.view;
  return combine(exec, op, a.view,
                 any_dense_view{rows, cols, values, row_stride, column_stride, type, memory});
}

held_csr combine_with_dense(const any_executor& exec, binary_op op, const held_csr& a,
                            const any_executor& home, const lent_array& b) {
  return combine(exec, op, a.view, placed_dense{exec, home, b}.view());
}

held_csr combine_with_number(const any_executor& exec, binary_op op, const held_csr& a, nb::handle number) {
  const any_scalar b = scalar_from(number);
  const released_gil released;
  return combine(exec, op, a.view, b);
}

held_csr raised(const any_executor& exec, const held_csr& matrix, nb::handle number) {
  const any_scalar exponent = scalar_from(number);
  const released_gil released;
  return power(exec, matrix.view, exponent);
}

template <any_csr (*Change)(const any_executor&, const any_csr_view&)>
held_csr changed(const any_executor& exec, const held_csr& matrix) {
  return Change(exec, matrix.view);
}

/// In float, 1 for each value that is not zero and 0 for the others.
any_csr truths(const any_executor& exec, const any_csr_view& matrix) {
  const auto ones = [&](const any_csr_view& pattern) {
    return convert(exec, graph_in(pattern), type_id::float32, pattern.column_type);
  };
  return add(exec, 1, ones(drop_zeros(exec, matrix)), 0, ones(matrix));
}

nb::object reduced(const any_executor& exec, const held_csr& matrix, const line_reduction& how,
                   const any_executor& home) {
  return array_from(exec, home, matrix.view.value_type,
                    {how.per == axis_kind::row ? matrix.view.rows : matrix.view.cols},
                    [&] { return reduce_lines(exec, matrix.view, how); });
}

held_csr reduced_to_line(const any_executor& exec, const held_csr& matrix, const line_reduction& how) {
  const any_csr_view& from = matrix.view;
  const buffer values = reduce_lines(exec, from, how);
  const bool by_rows = how.per == axis_kind::row;
  return from_dense(exec, {by_rows ? from.rows : 1, by_rows ? 1 : from.cols, values.data(), 1, 1,
                           from.value_type, from.memory});
}

nb::object diagonal_of(const any_executor& exec, const held_csr& matrix, const any_executor& home) {
  return array_from(exec, home, matrix.view.value_type, {std::min(matrix.view.rows, matrix.view.cols)},
                    [&] { return diagonal(exec, matrix.view); });
}

nb::object densified(const any_executor& exec, const held_csr& matrix, const any_executor& home) {
  const any_csr_view& from = matrix.view;
  return array_from(exec, home, from.value_type, {from.rows, from.cols}, [&] {
    dense_elements dense{exec, from.rows, from.cols, from.value_type};
    to_dense(exec, from, dense.view);
    return std::move(dense.storage);
  });
}

held_csr listed_rows(const any_executor& exec, const held_csr& matrix,
                     const nb::ndarray<const std::int64_t, nb::c_contig, nb::device::cpu>& rows) {
  return take_rows(exec, matrix.view, {rows.data(), rows.size()});
}

held_csr stacked(const any_executor& exec, const std::vector<const held_csr*>& matrices, bool is_vertical) {
  std::vector<any_csr_view> parts;
  parts.reserve(matrices.size());
  for (const held_csr* matrix : matrices) parts.push_back(matrix->view);
  return is_vertical ? vstack(exec, parts) : hstack(exec, parts);
}

held_csr selected(const any_executor& exec, const held_csr& matrix, const nb::dict& given) {
  const multiply_options options = with_matrices(given);
  const running_call running;
  return select_entries(exec, matrix.view, options);
}

/// The result of x·B comes transposed, which is how it is computed.
nb::object multiply_mixed(const any_executor& exec, const held_csr& matrix, const any_executor& home,
                          const lent_array& x, bool is_x_left, const nb::dict& given) {
  const multiply_options options = with_matrices(given);
  const any_csr_view& sparse = matrix.view;
  const std::int64_t rows =
      (is_x_left ? !options.transpose_b : options.transpose_a) ? sparse.cols : sparse.rows;
  const auto cols =
      static_cast<std::int64_t>(x.shape((is_x_left ? !options.transpose_a : options.transpose_b) ? 0 : 1));
  return array_from(exec, home, sparse.value_type, {rows, cols}, [&] {
    const placed_dense dense{exec, home, x};
    dense_elements c{exec, rows, cols, sparse.value_type};
    if (is_x_left) {
      multiply_dense(exec, dense.view(), sparse, detail::transposed(c.view), options);
    } else {
      multiply_dense(exec, sparse, dense.view(), c.view, options);
    }
    return std::move(c.storage);
  });
}

held_csr sample_product(const any_executor& exec, const any_executor& home, const lent_array& x,
                        const lent_array& y, const held_csr& pattern) {
  const running_call running;
  return sampled(exec, placed_dense{exec, home, x}.view(), placed_dense{exec, home, y}.view(), pattern.view);
}

nb::object factor_gradient(const any_executor& exec, const held_csr& a, const held_csr& b, const held_csr& g,
                           bool is_left) {
  return array_from(exec, exec, g.view.value_type, {(is_left ? a : b).view.nnz}, [&] {
    return is_left ? left_gradient(exec, a.view, b.view, g.view)
                   : right_gradient(exec, a.view, b.view, g.view);
  });
}

nb::object read_at(const any_executor& exec, const held_csr& pattern, const held_csr& matrix) {
  return array_from(exec, exec, matrix.view.value_type, {pattern.view.nnz},
                    [&] { return values_at(exec, pattern.view, matrix.view); });
}

}  // namespace

void bind_algebra(nb::module_& module) {
  const auto unlocked = nb::call_guard<released_gil>();
  nb::enum_<binary_op>(module, "Op")
      .value("plus", binary_op::plus)
      .value("minus", binary_op::minus)
      .value("times", binary_op::times)
      .value("divide", binary_op::divide)
      .value("min", binary_op::min)
      .value("max", binary_op::max);
  nb::class_<line_reduction>(module, "Reduce")
      .def("__init__", [](line_reduction* place, binary_op op, bool by_columns, bool stored_only) {
        const addition_kind extreme = op == binary_op::min ? addition_kind::min : addition_kind::max;
        new (place) line_reduction{op == binary_op::plus ? addition_kind::plus : extreme,
                                   by_columns ? axis_kind::column : axis_kind::row, stored_only};
      });
  module.def("combine", combine_matrices, unlocked);
  module.def("combine_with_line", combine_with_line, unlocked);
  module.def("combine_with_dense", combine_with_dense, unlocked);
  module.def("combine_with_number", combine_with_number);
  module.def("power", raised);
  module.def("negate", changed<negate>, unlocked);
  module.def("absolute", changed<absolute>, unlocked);
  module.def("truncate", changed<truncate>, unlocked);
  module.def("truths", changed<truths>, unlocked);
  module.def(
      "equal",
      [](const any_executor& exec, const held_csr& a, const held_csr& b) {
        return equal(exec, a.view, b.view);
      },
      unlocked);
  module.def("reduce", reduced);
  module.def("reduce_to_line", reduced_to_line, unlocked);
  module.def("diagonal", diagonal_of);
  module.def("to_dense", densified);
  module.def(
      "from_dense",
      [](const any_executor& exec, const any_executor& home, const lent_array& dense) -> held_csr {
        return from_dense(exec, placed_dense{exec, home, dense}.view());
      },
      unlocked);
  module.def(
      "slice_rows",
      [](const any_executor& exec, const held_csr& matrix, std::int64_t first,
         std::int64_t last) -> held_csr { return slice_rows(exec, matrix.view, first, last); },
      unlocked);
  module.def("take_rows", listed_rows, unlocked);
  module.def("stack", stacked, unlocked);
  module.def("select", selected);
  module.def("multiply_mixed", multiply_mixed);
  module.def("sampled", sample_product);
  module.def("factor_gradient", factor_gradient);
  module.def("values_at", read_at);
}

}  // namespace rowmill::python

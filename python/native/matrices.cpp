// Brings Python's arrays in as matrices, reshapes those, and gives their arrays back.
#include "matrices.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/sparse/check.hpp>
#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/narrow.hpp>
#include <rowmill/sparse/product_rules.hpp>
#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/transpose.hpp>
#include <rowmill/sparse/triplets.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include "gil.hpp"
#include "options.hpp"

namespace rowmill::python {
namespace {

std::int64_t length_of(const lent_array& array, const lent_array& beside, const char* what) {
  if (array.ndim() != 1 || (array.size() > 1 && array.stride(0) != 1)) {
    detail::fail(error_kind::invalid_matrix, "the ", what, " are not a contiguous array of one dimension");
  }
  if (memory_of(array) != memory_of(beside) || array.device_id() != beside.device_id()) {
    detail::fail(error_kind::invalid_matrix, "the ", what, " are on another device than the other arrays");
  }
  return static_cast<std::int64_t>(array.size());
}

type_id value_type_of(const lent_array& values) {
  return values.is_valid() ? type_of(values.dtype()) : type_id::none;
}

held_csr borrow_csr(std::int64_t rows, std::int64_t cols, const lent_array& offsets,
                    const lent_array& columns, const lent_array& values) {
  if (const std::int64_t count = length_of(offsets, offsets, "offsets"); count - 1 != rows) {
    detail::fail(error_kind::invalid_matrix, "a ", rows, " x ", cols, " matrix has ", count,
                 " offsets, not one more than rows");
  }
  std::int64_t room = length_of(columns, offsets, "columns");
  if (values.is_valid()) room = std::min(room, length_of(values, offsets, "values"));
  held_csr matrix;
  matrix.lent = {offsets, columns, values};
  matrix.view = {.rows = rows,
                 .cols = cols,
                 .nnz = room,
                 .offsets = offsets.data(),
                 .columns = columns.data(),
                 .values = values.data(),
                 .offset_type = type_of(offsets.dtype()),
                 .column_type = type_of(columns.dtype()),
                 .value_type = value_type_of(values),
                 .memory = memory_of(offsets)};
  check_description(matrix.view);
  if (matrix.view.memory == memory_kind::host) {
    // SciPy's arrays may have room to spare. A last offset that they cannot hold is left for the check.
    const std::int64_t last = matrix.view.offset_type == type_id::int64
                                  ? static_cast<const std::int64_t*>(offsets.data())[rows]
                                  : static_cast<const std::int32_t*>(offsets.data())[rows];
    if (last >= 0 && last < room) matrix.view.nnz = last;
  }
  return matrix;
}

held_csr gather_triplets(const any_executor& exec, std::int64_t rows, std::int64_t cols,
                         const lent_array& row_indices, const lent_array& column_indices,
                         const lent_array& values, optional_name repeats) {
  const std::int64_t count = length_of(row_indices, row_indices, "rows");
  const std::int64_t column_count = length_of(column_indices, row_indices, "columns");
  const std::int64_t value_count = values.is_valid() ? length_of(values, row_indices, "values") : count;
  if (column_count != count || value_count != count || row_indices.dtype() != column_indices.dtype()) {
    detail::fail(error_kind::invalid_matrix, "triplets have ", count, " rows, ", column_count,
                 " columns and ", value_count, " values");
  }
  const any_triplets_view triplets{.rows = rows,
                                   .cols = cols,
                                   .count = count,
                                   .row_indices = row_indices.data(),
                                   .column_indices = column_indices.data(),
                                   .values = values.data(),
                                   .index_type = type_of(row_indices.dtype()),
                                   .value_type = value_type_of(values),
                                   .memory = memory_of(row_indices)};
  const released_gil released;
  return from_triplets(exec, triplets, repeats_named(repeats));
}

bool check_sorted(held_csr& matrix, const any_executor& exec) {
  if (matrix.view.known == structure::unchecked) matrix.view.known = check(exec, matrix.view);
  return matrix.view.known == structure::sorted;
}

/// Makes a `prepared_matrix` of a sorted one. What products derive from it is made on `own`.
void prepare(held_csr& matrix, const any_executor& made_on, const any_executor& own) {
  if (matrix.prepared) return;
  const any_csr_view given = matrix.view;
  const type_id column_type = column_type_for(given.cols);
  const auto unlocked = [&] {
    const released_gil released;
    const bool is_fit = matrix.owned && given.column_type == column_type;
    any_csr_arrays arrays =
        (is_fit ? *std::move(matrix.owned) : convert(made_on, given, given.value_type, column_type))
            .release();
    arrays.summed = given.summed;
    fence(made_on);
    return any_prepared_matrix{own, any_csr{std::move(arrays), structure::sorted}};
  };
  const any_prepared_matrix prepared = unlocked();
  matrix = {};
  matrix.view = matrix.prepared.emplace(prepared);
}

/// Gives a result's values another type. Its arrays may then only be released.
void narrow(held_csr& matrix, const any_executor& exec, std::string_view type, std::string_view name,
            std::int64_t first_row) {
  if (matrix.view.value_type == type_named(type)) return;
  buffer values = detail::narrowed_values(exec, matrix.view, type_named(type), name, first_row);
  any_csr_arrays arrays = std::move(matrix.owned.value()).release();
  arrays.values = std::move(values);
  arrays.value_type = type_named(type);
  matrix.view = matrix.owned.emplace(std::move(arrays), structure::sorted);
}

void require_fit(const held_csr& matrix, const any_executor& exec, std::string_view type,
                 std::string_view name, std::int64_t first_row) {
  static_cast<void>(detail::narrowed_values(exec, matrix.view, type_named(type), name, first_row));
}

held_csr moved(const held_csr& matrix, const any_executor& gpu) {
  return matrix.view.memory == memory_kind::host ? copy_to(gpu, matrix.view) : copy_to_host(gpu, matrix.view);
}

/// Takes the arrays of a matrix that `made_on` has made, into the memory of `destination`.
nb::tuple release_arrays(held_csr& matrix, const any_executor& made_on, const any_executor& destination,
                         bool wide) {
  any_csr_arrays arrays = std::move(matrix.owned.value()).release();
  matrix = {};
  const type_id offset_type = wide ? type_id::int64 : type_id::int32;
  if (!wide || destination.memory() != made_on.memory()) {
    const released_gil released;
    any_csr_view pattern = arrays.view();
    pattern.value_type = type_id::none;
    if (!wide) arrays.offsets = convert_offsets(made_on, pattern, offset_type);
    for (buffer* array : {&arrays.offsets, &arrays.columns, &arrays.values})
      *array = moved_to(std::move(*array), made_on, destination, "the result");
  }
  const auto give = [&](buffer& storage, type_id type, std::int64_t count) {
    return type == type_id::none ? nb::none() : give_array(destination, std::move(storage), type, count);
  };
  return nb::make_tuple(give(arrays.offsets, offset_type, arrays.rows + 1),
                        give(arrays.columns, arrays.column_type, arrays.nnz),
                        give(arrays.values, arrays.value_type, arrays.nnz));
}

/// The pattern, with what is known of it, and other values.
held_csr with_values(const held_csr& matrix, const lent_array& values) {
  if (length_of(values, values, "values") != matrix.view.nnz || memory_of(values) != matrix.view.memory)
    detail::fail(error_kind::invalid_matrix, "the values do not belong to a matrix of ", matrix.view.nnz,
                 " entries");
  held_csr valued;
  valued.lent[2] = values;
  valued.view = matrix.view;
  valued.view.values = values.data();
  valued.view.value_type = type_of(values.dtype());
  return valued;
}

/// Leaves a graph.
nb::object release_values(held_csr& matrix, const any_executor& made_on) {
  any_csr_arrays arrays = std::move(matrix.owned.value()).release();
  buffer values = std::exchange(arrays.values, {});
  const type_id type = std::exchange(arrays.value_type, type_id::none);
  matrix.view = matrix.owned.emplace(std::move(arrays), matrix.view.known);
  return give_array(made_on, std::move(values), type, matrix.view.nnz);
}

using position = std::optional<std::pair<std::int64_t, std::int64_t>>;

position summed_repeat_of(const held_csr& matrix) {
  const summed_repeat summed = matrix.view.summed;
  return summed ? position{{summed.row, summed.column}} : std::nullopt;
}

void set_summed_repeat(held_csr& matrix, position summed) {
  matrix.view.summed = summed ? summed_repeat{summed->first, summed->second} : summed_repeat{};
}

}  // namespace

void bind_matrices(nb::module_& module) {
  using nb::arg;
  const auto unlocked = nb::call_guard<released_gil>();
  const auto sorted = [](const held_csr& matrix, const any_executor& exec,
                         optional_name repeats) -> held_csr {
    return sort_rows(exec, matrix.view, repeats_named(repeats));
  };
  const auto copied = [](const held_csr& matrix, const any_executor& exec) -> held_csr {
    return copy_to(exec, matrix.view);
  };
  const auto transposed = [](const held_csr& matrix, const any_executor& exec,
                             optional_name repeats) -> held_csr {
    return transpose(exec, matrix.view, repeats_named(repeats));
  };
  const auto converted = [](const held_csr& matrix, const any_executor& exec,
                            std::string_view type) -> held_csr {
    return convert(exec, matrix.view, type_named(type), matrix.view.column_type);
  };
  const auto is_same = [](const held_csr& one, const held_csr& other) {
    const auto arrays_of = [](const any_csr_view& view) {
      return std::tuple{view.rows,   view.cols,        view.nnz,         view.offsets,   view.columns,
                        view.values, view.offset_type, view.column_type, view.value_type};
    };
    return arrays_of(one.view) == arrays_of(other.view);
  };
  nb::class_<held_csr>(module, "Csr")
      .def_static("borrow", borrow_csr, arg("rows"), arg("cols"), arg("offsets"), arg("columns"),
                  arg("values").none())
      .def_static("from_triplets", gather_triplets, arg("executor"), arg("rows"), arg("cols"),
                  arg("row_indices"), arg("column_indices"), arg("values").none(), arg("repeats").none())
      .def_prop_ro("rows", [](const held_csr& matrix) { return matrix.view.rows; })
      .def_prop_ro("cols", [](const held_csr& matrix) { return matrix.view.cols; })
      .def_prop_ro("nnz", [](const held_csr& matrix) { return matrix.view.nnz; })
      .def_prop_ro("bytes", [](const held_csr& matrix) { return bytes_of(matrix.view); })
      .def_prop_ro("prepared_bytes", [](const held_csr& matrix) { return matrix.prepared.value().bytes(); })
      .def_prop_rw("summed_repeat", summed_repeat_of, set_summed_repeat, nb::for_setter(arg().none()))
      .def("is_same", is_same)
      .def("check_sorted", check_sorted, unlocked)
      .def("sorted", sorted, arg(), arg().none(), unlocked)
      .def("copied", copied, unlocked)
      .def("transposed", transposed, arg(), arg().none(), unlocked)
      .def("converted", converted, unlocked)
      .def("prepare", prepare)
      .def("narrow", narrow, unlocked)
      .def("require_fit", require_fit, unlocked)
      .def(
          "require_exact_reals",
          [](const held_csr& matrix, const any_executor& exec) { require_exact_reals(exec, matrix.view); },
          unlocked)
      .def("moved", moved, unlocked)
      .def("with_values", with_values, nb::keep_alive<0, 1>())
      .def("release_values", release_values)
      .def("release", release_arrays);
}

}  // namespace rowmill::python

#include "vectors.hpp"

#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/dense.hpp>

#include <algorithm>

namespace rowmill::cli {

bool is_one_row(const vector_option& option, const std::string& name, const any_csr_view& matrix) {
  if (matrix.rows == 1 || matrix.cols == 1) return matrix.cols != 1;
  detail::fail(error_kind::invalid_argument, option.flag, " needs one row or one column, but ", name, " is ",
               matrix.rows, " x ", matrix.cols);
}

dense_vector::dense_vector(const vector_option& option, const any_csr_view& matrix) {
  const cpu_executor cpu{.threads = 1};
  const std::int64_t size = matrix.rows * matrix.cols;
  buffer reals{cpu, size, sizeof(double)};
  to_dense(cpu, convert(cpu, matrix, type_id::float64, matrix.column_type),
           {matrix.rows, matrix.cols, reals.data(), matrix.cols, 1, type_id::float64});
  const bool holds_flags = option.option == &multiply_options::allow;
  if (holds_flags) {
    elements_ = {cpu, size, sizeof(bool)};
    const auto* first = static_cast<const double*>(reals.data());
    std::transform(first, first + size, static_cast<bool*>(elements_.data()),
                   [](double value) { return value != 0; });
  } else {
    elements_ = std::move(reals);
  }
  view_ = {elements_.data(), size, holds_flags ? type_id::boolean : type_id::float64, memory_kind::host};
}

dense_vector::dense_vector(const cuda_executor& gpu, const dense_vector& on_host)
    : elements_{gpu, static_cast<std::int64_t>(on_host.elements_.bytes()), 1},
      view_{elements_.data(), on_host.view_.size, on_host.view_.type, memory_kind::device} {
  copy_bytes(gpu, elements_.data(), memory_kind::device, on_host.elements_.data(), memory_kind::host,
             elements_.bytes());
}

}  // namespace rowmill::cli

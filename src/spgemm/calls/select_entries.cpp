// Selection from one matrix is the product with no terms to which that matrix is added: the driver then runs
// the stages alone.
#include <rowmill/sparse/select_entries.hpp>

#include <utility>

#include "sparse/algebra_kernels.hpp"
#include "sparse/operand.hpp"
#include "spgemm/problem.hpp"

namespace rowmill {
namespace {

void require_selection(const multiply_options& options) {
  for_each_option(
      [](const option_info& info, const auto& member) {
        if (!is_option_set(member) || (info.group != option_group::formula && !info.needs_plus_times)) return;
        detail::fail(error_kind::invalid_argument, "selection from one matrix cannot take ",
                     detail::option_field(info.name), ", which needs a product");
      },
      options);
}

}  // namespace

any_csr select_entries(const any_executor& exec, const any_csr_view& matrix,
                       const multiply_options& options) {
  require_selection(options);
  sparse::require_values("select from", matrix.value_type, matrix.value_type);
  if (options.mask && (options.mask->rows != matrix.rows || options.mask->cols != matrix.cols)) {
    detail::fail(error_kind::invalid_argument, detail::operand_field("the mask"), " is ", options.mask->rows,
                 " x ", options.mask->cols, ", but the matrix is ", matrix.rows, " x ", matrix.cols);
  }
  const sparse::sorted_operand sorted{exec, spgemm::checked_as("the matrix", exec, matrix), options.repeats};
  multiply_options rest = options;
  rest.add = sorted.view();

  // A mask comes first of all stages. Taken now, it costs what the smaller of the two does.
  std::optional<any_csr> masked;
  if (options.mask && !options.complement_mask && options.memory_limit == 0) {
    const sparse::sorted_operand mask{
        exec, spgemm::checked_as("the mask", exec, spgemm::without_values(*options.mask))};
    any_csr_arrays kept = sparse::with_kernels<sparse::algebra_kernels>(
        exec, [&](auto kernels, auto& on) { return kernels.intersect(on, sorted.view(), mask.view()); });
    kept.summed = sorted.view().summed;
    rest.add = masked.emplace(std::move(kept), structure::sorted);
    rest.mask = std::nullopt;
    bool is_done = true;
    for_each_option(
        [&](const option_info& info, const auto& member) {
          is_done = is_done && (info.name == "add" || !is_option_set(member));
        },
        rest);
    if (is_done) return *std::move(masked);
  }

  const buffer no_entries{exec, matrix.rows + 1, sizeof(std::int32_t)};
  zero_bytes(exec, no_entries.data(), no_entries.bytes());
  const auto empty = [&](std::int64_t rows, std::int64_t cols) {
    return any_csr_view{rows,
                        cols,
                        0,
                        no_entries.data(),
                        nullptr,
                        nullptr,
                        type_id::int32,
                        matrix.column_type,
                        matrix.value_type,
                        matrix.memory,
                        structure::sorted};
  };
  any_csr_arrays kept = multiply(exec, empty(matrix.rows, 0), empty(0, matrix.cols), rest).release();
  kept.summed = sorted.view().summed;
  return {std::move(kept), structure::sorted};
}

}  // namespace rowmill

#include "spgemm/stages/overflow.hpp"

#include <utility>

#include "sparse/factor.hpp"
#include "sparse/operand.hpp"
#include "spgemm/stages/kernels.hpp"

namespace rowmill::spgemm {

exact_product exact_product_of(const multiply_options& options, const sparse::factor& alpha,
                               const sparse::factor& beta, const any_csr_view& a, const labelled_rows& b,
                               const void* b_values, const any_csr_view& d) {
  const auto integer_of = [](const sparse::factor& factor) {
    return factor.is_one ? 1 : factor.as<std::int64_t>().value;
  };
  const bool reads_d = d.values != nullptr && !beta.is_zero;
  return {.operators = operators_of(options.semiring),
          .has_terms = a.nnz > 0,
          .is_unsigned = options.unsigned_values,
          .alpha = integer_of(alpha),
          .beta = reads_d ? integer_of(beta) : 0,
          .a = a,
          .b = b,
          .d = d,
          .a_values = static_cast<const std::int64_t*>(a.values),
          .b_values = static_cast<const std::int64_t*>(b_values),
          .d_values = reads_d ? static_cast<const std::int64_t*>(d.values) : nullptr};
}

void find_magnitudes(const any_executor& exec, const exact_product& product, const any_csr_view& a,
                     const any_csr_view& b, const any_csr_view& d) {
  // A query names few rows of its index.
  constexpr std::int64_t min_rows_per_named_row = 8;
  magnitudes* found = product.largest;
  zero_bytes(exec, found, sizeof *found);
  with_kernels<stage_kernels>(exec, [&](auto run) {
    const auto note = [&](const any_csr_view& matrix, std::int64_t numbers, const any_csr_view* naming,
                          std::uint64_t* word) {
      run.note_magnitudes(matrix, numbers, naming, product.is_unsigned, word);
    };
    if (product.d_values != nullptr) note(d, product.height * product.width, nullptr, &found->d);
    if (product.a_values == nullptr) return;
    note(a, product.height * product.inner, nullptr, &found->a);
    if (a.values == b.values && a.nnz == b.nnz && product.height == product.width)
      return copy_bytes(exec, &found->b, exec.memory(), &found->a, exec.memory(), sizeof found->a);
    note(b, product.inner * product.width, a.nnz * min_rows_per_named_row < b.rows ? &a : nullptr, &found->b);
  });
}

void fail_overflow(const any_executor& exec, sparse::sorted_rows rows, std::int64_t first_row,
                   std::int64_t position, const exact_product& product) {
  const std::int64_t entry = position / (product.height * product.width);
  const std::int64_t number = position % (product.height * product.width);
  const std::int64_t row = sparse::partition_point(0, rows.bounds.rows, [&](std::int64_t at) {
    return sparse::fetch(exec, rows.bounds.offsets, at + 1) <= entry;
  });
  std::int64_t column = sparse::fetch(exec, rows.columns, entry);
  if (product.c_labels.count > 0)
    column = sparse::fetch(exec, {product.c_labels.columns, product.c_labels.type}, column);
  std::pair at{((first_row + row) * product.height) + (number / product.width),
               (column * product.width) + (number % product.width)};
  if (product.is_transposed) std::swap(at.first, at.second);
  const detail::phrase value =
      product.is_inner ? detail::compose("a value of A·P")
                       : detail::compose("the product's value at ",
                                         detail::position_field("the product", at.first, at.second));
  detail::fail(error_kind::overflow, value, " does not fit ", product.is_unsigned ? "u64" : "i64", ": ",
               sparse::conversion_to(type_id::float64, " hold it"));
}

}  // namespace rowmill::spgemm

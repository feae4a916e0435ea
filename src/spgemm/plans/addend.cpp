#include "spgemm/plans/addend.hpp"

namespace rowmill::spgemm {

planned_addend::planned_addend(const any_executor& exec, const any_csr_view& d, type_id type)
    : type_{type},
      pattern_{exec, d},
      stage_{exec, pattern_.map(), type},
      in_result_{exec, pattern_.sorted().nnz, sizeof(std::int64_t)},
      in_product_{exec, pattern_.sorted().nnz, sizeof(std::int64_t)} {}

std::size_t planned_addend::most_bytes(const any_executor& exec, const any_csr_view& d, type_id type) {
  const std::size_t staged = d.known == structure::sorted ? 0 : d.nnz * size_of(type);
  const std::size_t with_terms = bytes_of_numbers(d.rows + 1 + d.nnz);
  return stored_pattern::most_bytes(exec, d) + staged + (2 * bytes_of_numbers(d.nnz)) + with_terms;
}

void planned_addend::note_terms(const any_executor& exec, const any_csr_view& with_terms) {
  with_plan_kernels(exec,
                    [&](auto run) { run.locate(pattern_.sorted(), {with_terms}, numbers_in(in_product_)); });
}

void planned_addend::note_result(const any_executor& exec, const labelled_pattern& result) {
  with_plan_kernels(exec, [&](auto run) { run.locate(pattern_.sorted(), result, numbers_in(in_result_)); });
}

void planned_addend::add(const any_executor& exec, const sparse::factor& beta, const void* values,
                         void* result) const {
  const void* addend = beta.is_zero ? nullptr : stage_.prepared(exec, values);
  const addend_map map{pattern_.sorted().nnz, numbers_in(in_result_), numbers_in(in_product_)};
  with_plan_kernels(exec, [&](auto run) { run.add_addend(map, type_, beta, addend, result); });
}

}  // namespace rowmill::spgemm

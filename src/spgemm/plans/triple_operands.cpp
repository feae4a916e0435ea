#include "spgemm/plans/triple_operands.hpp"

#include <utility>

#include "sparse/operand.hpp"
#include "spgemm/operands.hpp"
#include "spgemm/plans/kernels.hpp"
#include "spgemm/validate.hpp"

namespace rowmill::spgemm {
namespace {

using detail::fail;

void require_options(const multiply_options& options) {
  for (const auto& [set, name] : {std::pair{options.transpose_a, "transpose_a"},
                                  {options.transpose_b, "transpose_b"},
                                  {options.conjugate_a, "conjugate_a"},
                                  {options.conjugate_b, "conjugate_b"},
                                  {options.semiring == semiring_kind::plus_pair, "semiring plus_pair"},
                                  {options.semiring == semiring_kind::pattern, "semiring pattern"}}) {
    if (set)
      fail(error_kind::invalid_argument, "the triple product cannot take ", name, ": call multiply twice");
  }
  require_rows_suffice(options, "the triple product", "call multiply twice");
}

void require_match(const char* left_name, const any_csr_view& left, const char* right_name,
                   const any_csr_view& right) {
  if (left.value_type != right.value_type) {
    fail(error_kind::invalid_type, left_name, " has ", name_of(left.value_type), " values and ", right_name,
         " has ", name_of(right.value_type), ": convert both to ",
         name_of(promote(left.value_type, right.value_type)), " first");
  }
  if (left.cols != right.rows) {
    fail(error_kind::invalid_argument, "cannot multiply ", left.rows, " x ", left.cols, " by ", right.rows,
         " x ", right.cols, ": ", left_name, " has ", left.cols, " columns, ", right_name, " has ",
         right.rows, " rows");
  }
}

}  // namespace

any_csr_view triple_operands::inner_shape(std::int64_t nnz) const {
  return {.rows = a.rows,
          .cols = p.cols,
          .nnz = nnz,
          .offsets = &unread_array,
          .columns = &unread_array,
          .values = a.value_type != type_id::none ? &unread_array : nullptr,
          .column_type = sparse::column_type_for(p.cols, promote(a.column_type, p.column_type)),
          .value_type = a.value_type,
          .memory = a.memory,
          .known = structure::sorted};
}

foreseen_operand triple_operands::foresee_inner(const any_executor& exec,
                                                const std::optional<product_size>& counted) const {
  if (counted) return {inner_shape(counted->nnz), true};
  const double terms = with_plan_kernels(exec, [&](auto run) { return run.count_terms(a, p); });
  return {inner_shape(most_entries_from(terms, a.rows, p.cols))};
}

triple_operands checked_triple(const any_executor& exec, const optional_csr_view& r, const any_csr_view& a,
                               const any_csr_view& p, const multiply_options& options) {
  require_options(options);
  triple_operands triple{.r = {}, .a = checked_as("A", exec, a), .p = checked_as("P", exec, p)};
  triple.r = r ? checked_as("R", exec, *r) : triple.p;
  require_match("A", a, "P", p);
  if (r) {
    require_match("R", *r, "A", a);
  } else if (a.rows != a.cols) {
    fail(error_kind::invalid_argument, "without R, a triple product needs a square A, not ", a.rows, " x ",
         a.cols);
  }
  triple.inner.semiring = options.semiring;
  triple.outer = options;
  triple.outer.transpose_a = !r;
  triple.outer.memory_limit = 0;
  triple.outer.progress = {};
  return triple;
}

}  // namespace rowmill::spgemm

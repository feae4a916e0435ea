#include "spgemm/plans/arguments.hpp"

#include <algorithm>
#include <utility>

#include "sparse/operand.hpp"
#include "spgemm/operands.hpp"
#include "spgemm/validate.hpp"

namespace rowmill::spgemm {
namespace {

using detail::fail;

bool same_sizes(const any_csr_view& one, const any_csr_view& other) {
  return one.rows == other.rows && one.cols == other.cols && one.nnz == other.nnz;
}

/// For each comparison, the first row that differs, or INT64_MAX.
std::vector<std::int64_t> changed_rows(const any_executor& exec,
                                       const std::vector<pattern_comparison>& patterns) {
  const buffer found{exec, std::ssize(patterns), sizeof(std::int64_t)};
  with_plan_kernels(exec, [&](auto run) {
    std::int64_t* row = numbers_in(found);
    for (const auto& pattern : patterns) run.find_changed_row(pattern.given, pattern.known, row++);
  });
  std::vector<std::int64_t> rows(patterns.size());
  copy_bytes(exec, rows.data(), memory_kind::host, found.data(), exec.memory(), found.bytes());
  return rows;
}

}  // namespace

void require_plannable(const multiply_options& options, type_id value_type) {
  for (const auto& [set, name] : {std::pair{options.score != score_kind::dot, "score"},
                                  {options.threshold.has_value(), "threshold"},
                                  {options.drop_zeros, "drop_zeros"},
                                  {options.top_k.has_value(), "top_k"}}) {
    if (set)
      fail(error_kind::invalid_argument, "a plan cannot take ", name,
           ": its pattern is fixed before any value is known");
  }
  for (const auto& [scalar, name] : {std::pair{options.alpha, "alpha"}, {options.beta, "beta"}}) {
    if (scalar.value() != 1.0)
      fail(error_kind::invalid_argument, "a plan takes ", name, " at each run, not when it is made");
  }
  if (options.semiring == semiring_kind::pattern) {
    fail(error_kind::invalid_argument, "a plan cannot take semiring pattern, which leaves nothing to run");
  }
  sparse::require_value_type(value_type);
  if (value_type == type_id::none) fail(error_kind::invalid_type, "a plan needs a type for its values");
  if (options.semiring == semiring_kind::plus_pair && value_type != type_id::int64) {
    fail(error_kind::invalid_type, "semiring plus_pair gives i64 values, not ", name_of(value_type));
  }
}

void require_values(const char* name, const any_executor& exec, any_values values, std::int64_t count,
                    type_id type) {
  if (values.size != count) {
    fail(error_kind::invalid_argument, "the plan takes ", count, " values for ", name, ", not ", values.size);
  }
  if (count == 0) return;
  if (values.type != type) {
    fail(error_kind::invalid_type, "the plan takes ", name_of(type), " values for ", name, ", not ",
         name_of(values.type));
  }
  sparse::require_memory(exec, values.memory, name);
  blaming(name, [&] { sparse::require_array(values.data, count, type, "values"); });
}

void require_apart(const char* name, any_values operand, any_values result) {
  const auto first = [](any_values values) { return reinterpret_cast<std::uintptr_t>(values.data); };
  const auto end = [&](any_values values) { return first(values) + (values.size * size_of(values.type)); };
  if (std::max(first(operand), first(result)) < std::min(end(operand), end(result))) {
    fail(error_kind::invalid_argument, "the result's values overlap those of ", name,
         ": run into another result");
  }
}

void require_unchanged(const any_executor& exec, const std::vector<pattern_comparison>& patterns) {
  for (const auto& [name, given, known] : patterns) {
    blaming(name, [matrix = given] { sparse::require_description(matrix); });
    sparse::require_memory(exec, given.memory, name);
    if (!same_sizes(given, known.view)) {
      fail(error_kind::invalid_argument, "the pattern of ", name, " has changed: it is ", given.rows, " x ",
           given.cols, " with ", given.nnz, " entries, and the plan's is ", known.view.rows, " x ",
           known.view.cols, " with ", known.view.nnz);
    }
  }
  const std::vector<std::int64_t> rows = changed_rows(exec, patterns);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at] == INT64_MAX) continue;
    fail(error_kind::invalid_argument, "the pattern of ", patterns[at].name, " has changed: row ", rows[at],
         " is not the plan's");
  }
}

bool same_pattern(const any_executor& exec, const any_csr_view& one, const any_csr_view& other) {
  if (same_pattern_arrays(one, other)) return true;
  return same_sizes(one, other) && changed_rows(exec, {{"", one, {other}}}).front() == INT64_MAX;
}

void require_form(bool takes_r, bool with_r) {
  if (with_r == takes_r) return;
  fail(error_kind::invalid_argument, "this plan was made ", takes_r ? "with" : "without",
       " R, and must be run ", takes_r ? "with" : "without", " it");
}

void fail_without_addend(const char* option) {
  fail(error_kind::invalid_argument, option,
       " needs a plan that was made with the pattern of D, as the option add");
}

}  // namespace rowmill::spgemm

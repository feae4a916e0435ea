// A plan for one product. Making it prepares the operands' patterns as `multiply` would, with positions in
// place of values, finds the result's pattern, and saves the windows. A run brings the values into prepared
// form, has the back end write the sums straight into the result, and then applies α and β·D there.
#pragma once

#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/plan_values.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "spgemm/operands.hpp"
#include "spgemm/plans/addend.hpp"
#include "spgemm/plans/arguments.hpp"
#include "spgemm/plans/counted_executor.hpp"
#include "spgemm/plans/saved_windows.hpp"

namespace rowmill::spgemm {

struct plan_request {
  any_csr_view a;
  any_csr_view b;
  type_id value_type = type_id::none;
  multiply_options options{};
  const char* a_name = "A";  ///< For errors.
  const char* b_name = "B";
  std::int64_t most_window_rows = unbounded;
  std::int64_t origin = 0;  ///< As in `call_context`.
};

/// The request, validated, with its matrices checked.
plan_request checked_request(const any_executor& exec, plan_request request);

/// The smallest memory limit for a checked request. It reads no array of a sorted matrix.
std::size_t least_plan_limit(const any_executor& exec, const plan_request& request);

class product_plan {
 public:
  /// Takes a checked request.
  product_plan(const any_executor& exec, const plan_request& request);

  [[nodiscard]] product_size size() const;
  [[nodiscard]] std::size_t bytes() const { return own_.bytes_in_use(); }
  [[nodiscard]] any_csr make_result() const;
  [[nodiscard]] labelled_pattern result_pattern() const { return {c_.view(), prepared_.labels}; }

  void run(any_values a, any_values b, any_mutable_values c, const run_options<any_values>& options) const;

  /// Lists those that are given, each beside the plan's own pattern.
  void list_patterns(const optional_csr_view& a, const optional_csr_view& b, const optional_csr_view& c,
                     const optional_csr_view& add, std::vector<pattern_comparison>& list) const;

  [[nodiscard]] const any_executor& exec() const { return exec_; }

 private:
  struct planned_operand {
    const char* name;
    std::shared_ptr<const stored_pattern> pattern{};
    value_stage stage{};
  };

  void prepare_operands(const plan_request& request);
  bool lies_within_product(const plan_request& request, std::size_t limit);
  void adopt_pattern(any_csr pattern);
  void label_columns_of(const any_csr_view& d);

  any_executor exec_;
  counted_executor own_;  // For all that the plan holds.
  type_id value_type_;
  type_id column_type_;  // Of results.
  semiring_kind semiring_;
  planned_operand a_;
  planned_operand b_;
  std::optional<planned_addend> d_;
  operands prepared_{};
  any_csr_arrays c_;  // The result's pattern: int32 columns, numbered as the prepared B's are.
  std::int64_t products_ = 0;
  saved_windows windows_;
};

}  // namespace rowmill::spgemm

// The one plan, for CSR and for blocks, for a product and for a triple product. Making it prepares the
// operands' patterns, finds the result's, and saves the windows. A run brings the values into prepared form,
// has the back end write the sums straight into the result, and applies α and β·D there. A product of blocks
// is a plan that runs once.
#pragma once

#include <rowmill/sparse/plan_values.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "spgemm/operand/planned_operand.hpp"
#include "spgemm/sinks/plan_sink.hpp"

namespace rowmill::spgemm {

/// Of one run. R's are given only to a plan that was made with R.
struct plan_values {
  std::optional<any_values> r{};
  any_values a{};
  any_values b{};
};

/// Those that a caller wants compared with the plan's. None is checked.
struct plan_patterns {
  std::optional<matrix> r{};
  std::optional<matrix> a{};
  std::optional<matrix> b{};
  std::optional<matrix> c{};
  std::optional<matrix> add{};
};

/// Poses a plan for values of this type, or else for the factors' own.
problem pose_plan(const any_executor& exec, factors given, std::optional<type_id> value_type,
                  multiply_options options, const context& within = {});

/// The smallest memory limit for a plan or a product of blocks, but not a triple one. It reads no array.
std::size_t min_plan_limit(const problem& prob);

/// Refuses an array that is not `count` values of `type` in the executor's memory.
void require_values(const char* name, const any_executor& exec, any_values values, std::int64_t count,
                    type_id type);

struct pattern_comparison {
  matrix given;  ///< Unchecked.
  matrix known;
  column_labels labels{};  ///< Of `known`.
};

/// Whether two valid patterns are the same, entry for entry.
bool same_pattern(const any_executor& exec, const any_csr_view& one, const any_csr_view& other);

class plan {
 public:
  /// For `goal::plan` it copies the patterns. For any other it borrows them, and for `goal::size` only
  /// counts.
  explicit plan(const problem& prob);

  [[nodiscard]] const any_executor& exec() const { return exec_; }
  [[nodiscard]] block_size block() const { return shape_.block; }
  [[nodiscard]] product_size size() const { return size_; }
  [[nodiscard]] type_id value_type() const { return shape_.csr.value_type; }
  [[nodiscard]] labelled_rows result_rows() const { return {c_.view(), prepared_.b.labels}; }
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] any_csr_arrays make_result() const;

  /// Refuses the first pattern that has changed. Waits once.
  void require_patterns(const plan_patterns& given) const;

  /// It allocates nothing and waits for nothing, so on a GPU an overflow is left for `check`.
  void run(const plan_values& values, any_mutable_values c, const run_options<any_values>& options) const;

  /// Raises the first overflow of the runs since the last check. Only an int64 plan waits.
  void check() const;

  /// The product that was asked for, of a plan for `goal::result`.
  [[nodiscard]] any_csr_arrays run_once(const problem& prob) &&;

 private:
  problem plan_inner(const problem& prob, progress_reporter& progress, std::optional<any_csr>& pattern);
  problem prepare_operands(const problem& prob);
  void find_pattern(const problem& prob, const problem& graphs, progress_reporter& progress);
  bool lies_within_product(const problem& pattern);
  void adopt_pattern(any_csr_arrays found, const problem& prob);
  void list_patterns(const plan_patterns& given, std::vector<pattern_comparison>& list) const;
  void require_form(bool with_r) const;
  void compute(const window_values& values, const void* addend, const sparse::factor& alpha,
               const sparse::factor& beta, void* sums, const std::function<void(double)>& advance) const;
  void clear_notes() const;

  any_executor exec_;
  multiply_options options_;  // Those that a run needs.
  matrix shape_;              // Of the result.
  std::int64_t origin_;
  bool is_inner_;
  product_size size_{};

  std::unique_ptr<plan> inner_;  // A·P, if this is R times that.
  buffer inner_values_;
  bool takes_r_ = false;

  std::optional<budget> memory_;  // For all that it holds but the result's pattern.
  std::optional<planned_operand> a_;
  std::optional<planned_operand> b_;
  std::optional<planned_operand> d_;
  buffer d_in_result_;
  buffer d_in_product_;
  operands prepared_{};
  std::int64_t inner_numbers_ = 1;  // Across a block of A as it is cut.
  any_csr_arrays c_;                // The result's pattern, numbered as the prepared B is.
  std::vector<saved_window> saved_;

  // Of an int64 plan.
  struct overflow_notes {
    magnitudes largest;
    std::int64_t result = unbounded;  ///< The first position of each kind that does not fit.
    std::int64_t repeats[3]{unbounded, unbounded, unbounded};
  };
  buffer notes_;
  double max_terms_ = 0;
};

}  // namespace rowmill::spgemm

// A plan's D: where each of its entries lies in the result, and whether a sum waits for it there.
#pragma once

#include <rowmill/sparse/multiply_options.hpp>

#include <cstddef>

#include "spgemm/plans/planned_operand.hpp"

namespace rowmill::spgemm {

class planned_addend {
 public:
  planned_addend(const any_executor& exec, const any_csr_view& d, type_id type);

  /// The most that one holds, even while it is made, with the pattern that `note_terms` takes.
  static std::size_t most_bytes(const any_executor& exec, const any_csr_view& d, type_id type);

  [[nodiscard]] const stored_pattern& pattern() const { return pattern_; }

  /// Takes the entries of D that have a term.
  void note_terms(const any_executor& exec, const any_csr_view& with_terms);
  void note_result(const any_executor& exec, const labelled_pattern& result);

  /// Adds β·D to the scaled sums. It allocates nothing and waits for nothing.
  void add(const any_executor& exec, const sparse::factor& beta, const void* values, void* result) const;

 private:
  type_id type_;
  stored_pattern pattern_;
  value_stage stage_;
  buffer in_result_;
  buffer in_product_;
};

}  // namespace rowmill::spgemm

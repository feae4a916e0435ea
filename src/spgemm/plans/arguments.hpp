// What plans and the triple product ask of their arguments, and the errors that they give.
#pragma once

#include <rowmill/sparse/plan_values.hpp>

#include <cstdint>
#include <vector>

#include "spgemm/operands.hpp"
#include "spgemm/plans/kernels.hpp"

namespace rowmill::spgemm {

/// Refuses, by name, the options that no plan can honour.
void require_plannable(const multiply_options& options, type_id value_type);

/// Refuses an array that is not `count` values of `type` in the executor's memory.
void require_values(const char* name, const any_executor& exec, any_values values, std::int64_t count,
                    type_id type);

/// Refuses an operand's values if writing the result would change them.
void require_apart(const char* name, any_values operand, any_values result);

struct pattern_comparison {
  const char* name;
  any_csr_view given;  ///< Unchecked.
  labelled_pattern known;
};

/// Refuses the first pattern that has changed. Waits once.
void require_unchanged(const any_executor& exec, const std::vector<pattern_comparison>& patterns);

/// Whether two valid patterns are the same, entry for entry.
bool same_pattern(const any_executor& exec, const any_csr_view& one, const any_csr_view& other);

/// Refuses a run with R of a triple product's plan that was made without, and the reverse.
void require_form(bool takes_r, bool with_r);

/// For `add` or `beta` in a run of a plan that has no D.
[[noreturn]] void fail_without_addend(const char* option);

}  // namespace rowmill::spgemm

// The kernels behind the compiled calls. Their callers have checked the arguments, and made the device
// current.
#pragma once

#include <rowmill/core/detail/function_ref.hpp>
#include <rowmill/core/executor.hpp>

#include <cstdint>

#include "batched/line_layout.hpp"
#include "batched/operands.hpp"
#include "batched/sum_of_squares.hpp"
#include "sparse/factor.hpp"

namespace rowmill::batched {

/// C = α·A·B + β·C, with transposes folded into the strides. C is not empty, and its columns lie no further
/// apart than its rows. If there are no terms, α is 0 and A has no columns.
struct gemm_problem {
  any_batch_view a;
  any_batch_view b;
  any_mutable_batch_view c;
  bool conjugate_a = false;
  bool conjugate_b = false;
  sparse::factor alpha{};
  sparse::factor beta{};
};

template <class Value>
Value value_of(const sparse::factor& factor) {
  if constexpr (detail::complex_like<Value>) {
    const auto [real, imag] = factor.as<complex_number<detail::real_of<Value>>>().value;
    return {real, imag};
  } else {
    return factor.as<Value>().value;
  }
}

/// Where the blocks of D are read. A layout's entries count matrices of these batches.
struct line_blocks {
  any_batch_view lower;
  any_batch_view diagonal;
  any_batch_view upper;
};

/// Where the fast factorisation notes the lines that it doubts. All is zero beforehand.
struct line_doubts {
  int* any = nullptr;
  bool* of_line = nullptr;  ///< For every place of every pack.
};

/// A line that is factored with pivoting between its rows.
struct pivoted_place {
  std::int64_t line;        ///< As the layout counts them.
  std::int64_t first_step;  ///< Counted over all such lines.
  std::int64_t steps;
};

/// All such lines, with room for what pivoted_line.hpp stores.
struct pivoted_lines {
  const pivoted_place* places = nullptr;
  std::int64_t count = 0;
  std::int64_t steps = 0;
  void* values = nullptr;
  int* integers = nullptr;
};

/// y ← (1 − ω)·y + ω·D⁻¹r. Vectors are batches, with a matrix for each block row.
struct line_update {
  any_batch_view r;
  any_mutable_batch_view y;
  double omega = 1;
  bool from_zero = true;
  /// If given, takes ‖D⁻¹r − y‖² for each right-hand side and each line, as `sum_of_squares` packs it.
  double* squares = nullptr;
};

/// The blocks of A that are not in D, as a block CSR matrix.
struct rest_matrix {
  const std::int64_t* offsets = nullptr;
  const std::int64_t* columns = nullptr;
  const void* values = nullptr;
};

/// Block i of a result is the sum of the blocks that `entries` lists from `offsets[i]` on; or, with no
/// offsets, a copy of block `entries[i]`.
struct block_map {
  std::int64_t count = 0;
  const std::int64_t* entries = nullptr;
  const std::int64_t* offsets = nullptr;
};

inline constexpr std::int64_t none_failed = INT64_MAX;

/// The elements that a buffer needs to spare, so that its contents can start on a cache line.
inline constexpr std::int64_t cache_line_slack = 16;

inline void* aligned_in(const buffer& storage) {
  constexpr std::uintptr_t line_bytes = cache_line_slack * sizeof(float);
  return static_cast<char*>(storage.data()) +
         (-reinterpret_cast<std::uintptr_t>(storage.data()) % line_bytes);
}

// Each back end tunes these: cpu/ and gpu/.

void multiply_batch(const cpu_executor& exec, const gemm_problem& problem);
void multiply_batch(const cuda_executor& exec, const gemm_problem& problem);

/// The lines in a pack.
int pack_width(const cpu_executor& exec, std::int64_t block_size, type_id type);
int pack_width(const cuda_executor& exec, std::int64_t block_size, type_id type);

void factor_lines(const cpu_executor& exec, const line_layout& layout, const line_blocks& blocks,
                  void* factors, const line_doubts& doubts);
void factor_lines(const cuda_executor& exec, const line_layout& layout, const line_blocks& blocks,
                  void* factors, const line_doubts& doubts);

void substitute_lines(const cpu_executor& exec, const line_layout& layout, const void* factors,
                      const line_update& update);
void substitute_lines(const cuda_executor& exec, const line_layout& layout, const void* factors,
                      const line_update& update);

/// Factors and solves at once, for blocks of 1 x 1, no tables and one right-hand side. If it doubts any line,
/// it returns false and has written nothing. Waits.
bool solve_scalar_lines(const cuda_executor& exec, const line_layout& layout, const line_blocks& blocks,
                        const line_update& update);

struct row_range;

/// These are written once, in portable_kernels.hpp.
template <class Executor>
struct portable_kernels {
  /// Both lower `*failed`, in the executor's memory, to the first matrix that fails.
  static void lu(const Executor& exec, const any_mutable_batch_view& a, const any_mutable_batch_view& pivots,
                 std::int64_t* failed);
  static void lu_solve(const Executor& exec, op op_a, const any_batch_view& factors,
                       const any_batch_view& pivots, const any_mutable_batch_view& b, std::int64_t* failed);

  static void gather_blocks(const Executor& exec, const block_map& map, const any_batch_view& blocks,
                            void* result);

  /// r = x − R·y, where columns past the last row of y name rows of `halo`.
  static void subtract_rest(const Executor& exec, const row_range& rows, const rest_matrix& rest,
                            const any_batch_view& x, const any_batch_view& y, const any_batch_view& halo,
                            const any_mutable_batch_view& r);

  static void add_up(const Executor& exec, const double* terms, std::int64_t count, sum_of_squares* sum);

  /// Of one column of u − v, or of u alone if v is empty. Each matrix is one row.
  static void add_up_difference(const Executor& exec, const any_batch_view& u, const any_batch_view& v,
                                std::int64_t column, sum_of_squares* sum);
};

/// And these in pivoted_kernels.hpp.
template <class Executor>
struct pivoted_kernels {
  /// Stores the steps of each line that is doubted, and 0 for the others.
  static void count_steps(const Executor& exec, const line_layout& layout, const bool* is_doubted,
                          std::int64_t* steps);

  /// Lowers `*singular_row`, in the executor's memory, to a row of each line that is singular.
  static void factor(const Executor& exec, const line_layout& layout, const line_blocks& blocks,
                     const pivoted_lines& lines, std::int64_t* singular_row);

  /// Makes the update of these lines, and calls `update_all` between reading r and y and writing y.
  static void substitute(const Executor& exec, const line_layout& layout, const pivoted_lines& lines,
                         const line_update& update, detail::function_ref<void()> update_all);
};

extern template struct portable_kernels<cuda_executor>;
extern template struct pivoted_kernels<cuda_executor>;

/// A place in the executor's memory that kernels lower to their first failure.
class first_failure {
 public:
  explicit first_failure(const any_executor& exec) : exec_{exec}, place_{exec, 1, sizeof(std::int64_t)} {
    copy_bytes(exec, data(), exec.memory(), &none_failed, memory_kind::host, sizeof none_failed);
  }

  [[nodiscard]] std::int64_t* data() const { return static_cast<std::int64_t*>(place_.data()); }

  /// Waits for the kernels.
  [[nodiscard]] std::int64_t fetch() const {
    std::int64_t first = 0;
    copy_bytes(exec_, &first, memory_kind::host, data(), exec_.memory(), sizeof first);
    return first;
  }

 private:
  any_executor exec_;
  buffer place_;
};

}  // namespace rowmill::batched

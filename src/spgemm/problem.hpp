// A product as it was asked for, once it is known to have a meaning. Every public call poses one.
#pragma once

#include <rowmill/sparse/any_bsr.hpp>
#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/neighbours.hpp>
#include <rowmill/sparse/product_rules.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>

#include "sparse/factor.hpp"
#include "spgemm/stage_set.hpp"

namespace rowmill::spgemm {

inline constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

/// Stands for an array that does not exist yet, where only sizes and types are judged.
alignas(std::max_align_t) inline constexpr std::byte unread_array{};

struct block_size {
  std::int64_t height = 1;
  std::int64_t width = 1;

  [[nodiscard]] std::int64_t numbers() const { return height * width; }
  [[nodiscard]] block_size transposed_if(bool transposed) const {
    return transposed ? block_size{width, height} : *this;
  }
  bool operator==(const block_size&) const = default;
};

/// A matrix in either format: CSR whose every entry has a row-major block of values.
struct matrix {
  any_csr_view csr{};
  block_size block{};
  const char* name = "";  ///< For errors.

  matrix() = default;
  matrix(const any_csr_view& entries, block_size each = {}) : csr{entries}, block{each} {}
  matrix(const any_bsr_view& blocks);

  [[nodiscard]] std::size_t bytes() const;
};

/// A·B; or R·(A·P), where `b` is P, and R is Pᵀ unless it is given.
struct factors {
  matrix a;
  matrix b;
  bool is_triple = false;
  std::optional<matrix> r{};
  block_size d_block{};  ///< Of the option `add`.
};

/// What is wanted of a product.
enum class goal {
  size,     ///< No value is read. Options that look at values are left out, but for the cap of top-k.
  pattern,  ///< Likewise, and it is formed.
  result,
  plan,  ///< The operands have a type of values, but none yet.
};

/// Makes each entry the distance of its row of op(A) from its column of op(B), and keeps those within a
/// radius.
struct distance_request {
  metric_kind metric = metric_kind::euclidean;
  double radius = std::numeric_limits<double>::infinity();
};

/// What the library's own callers and its tests may say beyond the options. Only a distance or a panel
/// changes a bit.
struct context {
  std::int64_t origin = 0;  ///< The column in which the diagonal crosses row 0, for rows of a larger product.
  bool is_transposed = false;           ///< The caller asked for the transpose, which errors speak of.
  bool is_inner = false;                ///< It is A·P of a triple product, perhaps of some rows of A.
  bool is_panel = false;                ///< B is some columns of a wider one: see `detail::product_part`.
  type_id narrow_type = type_id::none;  ///< Of a CSR result's values, if not the type they are computed in.
  std::optional<distance_request> distance{};

  // The most that one window may take in.
  std::int64_t rows = unbounded;
  std::int64_t cols = unbounded;       ///< Of B as prepared, at a time.
  std::int64_t b_entries = unbounded;  ///< In those columns.
  std::int64_t c_entries = unbounded;  ///< Where it is stored apart. A single row may hold more.

  // Methods that are taken even where they cannot pay.
  bool always_prunes = false;
  bool always_strips = false;
  bool always_nests = false;
  bool always_takes_own = false;  ///< A back end's.
  bool always_searches = false;
};

/// Every matrix in it is checked, and has values only if they are to be read.
struct problem {
  any_executor exec;
  matrix a;
  matrix b;                              ///< For a triple product, only the shape and types of A·P.
  std::shared_ptr<const problem> inner;  ///< A·P.
  matrix c;                              ///< The result's shape and types.
  multiply_options options;              ///< Without those that could change nothing.
  stage_set stages;
  goal wanted = goal::result;
  context within;
  sparse::factor alpha{};
  sparse::factor beta{};
  bool is_only_bounded = false;    ///< Options that look at values were left out.
  bool may_leave_pattern = false;  ///< They may store pairs that share no position.
  bool was_cut = false;            ///< Its operands are parts of blocks, though they may be single numbers.

  [[nodiscard]] bool has_terms() const {
    // Even empty lines have a distance.
    return within.distance ? c.csr.rows > 0 && c.csr.cols > 0 : a.csr.nnz > 0 && b.csr.nnz > 0;
  }
  [[nodiscard]] bool has_blocks() const {
    return was_cut || a.block != block_size{} || b.block != block_size{};
  }

  /// The length of the rows of op(A), in blocks.
  [[nodiscard]] std::int64_t inner_size() const { return options.transpose_a ? a.csr.rows : a.csr.cols; }

  /// Of the values that a CSR result stores.
  [[nodiscard]] type_id stored_type() const {
    return within.narrow_type != type_id::none ? within.narrow_type : c.csr.value_type;
  }

  /// Of the result's columns and values.
  [[nodiscard]] std::size_t entry_bytes(std::int64_t nnz = 1) const;

  /// For a result of so many entries, which may be blocks.
  [[nodiscard]] product_size size_with(std::int64_t nnz, std::int64_t products) const;
};

/// Refuses what has no meaning, and then checks the matrices.
problem pose(const any_executor& exec, factors given, const multiply_options& options, goal wanted,
             const context& within = {});

/// The first half of that alone, which reads no array. It gives the factors their names.
void validate(const any_executor& exec, factors& given, const multiply_options& options, goal wanted);

/// The options that say what numbers mean, which are all that A·P takes of a triple product's.
inline multiply_options inner_options(const multiply_options& options) {
  return {
      .semiring = options.semiring, .repeats = options.repeats, .unsigned_values = options.unsigned_values};
}

/// The shape and types of op(A)·op(B).
matrix product_shape(const matrix& a, const matrix& b, const multiply_options& options);

/// Refuses the options that need whole columns of B or of the result, in a call that does not hold them.
void require_rows_suffice(const multiply_options& options, const char* call, const char* advice);

/// The matrix, known to be valid and in the executor's memory. Errors begin with its name.
any_csr_view checked_as(const char* name, const any_executor& exec, const any_csr_view& entries);

/// Calls `test`, and puts the operand's name before a fault that it finds.
template <class Test>
auto blaming(const char* name, Test test) {
  try {
    return test();
  } catch (const error& failure) {
    if (failure.kind() != error_kind::invalid_matrix && failure.kind() != error_kind::invalid_type) throw;
    detail::fail(failure.kind(), detail::operand_field(name), ": ", failure);
  }
}

inline bool is_complex(type_id type) { return type == type_id::complex64 || type == type_id::complex128; }
inline bool is_real(type_id type) { return type == type_id::float32 || type == type_id::float64; }

/// The stages that options ask for, before anything is known of the operands.
stage_set stages_of(const multiply_options& options);

inline double shrink_of(const multiply_options& options) {
  return options.shrink ? options.shrink->value().real() : 0;
}

inline bool goes_by_columns(const multiply_options& options) {
  return options.per == axis_kind::column && stages_of(options).has_any({stage::relative, stage::top_k});
}

inline any_csr_view without_values(any_csr_view entries) {
  entries.values = nullptr;
  entries.value_type = type_id::none;
  return entries;
}

/// Whether two views have the same pattern because they have the same arrays.
inline bool same_pattern_arrays(const any_csr_view& a, const any_csr_view& b) {
  return a.rows == b.rows && a.cols == b.cols && a.nnz == b.nnz && a.offsets == b.offsets &&
         a.columns == b.columns && a.offset_type == b.offset_type && a.column_type == b.column_type;
}

inline bool same_arrays(const any_csr_view& a, const any_csr_view& b) {
  return same_pattern_arrays(a, b) && a.values == b.values;
}

}  // namespace rowmill::spgemm

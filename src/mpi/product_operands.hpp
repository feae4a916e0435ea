// Brings a product's operands into the one form that windows are cut from: each rank has its rows of op(A),
// of D and of the mask, and can serve rows of op(B).
#pragma once

#include <rowmill/sparse/multiply.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "mpi/fetched_rows.hpp"
#include "mpi/rows.hpp"
#include "spgemm/problem.hpp"

namespace rowmill::mpi {

/// A product as the ranks asked for it, once they are known to have asked for the same.
struct product_request {
  product_request(team& ranks, const any_executor& exec, matrix_part left, matrix_part right,
                  const multiply_options& given, const row_partition* split = nullptr);

  /// A score needs whole columns, so each rank takes all of B.
  [[nodiscard]] bool is_scored() const { return options.score != score_kind::dot; }

  /// The options, with the shapes of the whole D and mask.
  [[nodiscard]] multiply_options whole_options() const;

  /// Refuses what one process would refuse. Unless `forming`, or if the semiring reads none, it drops the
  /// values.
  void validate(const any_executor& exec, bool forming);

  /// Judges repeats where their rows lie, so that an error can name the real row.
  void require_unambiguous(const team& ranks, const any_executor& exec) const;

  /// The whole result's, from this rank's.
  [[nodiscard]] product_size summed(team& ranks, const product_size& own) const;

  matrix_part a;
  matrix_part b;
  std::optional<matrix_part> add;
  std::optional<matrix_part> mask;
  multiply_options options;
  row_partition partition;  ///< The result's.
  any_csr_view c;           ///< The shape and types of this rank's rows of it.
};

/// R·(A·P), likewise.
struct triple_request {
  /// A null `given_r` stands for Pᵀ.
  triple_request(team& ranks, const any_executor& exec, const any_distributed_view* given_r,
                 const any_distributed_view& given_a, const any_distributed_view& given_p,
                 const multiply_options& given, const row_partition* chosen);

  /// Of the whole matrices, or of this rank's rows.
  [[nodiscard]] spgemm::factors shapes() const;
  [[nodiscard]] spgemm::factors own_factors() const;

  [[nodiscard]] multiply_options inner_options() const;

  /// R or Pᵀ, times this rank's rows of an A·P with so many entries in all.
  [[nodiscard]] product_request outer(team& ranks, const any_executor& exec, const any_csr_view& product,
                                      std::int64_t nnz) const;

  std::optional<matrix_part> r;
  matrix_part a;
  matrix_part p;
  multiply_options options;
  const row_partition* split;
  multiply_options whole_options;
};

/// The options for some rows of the result, but for D and the mask.
multiply_options for_rows(multiply_options options, index_range rows);

/// A plan keeps them, because its values stand for positions.
enum class repeats { add, keep };

class product_operands {
 public:
  product_operands(team& ranks, const any_executor& exec, const product_request& prob, repeats wanted);

  [[nodiscard]] const any_csr_view& a() const { return a_; }
  [[nodiscard]] const row_source& b() const { return b_; }

  /// For the local product: with this rank's rows of D and the mask. Only a score leaves B to be transposed.
  [[nodiscard]] const multiply_options& options() const { return options_; }

  /// In copies, and the most that was held while they were made.
  [[nodiscard]] std::size_t held_bytes() const { return held_bytes_; }
  [[nodiscard]] std::size_t peak_bytes() const { return peak_bytes_; }

 private:
  any_csr_view a_;
  row_source b_;
  multiply_options options_;
  std::vector<any_csr> copies_;
  number_array b_labels_;
  std::size_t held_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

}  // namespace rowmill::mpi

// The product as it was at `cusparseSpGEMM_compute`, after which A and B may change or be freed.
#pragma once

#include <rowmill/sparse/caller_arrays.hpp>

#include <optional>

namespace rowmill::compat {

/// Holds the result, or copies of the operands: whichever is likely to be smaller, since one or the other
/// must be copied. With the operands it holds the symbolic phase, for one `fill`, and can form the result
/// anew.
class held_product {
 public:
  held_product(any_executor exec, const any_csr_view& a, const any_csr_view& b, multiply_options options,
               bool may_fill);

  [[nodiscard]] std::int64_t nnz() const { return nnz_; }
  [[nodiscard]] std::int64_t products() const;

  /// Runs the numeric phase straight into these arrays, if it is still to come.
  [[nodiscard]] bool fill(const output_csr& c);

  /// Hands over the result in blocks of rows, from the top.
  void read(const block_receiver& receive);

 private:
  void copy_operands(const any_csr_view& a, const any_csr_view& b);
  [[nodiscard]] any_csr_view held_b() const { return b_ ? *b_ : a_.value(); }

  any_executor exec_;
  multiply_options options_;
  std::int64_t nnz_ = 0;
  std::optional<std::int64_t> products_;  ///< Counting leaves them unknown.
  std::optional<any_csr> result_;
  std::optional<any_csr> a_;
  std::optional<any_csr> b_;  ///< Unless B is A.
  std::optional<counted_product> counted_;
};

}  // namespace rowmill::compat

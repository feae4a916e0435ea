// Parts of a larger product, for bindings that hold its operands in chunks. Joined, they have its bits.
#pragma once

#include <rowmill/sparse/offload.hpp>

#include <cstdint>
#include <optional>
#include <span>

namespace rowmill::detail {

/// Where some rows of op(A) times some columns of op(B) lie. D, the mask and the vectors are cut to match.
struct product_part {
  std::int64_t diagonal = 0;  ///< Its first row less its first column.

  /// The other columns are in other panels. What needs a whole row is then left to `join_panels`, and the
  /// result keeps what that must weigh: with a score, the pairs that share no position and score 0, as −0.
  bool is_panel = false;

  /// The entries are distances, of which `top_k` keeps the least. It takes no score.
  std::optional<metric_kind> metric{};
};

[[nodiscard]] any_csr multiply_part(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                    const multiply_options& options, const product_part& part);
[[nodiscard]] any_csr multiply_part(const offload_executor& exec, const any_csr_view& a,
                                    const any_csr_view& b, const multiply_options& options,
                                    const product_part& part);

product_size multiply_part_in_blocks(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                     const block_receiver& receive, const multiply_options& options,
                                     const product_part& part);
product_size multiply_part_in_blocks(const offload_executor& exec, const any_csr_view& a,
                                     const any_csr_view& b, const block_receiver& receive,
                                     const multiply_options& options, const product_part& part);

/// Neighbouring panels side by side, under the options that made them, which go by row. Unless they are
/// `all`, that is a wider panel.
[[nodiscard]] any_csr join_panels(const cpu_executor& exec, std::span<const any_csr_view> panels,
                                  const multiply_options& options, bool all);

/// What `top_k` gives for a product whose result, under the option `top_k`, is this.
[[nodiscard]] any_top_k_result rank_rows(const any_executor& exec, const any_csr_view& best, std::int64_t k,
                                         bool smallest);

}  // namespace rowmill::detail

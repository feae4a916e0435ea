#include "spgemm/gpu/saved_term_costs.hpp"

#include <algorithm>

namespace rowmill::spgemm::gpu {

std::size_t saving_bytes(const window_patterns& window, std::int64_t terms, std::int64_t batch_terms) {
  constexpr std::int64_t term_bytes = 8;
  // A second copy of the terms, two of their keys, and CUB's own.
  constexpr std::int64_t sorted_term_bytes = 17;
  return (term_bytes * (terms + (terms / tuning::min_saved_share) + window.a.nnz)) +
         (sorted_term_bytes * batch_terms) + tuning::saving_fixed_bytes;
}

bool saving_terms_pays(const window_patterns& window, const row_histogram& found, long_row_choice choice,
                       std::size_t room) {
  const auto terms = static_cast<std::int64_t>(totals_of(found, 0, hub_bin).products + found.short_products);
  if (terms > tuning::max_saved_terms || window.a.nnz > tuning::max_saved_terms ||
      saving_bytes(window, terms, std::min<std::int64_t>(terms, tuning::saved_batch_terms)) > room)
    return false;
  namespace cost = tuning::run_cost;
  float by_bins = cost::copied_product * static_cast<float>(found.short_products);
  for (int kind = 0; kind < row_bin_count; ++kind) {
    const bin_totals& totals = found.bins[kind];
    const auto products = static_cast<float>(totals.products);
    const auto nnz = static_cast<float>(totals.nnz);
    by_bins += has_bin(choice.hubs | choice.relayed, kind) ? cost::relayed_product * products
               : kind <= bitmap_lightest ? (cost::tiled_product * products) + (cost::tiled_entry * nnz)
               : kind >= copied_heaviest && kind <= copied_lightest ? cost::copied_product * products
               : kind <= sorted_smallest                            ? cost::sorted_product * products
               : kind == kept_small ? cost::subwarp_product * products
                                    : (cost::strip_product * products) + (cost::strip_entry * nnz);
    if (totals.rows > 0) by_bins += cost::bin;
  }
  const auto nnz = static_cast<float>(totals_of(found, 0, hub_bin).nnz + found.short_nnz);
  const auto count = static_cast<float>(terms);
  const float scatter = std::min(count / std::max(nnz, 1.0F) / cost::scattered_entry_terms, 1.0F);
  return by_bins >=
         tuning::min_saving_gain * ((cost::saved_term * (1 + scatter) * count) + (cost::saved_entry * nnz));
}

int saved_share_terms(int terms, const device_limits& device) {
  constexpr int shares_per_warp = 4;
  const std::int64_t even = terms / (shares_per_warp * resident_warps(device));
  const std::int64_t rounds =
      std::clamp<std::int64_t>(even / tuning::min_saved_share, 1, tuning::max_saved_rounds);
  // A share ends a little past its multiple, which had better not take another round.
  return static_cast<int>((rounds * tuning::saved_terms_in_flight * warp_size) - warp_size);
}

}  // namespace rowmill::spgemm::gpu

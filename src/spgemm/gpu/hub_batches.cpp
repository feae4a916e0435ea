#include "spgemm/gpu/hub_batches.hpp"

#include <algorithm>
#include <bit>

#include "core/byte_sizes.hpp"
#include "spgemm/gpu/row_bins.hpp"

namespace rowmill::spgemm::gpu {
namespace {

/// CUB's sort takes less than a byte for each key, and its scan far less for each number.
constexpr std::size_t fixed_cub_bytes = 64 << 10;
constexpr std::size_t entry_bytes = 3 * sizeof(int) + 1;
constexpr std::size_t key_bytes = sizeof(std::uint64_t) + 1;  // With its share of the ranks.

/// The list of parts may take this share of the scratch. A hub that is cut has a part for each quarter of a
/// batch at worst, and B has all of its products, so there are few more parts than hubs.
constexpr std::size_t bytes_per_list_byte = 16;

std::size_t spare_bytes_per_key(const window_patterns& window) {
  return std::max(sizeof(std::uint64_t), size_of(window.value_type));
}

std::size_t batch_bytes(std::size_t bytes) {
  return less_or_zero(bytes - (bytes / bytes_per_list_byte), 2 * fixed_cub_bytes);
}

int at_most_a_batch(std::size_t count) {
  return static_cast<int>(std::min<std::size_t>(count, tuning::max_hub_batch));
}

int bits_of(std::int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count)));
}

hub_plan plan_batches(const window_patterns& window, std::span<hub_part> parts, int max_entries,
                      int max_products, bool keeps_keys) {
  hub_plan plan{.batches = {}, .keeps_keys = keeps_keys};
  const auto fits = [&](const hub_batch& batch, const hub_part& part) {
    // Parts of one row stay apart, since each is counted from where the last one ended.
    return batch.entries + part.entries <= max_entries && batch.products + part.products <= max_products &&
           (&part)[-1].row != part.row &&
           bits_of(batch.parts) + bits_of(window.b.cols - 1) + bits_of(batch.products + part.products) <= 64;
  };
  for (hub_part& part : parts) {
    if (plan.batches.empty() || !fits(plan.batches.back(), part)) {
      plan.batches.push_back(
          {.first_part = static_cast<int>(&part - parts.data()), .first_key = keeps_keys ? plan.keys : 0});
    }
    hub_batch& batch = plan.batches.back();
    part.entries_before = batch.entries;
    part.products_before = batch.products;
    ++batch.parts;
    plan.max_entries = std::max(plan.max_entries, batch.entries += part.entries);
    plan.max_products = std::max(plan.max_products, batch.products += part.products);
    plan.keys = std::max(plan.keys, batch.first_key + ((batch.products / warp_size + 1) * warp_size));
  }
  plan.spare_bytes = plan.max_products * spare_bytes_per_key(window);
  plan.cub_bytes = fixed_cub_bytes + (plan.max_products / 4 * 3) + (plan.max_entries / 2);
  plan.bytes = parts.size_bytes() + (3 * sizeof(int) * plan.max_entries) + plan.spare_bytes + plan.cub_bytes +
               (plan.keys * sizeof(std::uint64_t)) + (plan.keys / warp_size * sizeof(int));
  return plan;
}

}  // namespace

int max_hub_entries(const window_patterns& window, std::size_t bytes) {
  // One column may have a product of every entry.
  const int entries =
      at_most_a_batch(batch_bytes(bytes) / (entry_bytes + key_bytes + spare_bytes_per_key(window)));
  return entries >= std::max<std::int64_t>(tuning::min_hub_batch, window.b.nnz / tuning::max_hub_parts)
             ? entries
             : 0;
}

int max_hub_products(const window_patterns& window, int longest_entries, std::size_t bytes) {
  return at_most_a_batch((batch_bytes(bytes) - (longest_entries * entry_bytes)) /
                         (key_bytes + spare_bytes_per_key(window)));
}

bool can_list_hubs(std::int64_t rows, std::size_t bytes) {
  return rows * sizeof(hub_part) <= bytes / bytes_per_list_byte / 2;
}

hub_plan plan_hubs(const window_patterns& window, std::span<hub_part> parts, std::size_t bytes) {
  hub_part largest{};
  double entries = 0;
  double products = 1;
  for (const hub_part& part : parts) {
    largest.entries = std::max(largest.entries, part.entries);
    largest.products = std::max(largest.products, part.products);
    entries += part.entries;
    products += part.products;
  }
  // Ever smaller batches, down to single parts; those that leave room to keep the keys first.
  const auto with = [&](int batch, bool keeps_keys) {
    const double batch_entries = std::min<double>(tuning::max_hub_batch, 1.25 * batch * entries / products);
    return plan_batches(window, parts, std::max(largest.entries, static_cast<int>(batch_entries)),
                        std::max(largest.products, batch), keeps_keys);
  };
  for (const bool keeps_keys : {true, false}) {
    const int least = keeps_keys ? tuning::min_kept_hub_batch : 1;
    for (int batch = tuning::max_hub_batch; batch >= least; batch = batch * 3 / 4) {
      if (hub_plan plan = with(batch, keeps_keys); plan.bytes <= bytes) return plan;
    }
  }
  return with(0, false);
}

}  // namespace rowmill::spgemm::gpu

// How hubs are put into batches that fit their scratch. Plain host code, so it is tested without a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "spgemm/backend.hpp"

namespace rowmill::spgemm::gpu {

/// A hub's products within a range of columns. Most hubs are one part.
struct hub_part {
  std::int64_t first_entry;
  int row;
  int entries;
  int first_column;
  int last_column;
  int products = 0;
  // In the batch's earlier parts.
  int entries_before = 0;
  int products_before = 0;
  int nnz_before = 0;  ///< In the row's earlier parts, less those in the batch's.
};

/// Neighbouring parts, whose products are sorted together. A key has the part, the column, and in its lowest
/// bits the product's number.
struct hub_batch {
  int first_part = 0;
  int parts = 0;
  int entries = 0;
  int products = 0;
  std::int64_t first_key = 0;  ///< A multiple of 32.
};

struct hub_plan {
  std::vector<hub_batch> batches;
  bool keeps_keys = false;  ///< Sorted, from counting to filling.
  int max_entries = 0;      ///< Of a batch.
  int max_products = 0;
  std::int64_t keys = 0;
  std::size_t spare_bytes = 0;
  std::size_t cub_bytes = 0;
  std::size_t bytes = 0;  ///< Of all the hubs' scratch.
};

/// The most entries of A, and the most products, that a part may have within so many bytes.
int max_hub_entries(const window_patterns& window, std::size_t bytes);
int max_hub_products(const window_patterns& window, int longest_entries, std::size_t bytes);

/// Whether so many hubs can be listed within those bytes.
bool can_list_hubs(std::int64_t rows, std::size_t bytes);

/// Also gives the parts their places in their batches.
hub_plan plan_hubs(const window_patterns& window, std::span<hub_part> parts, std::size_t bytes);

}  // namespace rowmill::spgemm::gpu

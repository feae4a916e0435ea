// The seeded patterns must reach every family of kernels, or the properties would say little.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "spgemm/gpu/row_bins.hpp"
#include "trust/case_maker.hpp"

namespace rowmill::test {
namespace {

/// The bin that a GPU gives a row, if B is not packed. Short rows have none.
int bin_of_row(const factor_patterns& factors, std::int64_t row, int kept_words) {
  using namespace spgemm::gpu;
  const auto& [a, b] = factors;
  const std::int64_t entries = a.offsets[row + 1] - a.offsets[row];
  const auto terms = static_cast<int>(terms_of_row(a, b, row));
  if (terms == 0) return row_bin_count;

  std::vector<std::int64_t> places;
  for (std::int64_t entry = a.offsets[row]; entry < a.offsets[row + 1]; ++entry) {
    const std::int64_t k = a.columns[entry];
    places.insert(places.end(), b.columns.begin() + b.offsets[k], b.columns.begin() + b.offsets[k + 1]);
  }
  std::sort(places.begin(), places.end());
  const auto distinct = [&] {
    places.erase(std::unique(places.begin(), places.end()), places.end());
    return static_cast<int>(places.size());
  };
  const int nnz = distinct();
  for (std::int64_t& place : places) place >>= word_shift;
  const int words = distinct();
  const auto span = static_cast<int>(places.back() - places.front() + 1);
  if (entries <= tuning::small_product_ways && is_short(terms, nnz)) return row_bin_count;
  if (entries == 1) return copied_bin(terms);
  if (is_long(static_cast<int>(entries), terms, terms, b.cols) || words > tuning::max_table_words)
    return bin_of_long_row(entries, terms, span, {tuning::max_sorted_products, INT32_MAX});
  return bin_of_hashed_row(static_cast<int>(entries), terms, nnz, words, kept_words);
}

TEST(seeded_patterns, reach_every_bin) {
  std::set<int> reached;
  for (std::uint64_t seed = 0; seed < 4000; ++seed) {
    const factor_patterns factors = case_maker{cpu_executor{}, seed}.factors();
    if (factors.b.cols > INT32_MAX) continue;
    for (std::int64_t row = 0; row < std::min<std::int64_t>(factors.a.rows, 50); ++row) {
      // A case with a tight memory limit keeps no words.
      for (const int kept_words : {spgemm::gpu::tuning::max_kept_words, 0})
        reached.insert(bin_of_row(factors, row, kept_words));
    }
  }
  // The heavier bins of a family share their kernels with its lightest.
  using namespace spgemm::gpu;
  const bin_set heavier = bins_from(relayed_heaviest, relayed_lightest - 1) |
                          bins_from(bitmap_heaviest, bitmap_lightest - 4) |
                          bins_from(split_heaviest, split_lightest - 2);
  for (int kind = 0; kind <= row_bin_count; ++kind)
    EXPECT_TRUE(reached.contains(kind) || has_bin(heavier, kind)) << "bin " << kind;
}

}  // namespace
}  // namespace rowmill::test

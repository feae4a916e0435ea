#include "spgemm/tiles/forecast.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <vector>

#include "spgemm/kernels.hpp"

namespace rowmill::spgemm {
namespace {

/// One of each of so many equal strata of a range. The golden ratio keeps it out of step with any stencil.
std::int64_t sampled(std::int64_t sample, std::int64_t samples, std::int64_t range, double phase = 0) {
  constexpr double golden = 0.6180339887;
  const auto at = static_cast<double>(sample);
  const double place = (at + std::fmod((at * golden) + phase, 1)) / static_cast<double>(samples);
  return std::min(static_cast<std::int64_t>(place * static_cast<double>(range)), range - 1);
}

/// Stays in bounds whatever the offsets are.
index_range entries_in(const any_csr_view& matrix, std::int64_t row) {
  if (row < 0 || row >= matrix.rows) return {};
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  const std::int64_t first = std::clamp<std::int64_t>(bounds[row], 0, matrix.nnz);
  return {first, std::clamp(bounds[row + 1], first, matrix.nnz)};
}

/// Each entry of `walked` meets a row of `named`: the one of its own column, or else of its own row.
double products_by_rows(const any_csr_view& walked, bool by_own_row, const any_csr_view& named) {
  const std::int64_t samples = std::min<std::int64_t>(walked.nnz, 256);
  double met = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    const std::int64_t entry = sampled(sample, samples, walked.nnz);
    const std::int64_t inner = by_own_row ? sparse::bounds_of(walked).row_between(entry, 0, walked.rows)
                                          : sparse::columns_of(walked)[entry];
    met += static_cast<double>(entries_in(named, inner).size());
  }
  return met / static_cast<double>(samples) * static_cast<double>(walked.nnz);
}

/// A·Bᵀ has a product for each pair of entries in one column, and two samples have their share of those.
double products_by_columns(const any_csr_view& a, const any_csr_view& b) {
  const auto columns = [](const any_csr_view& matrix, double phase) {
    std::vector<std::int64_t> found(std::min<std::int64_t>(matrix.nnz, 1024));
    for (std::int64_t sample = 0; sample < std::ssize(found); ++sample)
      found[sample] = sparse::columns_of(matrix)[sampled(sample, std::ssize(found), matrix.nnz, phase)];
    return found;
  };
  const std::vector<std::int64_t> left = columns(a, 0);
  std::vector<std::int64_t> right = columns(b, 0.5);
  std::ranges::sort(right);
  std::size_t pairs = 0;
  for (const std::int64_t column : left) pairs += std::ranges::equal_range(right, column).size();
  const double share = static_cast<double>(pairs) / static_cast<double>(left.size() * right.size());
  return static_cast<double>(a.nnz) * static_cast<double>(b.nnz) *
         std::max(share, 1 / static_cast<double>(a.cols));
}

/// How many of `places` are hit by so many throws at random.
double occupied(double throws, double places) { return -places * std::expm1(-throws / places); }

/// Of A·B, by counting the columns of some rows in a bitmap of their hashes.
double entries_per_product(const any_csr_view& a, const any_csr_view& b, double all_products) {
  constexpr std::int64_t samples = 64;
  constexpr std::int64_t min_samples = 4;
  constexpr std::int64_t stride = 27;  // Any first few samples are spread out too.
  constexpr double max_share_sampled = 1.0 / 2048;
  constexpr unsigned hash_bits = 16;
  constexpr std::int64_t places = std::int64_t{1} << hash_bits;
  constexpr std::int64_t max_counted_products = places / 4;
  const sparse::index_reader inner = sparse::columns_of(a);
  const sparse::index_reader columns = sparse::columns_of(b);
  double products = 0;
  double entries = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    if (sample >= min_samples && products > max_share_sampled * all_products) break;
    index_range row = entries_in(a, sampled((sample + 1) * stride % samples, samples, a.rows));
    row.end = std::min(row.end, row.first + max_counted_products);
    std::int64_t own = 0;
    for (std::int64_t entry = row.first; entry < row.end; ++entry) own += entries_in(b, inner[entry]).size();
    products += static_cast<double>(own);
    if (own > max_counted_products) {
      entries += occupied(static_cast<double>(own), static_cast<double>(b.cols));
      continue;
    }
    std::bitset<places> is_hit;
    double hits = 0;
    for (std::int64_t entry = row.first; entry < row.end; ++entry) {
      const index_range terms = entries_in(b, inner[entry]);
      for (std::int64_t term = terms.first; term < terms.end; ++term) {
        auto bit =
            is_hit[static_cast<std::uint64_t>(columns[term]) * 0x9e3779b97f4a7c15U >> (64 - hash_bits)];
        hits += bit ? 0 : 1;
        bit = true;
      }
    }
    entries += hits;
  }
  return products > 0 ? entries / products : 1;
}

}  // namespace

forecast forecast_of(const any_csr_view& a, const any_csr_view& b, const multiply_options& options) {
  // What a threshold keeps cannot be known, but it is there to drop most.
  constexpr double share_above_threshold = 1.0 / 16;
  const bool transpose_a = options.transpose_a;
  const bool transpose_b = options.transpose_b;
  forecast size{static_cast<double>(transpose_a ? a.cols : a.rows),
                static_cast<double>(transpose_b ? b.rows : b.cols)};
  if (std::min({a.nnz, b.nnz, a.rows, a.cols, b.rows, b.cols}) > 0) {
    size.products = !transpose_b  ? products_by_rows(a, transpose_a, b)
                    : transpose_a ? products_by_rows(b, false, a)
                                  : products_by_columns(a, b);
    size.sums = transpose_a || transpose_b ? occupied(size.products, size.rows * size.cols)
                                           : size.products * entries_per_product(a, b, size.products);
  }
  size.sums =
      std::min(size.sums + (options.add ? static_cast<double>(options.add->nnz) : 0), size.rows * size.cols);
  if (options.triangle != triangle_kind::both) size.sums /= 2;
  if (options.mask && !options.complement_mask)
    size.sums = std::min(size.sums, static_cast<double>(options.mask->nnz));
  size.entries = size.sums * (options.threshold ? share_above_threshold : 1);
  if (options.top_k) {
    const double lines = options.per == axis_kind::row ? size.rows : size.cols;
    size.entries = std::min(size.entries, lines * static_cast<double>(*options.top_k));
  }
  return size;
}

}  // namespace rowmill::spgemm

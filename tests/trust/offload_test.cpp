// Seeded products whose matrices lie on the host, through a device that may hold a part of them.
#include <rowmill/sparse/offload.hpp>
#include <rowmill/sparse/random.hpp>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "support/brief.hpp"
#include "support/executors.hpp"
#include "trust/checks.hpp"

namespace rowmill::test {
namespace {

class offload : public on_each_executor {};
ROWMILL_TEST_ON_EACH_EXECUTOR(offload);

bool have_same_bytes(const buffer& one, const buffer& other) {
  return one.bytes() == other.bytes() &&
         (one.bytes() == 0 || std::memcmp(one.data(), other.data(), one.bytes()) == 0);
}

/// Calls `use` with limits from a small part of the operands up, until one is enough.
template <class Use>
void under_a_limit(const any_executor& device, case_maker& maker, std::size_t operand_bytes, Use use) {
  std::size_t limit =
      maker.random.one_in(12) ? 0 : 2048 + (operand_bytes / (is_brief() ? 1 : maker.random.pick({1, 1, 2})));
  for (;; limit *= 2) {
    const tracked_executor tracked{device};
    try {
      use(offload_executor{tracked.exec(), *maker.exec().cpu(), limit});
    } catch (const error& failure) {
      if (failure.kind() != error_kind::out_of_memory || limit == 0 || limit > 64'000'000) throw;
      require(tracked.bytes_in_use() == 0);
      continue;
    }
    require(tracked.bytes_in_use() == 0 && (limit == 0 || tracked.peak_bytes() <= limit));
    return;
  }
}

void check_offloaded(const any_executor& device, std::uint64_t seed) {
  case_maker maker{cpu_executor{}, seed};
  const any_executor& host = maker.exec();
  factor_patterns factors = maker.factors();
  // Panels are rows of Bᵀ, which has an offset for each column.
  while (factors.b.cols > 100'000) factors = maker.factors();
  const product_case product = maker.product(factors);
  const host_matrix expected = reference_result(product);
  const any_csr_view a = maker.stored(product.a);
  const any_csr_view b = maker.stored(product.b);
  multiply_options options = maker.stored_options(product);
  const bool is_watched = static_cast<bool>(options.progress);
  double done = 0;
  if (is_watched) options.progress = [&](double share) { return std::exchange(done, share) <= share; };
  const bool is_ranked = options.top_k && *options.top_k < 100 && options.per == axis_kind::row;
  const bool may_be_dense =
      expected.cols * (expected.rows + 1) < 200'000 && options.semiring != semiring_kind::pattern;
  const auto call = maker.random.below(5);
  // A limit far below the result's size would take thousands of blocks.
  const std::size_t bytes =
      bytes_of(a) + bytes_of(b) + std::min(terms_of(factors.a, factors.b), expected.rows * expected.cols);
  under_a_limit(device, maker, bytes, [&](const offload_executor& on) {
    done = 0;
    if (call == 0) {
      joined_blocks blocks{host};
      require(multiply_in_blocks(on, a, b, std::ref(blocks), options).nnz == expected.nnz());
      if (expected.rows > 0) require(same_bits(blocks.whole, expected));
    } else if (call == 1 && is_ranked) {
      const any_top_k_result found = top_k(on, a, b, *options.top_k, options);
      done = 0;
      require(have_same_bytes(found.indices, top_k(host, a, b, *options.top_k, options).indices));
    } else if (call == 2 && may_be_dense) {
      // As one row each, so that any NaN equals any other.
      const auto dense = [&](const auto& exec) {
        host_matrix all = from_rows(1, {{}}, expected.value_type());
        all.columns.resize(all.offsets.back() = expected.rows * expected.cols);
        void* values =
            std::visit([&](auto& to) -> void* { return to.resize(all.nnz()), to.data(); }, all.values);
        done = 0;
        multiply_dense(exec, a, b, {expected.rows, expected.cols, values, expected.cols, 1, all.value_type()},
                       options);
        return all;
      };
      require(same_bits(dense(on), dense(host)));
    } else {
      product_size size;
      require(same_bits(download_result(host, multiply(on, a, b, options, &size)), expected));
      require(size.nnz == expected.nnz() && size.products == terms_of(factors.a, factors.b));
    }
    require(!is_watched || done == 1);
  });
  maker.forget();
}

TEST_P(offload, has_the_references_bits_under_any_limit) {
  for_each_seed(exec(), is_brief() ? 24 : 80, check_offloaded);
}

TEST_P(offload, is_called_as_the_manual_shows) {
  const any_executor gpu = exec();
  const auto a =
      random_csr<double>(cpu_executor{}, is_brief() ? 2000 : 100'000, is_brief() ? 2000 : 100'000, 3e-5, 1);
  const rowmill::offload_executor tiled{.device = gpu, .device_limit = 2'000'000};
  const auto c = rowmill::multiply(tiled, a, a);  // a and c lie on the host
  const host_matrix given = download(cpu_executor{}, a.erased());
  EXPECT_TRUE(same_bits(download(cpu_executor{}, c.erased()), expected_product(given, given)));
}

TEST_P(offload, counts_first_if_the_host_has_no_spare_room) {
  // The first rows are the longest, so they promise a result many times too large.
  std::vector<std::int64_t> lengths(2000, 0);
  std::fill_n(lengths.begin(), 100, 1);
  const host_matrix a = random_matrix(10, lengths);
  const host_matrix b = random_matrix(3000, std::vector<std::int64_t>(10, 1000));
  const tracked_executor host{cpu_executor{}, {.bytes = 1'600'000}};
  const any_csr c = multiply(offload_executor{exec(), *host.exec().cpu(), 1'000'000},
                             upload(cpu_executor{}, a), upload(cpu_executor{}, b));
  EXPECT_TRUE(same_bits(download(cpu_executor{}, c), expected_product(a, b)));
}

TEST_P(offload, copies_arrays_of_any_size_and_alignment) {
  if (!on_gpu()) GTEST_SKIP() << "only a GPU has a bus";
  for (const std::size_t bytes : {(1U << 20) - 1, 1U << 20, (3U << 20) + 5, (40U << 20) + 77}) {
    std::vector<std::uint32_t> sent((bytes / 4) + 2);
    std::iota(sent.begin(), sent.end(), bytes);
    std::vector<char> back(bytes + 2, 'x');
    const buffer there{exec(), static_cast<std::int64_t>(bytes), 1};
    const char* from = reinterpret_cast<const char*>(sent.data()) + 3;
    copy_bytes(exec(), there.data(), memory_kind::device, from, memory_kind::host, bytes);
    copy_bytes(exec(), back.data() + 1, memory_kind::host, there.data(), memory_kind::device, bytes);
    EXPECT_EQ(std::memcmp(back.data() + 1, from, bytes), 0);
    EXPECT_TRUE(back.front() == 'x' && back.back() == 'x');
  }
}

}  // namespace
}  // namespace rowmill::test

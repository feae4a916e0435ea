// A result with more than 2^31 entries, checked where it lies.
#include <rowmill/parallel/range.hpp>

#include "support/executors.hpp"
#include "support/products.hpp"

namespace rowmill::test {

/// How many entries differ from those of a full square of ones.
std::int64_t count_departures_from_all_ones(const cuda_executor& gpu,
                                            csr_view<float, std::int32_t, device_memory> c) {
  const std::int64_t size = c.cols();
  std::int64_t departures = 0;
  parallel_reduce(
      range_policy{gpu, c.nnz()},
      ROWMILL_LAMBDA(std::int64_t entry, std::int64_t& found) {
        const bool offset_is_right = entry > size || c.graph().offsets()[entry] == entry * size;
        if (!offset_is_right || c.graph().columns()[entry] != entry % size || c.values()[entry] != 1) ++found;
      },
      departures);
  return departures;
}

using large_gpu_products = on_executor<cuda_executor>;

TEST_F(large_gpu_products, an_outer_product_past_2_to_the_31_entries_is_formed) {
  constexpr std::int64_t size = 46341;
  constexpr std::size_t needed_bytes = 18'000'000'000;
  if (resource_of(exec)->available() < needed_bytes) GTEST_SKIP() << "needs 18 GB of GPU memory";
  {
    const csr_matrix<float, std::int32_t, device_memory> c{
        multiply(exec, upload(exec, all_ones(size, 1, type_id::float32)),
                 upload(exec, all_ones(1, size, type_id::float32)))};
    ASSERT_EQ(c.rows(), size);
    ASSERT_EQ(c.nnz(), 2'147'488'281);
    EXPECT_EQ(count_departures_from_all_ones(exec, c), 0);
  }
  fence(exec);
  resource_of(exec)->trim();
}

}  // namespace rowmill::test

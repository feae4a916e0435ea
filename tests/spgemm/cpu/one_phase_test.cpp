// Products that the CPU sums with no symbolic phase, although no stage needs their values.
#include "support/same_bits.hpp"
#include "support/uploaded_case.hpp"

namespace rowmill::test {
namespace {

void expect_right_on(int threads, const product_case& product) {
  const cpu_executor exec{.threads = threads};
  const uploaded_case given{exec, product};
  EXPECT_TRUE(
      same_bits(download(exec, multiply(exec, given.a, given.b, given.options)), reference_result(product)));
}

TEST(one_phase, a_few_long_rows_meet_every_semiring_and_mask) {
  for (const type_id column_type : column_types) {
    const host_matrix a = with_column_type(random_matrix(900, {0, 700, 1, 650, 900, 30}), column_type);
    const host_matrix b = with_column_type(random_matrix(900, 1500, 60), column_type);
    const host_matrix mask = random_matrix(1500, {5, 1500, 700, 0, 400, 900});
    for (const semiring_kind semiring :
         {semiring_kind::plus_times, semiring_kind::min_plus, semiring_kind::max_min}) {
      for (const int threads : {1, 3}) {
        product_case product{a, b, {.semiring = semiring}};
        expect_right_on(threads, product);
        product.mask = mask;
        expect_right_on(threads, product);
        product.options.complement_mask = product.options.drop_diagonal = true;
        expect_right_on(threads, product);
      }
    }
  }
}

TEST(one_phase, long_rows_meet_short_segments_in_every_type) {
  for (const type_id type : value_types) {
    const host_matrix a = random_matrix(200, 3000, 400, type);
    const host_matrix b = random_matrix(3000, 130, 3, type);
    expect_right_on(2, {a, b});
    expect_right_on(2, {a, b, {.triangle = triangle_kind::upper}});
  }
}

}  // namespace
}  // namespace rowmill::test

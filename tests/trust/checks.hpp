// Each check takes one seeded case through one call, and requires the reference's bits within the case's
// limit.
#pragma once

#include <rowmill/sparse/plan_values.hpp>
#include <rowmill/testing/tracked_executor.hpp>

#include <functional>
#include <vector>

#include "support/callers_arrays.hpp"
#include "support/uploaded_case.hpp"
#include "trust/case_maker.hpp"
#include "trust/seeds.hpp"

namespace rowmill::test {

void check_multiply(case_maker& maker);
void check_estimate(case_maker& maker);
void check_streaming(case_maker& maker);
void check_counted(case_maker& maker);
void check_counted_triple(case_maker& maker);
void check_top_k(case_maker& maker);
void check_dense(case_maker& maker);
void check_streamed_dense(case_maker& maker);

void check_plan(case_maker& maker);
void check_triple_product(case_maker& maker);
void check_streamed_triple_product(case_maker& maker);
void check_triple_plan(case_maker& maker);

void check_bsr_multiply(case_maker& maker);
void check_bsr_plan(case_maker& maker);
void check_bsr_triple_product(case_maker& maker);
void check_bsr_triple_plan(case_maker& maker);

template <class Options>
Options limited(Options options, std::size_t limit) {
  options.memory_limit = limit;
  return options;
}

/// What is left for a plan, when α and β go to its runs.
template <class Options>
Options without_factors(Options options) {
  options.alpha = options.beta = 1;
  return options;
}

/// Returns `call(exec, limit)` for the case's limit, and requires that it held no more than that besides the
/// `bytes_of_result(returned)` that the limit does not cover.
template <class Call, class Bytes>
auto within_a_limit(case_maker& maker, const Call& call, const Bytes& bytes_of_result) {
  const std::size_t limit = maker.limit_for([&](std::size_t tried) { call(maker.exec(), tried); });
  const tracked_executor tracked{maker.exec()};
  auto result = call(tracked.exec(), limit);
  const std::size_t result_bytes = bytes_of_result(result, tracked);
  if (limit != 0 && tracked.peak_bytes() > limit + result_bytes) {
    require(testing::AssertionFailure()
            << "it held " << tracked.peak_bytes() - result_bytes << " bytes under a limit of " << limit);
  }
  return result;
}

/// For a call that leaves nothing in the executor's memory.
inline std::size_t nothing_held(const product_size& /*size*/, const tracked_executor& tracked) {
  require(tracked.bytes_in_use() == 0);
  return 0;
}

/// For a call that leaves a matrix there, and nothing else.
inline std::size_t matrix_held(const any_csr& c, const tracked_executor& tracked) {
  const std::size_t spare =
      tracked.exec().cuda() != nullptr ? bytes_of(c) / spgemm::min_entries_per_spare : 0;
  require(tracked.bytes_in_use() >= bytes_of(c) && tracked.bytes_in_use() <= bytes_of(c) + spare);
  return bytes_of(c);
}

/// For a call that makes a plan.
inline constexpr auto plan_held = [](const auto& plan, const tracked_executor& tracked) {
  require(tracked.bytes_in_use() == plan.bytes());
  return plan.size().bytes;
};

/// Requires `call(exec, receiver, limit)` to deliver the expected rows.
template <class Call>
product_size require_streamed(case_maker& maker, const host_matrix& expected, const Call& call) {
  joined_blocks blocks{maker.exec()};
  const auto collect = [&](const any_executor& exec, std::size_t limit) {
    blocks = {maker.exec()};
    return call(exec, std::ref(blocks), limit);
  };
  const product_size size = within_a_limit(maker, collect, nothing_held);
  require(expected.rows == 0 ? testing::AssertionResult{blocks.count == 0}
                             : same_bits(blocks.whole, expected));
  require(size.nnz == expected.nnz());
  return size;
}

/// Requires what `count(exec, limit)` counts to fill arrays of any index types and base with the expected
/// rows.
template <class Count>
void require_filled(case_maker& maker, const host_matrix& expected, const Count& count) {
  dice& random = maker.random;
  const auto any_type = [&](std::int64_t greatest) {
    return greatest > INT32_MAX || random.one_in(2) ? type_id::int64 : type_id::int32;
  };
  const array_layout layout{random.one_in(2) ? 1 : 0};
  const type_id offset_type = any_type(expected.nnz());
  const type_id column_type = any_type(expected.cols);
  const auto fill = [&](const any_executor& exec, std::size_t limit) {
    counted_product product = count(exec, limit);
    callers_arrays c{maker.exec(), product.shape(), layout, offset_type, column_type};
    product.fill(c.output());
    return c;
  };
  const auto offsets_held = [](const callers_arrays& c, const tracked_executor& tracked) {
    require(tracked.bytes_in_use() == 0);
    return (c.shape.rows + 1) * sizeof(std::int64_t);
  };
  require(same_bits(within_a_limit(maker, fill, offsets_held).entries(expected.column_type), expected));
}

inline constexpr char noise_byte = 0x5a;

/// Makes all values wrong, so that a call must write each.
inline void spoil(const any_executor& exec, const any_mutable_values& values) {
  const std::vector<char> noise(values.size * size_of(values.type), noise_byte);
  copy_bytes(exec, values.data, values.memory, noise.data(), memory_kind::host, noise.size());
}

}  // namespace rowmill::test

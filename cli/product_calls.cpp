#include "product_calls.hpp"

#include <rowmill/sparse/triple.hpp>

namespace rowmill::cli {
namespace {

constexpr auto product = [](const auto& exec, const operands& all, const auto& options, product_size* size) {
  return multiply(exec, all.factor(0), all.factor(1), options, size);
};
constexpr auto product_in_blocks = [](const auto& exec, const operands& all, const auto& receive,
                                      const auto& options) {
  return multiply_in_blocks(exec, all.factor(0), all.factor(1), receive, options);
};
constexpr auto triple = [](const auto& exec, const operands& all, const auto& options, product_size* size) {
  return triple_product(exec, all.factor(0), all.factor(1), all.factor(2), options, size);
};
constexpr auto triple_in_blocks = [](const auto& exec, const operands& all, const auto& receive,
                                     const auto& options) {
  return triple_product_in_blocks(exec, all.factor(0), all.factor(1), all.factor(2), receive, options);
};

}  // namespace

const product_calls two_factors{
    product,
    product_in_blocks,
    [](const auto& exec, const operands& all, const auto& options) {
      return estimate(exec, all.factor(0), all.factor(1), options);
    },
    [](const auto& exec, const operands& all, const auto& receive, const auto& options) {
      return multiply_dense_in_blocks(exec, all.factor(0), all.factor(1), receive, options);
    },
    false,
    product,
    product_in_blocks};

const product_calls triple_with_r{triple, triple_in_blocks, nullptr, nullptr, true, triple, triple_in_blocks};

const product_calls triple_without_r{
    [](const auto& exec, const operands& all, const auto& options, product_size* size) {
      return triple_product(exec, all.factor(0), all.factor(1), options, size);
    },
    [](const auto& exec, const operands& all, const auto& receive, const auto& options) {
      return triple_product_in_blocks(exec, all.factor(0), all.factor(1), receive, options);
    },
    nullptr,
    nullptr,
    true,
    [](const auto& exec, const operands& all, const auto& options, product_size* size) {
      return triple_product(exec, {}, all.factor(0), all.factor(1), options, size);
    },
    [](const auto& exec, const operands& all, const auto& receive, const auto& options) {
      return triple_product_in_blocks(exec, {}, all.factor(0), all.factor(1), receive, options);
    }};

}  // namespace rowmill::cli

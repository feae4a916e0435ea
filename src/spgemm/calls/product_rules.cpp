#include <rowmill/sparse/bsr_multiply.hpp>
#include <rowmill/sparse/product_rules.hpp>

#include <limits>

#include "sparse/operand.hpp"
#include "spgemm/problem.hpp"
#include "spgemm/stages/kernels.hpp"

namespace rowmill {

const option_info* first_option_with(bool option_info::* trait, const multiply_options& options) {
  const option_info* first = nullptr;
  for_each_option(
      [&](const option_info& info, const auto& member) {
        if (first == nullptr && info.*trait && is_option_set(member)) first = &info;
      },
      options);
  return first;
}

void require_exact_reals(const any_executor& exec, const any_csr_view& integers) {
  if (integers.value_type != type_id::int64 || integers.nnz == 0) return;
  sparse::require_memory(exec, integers.memory, "the matrix");
  const buffer bits{exec, 1, sizeof(std::uint64_t)};
  zero_bytes(exec, bits.data(), bits.bytes());
  spgemm::with_kernels<spgemm::stage_kernels>(exec, [&](auto run) {
    run.note_magnitudes(integers, 1, nullptr, false, spgemm::elements_of<std::uint64_t>(bits));
  });
  if (sparse::fetch(exec, {bits.data()}, 0) < std::int64_t{1} << std::numeric_limits<double>::digits) return;
  detail::fail(error_kind::overflow,
               "integers from 2^53 on would be rounded, which may change Pearson's score or a distance: "
               "subtract a common "
               "offset first, or ",
               detail::field(field_kind::conversion, "convert them to f64", "", "f64"));
}

bool values_decide_the_size(const multiply_options& options) {
  return (spgemm::stages_of(options) - spgemm::stage::top_k).has_any(spgemm::value_stages);
}

matrix_shape shape_of_product(const product_shapes& given) {
  const auto unread = [](matrix_shape shape) {
    return any_csr_view{.rows = shape.rows, .cols = shape.cols, .offsets = &spgemm::unread_array};
  };
  multiply_options options{.transpose_a = given.transpose_a, .transpose_b = given.transpose_b};
  if (given.add) options.add = unread(*given.add);
  if (given.mask) options.mask = unread(*given.mask);
  spgemm::factors shapes{unread(given.a), unread(given.b)};
  spgemm::validate(cpu_executor{.threads = 1}, shapes, options, spgemm::goal::size);
  const any_csr_view c = spgemm::product_shape(shapes.a, shapes.b, options).csr;
  return {c.rows, c.cols};
}

std::optional<block_shape> blocks_of_product(const product_blocks& given, const multiply_options& options) {
  if (!given.first || first_option_with(&option_info::breaks_blocks, options) != nullptr) return {};
  const block_shape last = given.last.value_or(block_shape{});
  const block_shape blocks{options.transpose_a ? given.first->width : given.first->height,
                           options.transpose_b ? last.height : last.width};
  if (options.add && given.add.value_or(block_shape{}) != blocks) return {};
  return blocks;
}

bool runs_on_blocks(const multiply_options& options) {
  const auto count_set = [&](const auto&... others) {
    int count = 0;
    for_each_option([&](const option_info& /*info*/, const auto& member,
                        const auto&... /*theirs*/) { count += is_option_set(member) ? 1 : 0; },
                    options, others...);
    return count;
  };
  return count_set() == count_set(bsr_multiply_options{});
}

}  // namespace rowmill

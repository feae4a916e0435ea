#include <rowmill/sparse/multiply_dense.hpp>
#include <rowmill/sparse/prepared_matrix.hpp>
#include <rowmill/sparse/top_k.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

#include "spgemm/problem.hpp"
#include "trust/checks.hpp"

namespace rowmill::test {
namespace {

/// A case for `multiply`, as it lies in the executor's memory.
struct stored_product {
  host_matrix expected;
  std::int64_t terms = 0;
  any_csr_view a;
  any_csr_view b;
  multiply_options options;
  spgemm::context bounds;
  std::vector<any_prepared_matrix> prepared;

  explicit stored_product(case_maker& maker) : stored_product{maker, maker.factors()} {}

  /// `k` stands for the option top_k, by rows.
  stored_product(case_maker& maker, const factor_patterns& factors, std::optional<std::int64_t> k = {},
                 bool is_dense = false) {
    dice& random = maker.random;
    product_case product = maker.product(factors, {.pattern = !k});
    product.is_dense = is_dense;
    if (k) {
      product.options.top_k = k;
      product.options.per = axis_kind::row;
    }
    const bool one_matrix = product.a.offsets == product.b.offsets &&
                            product.a.columns == product.b.columns && product.a.cols == product.b.cols;
    if (one_matrix) product.b = product.a;
    const bool spread = product.options.transpose_b && !product.options.transpose_a &&
                        product.options.score != score_kind::pearson && random.one_in(3);
    if (spread) product.a.column_type = product.b.column_type = type_id::int64;
    expected = reference_result(product);
    terms = terms_of(factors.a, factors.b);
    if (spread) spread_inner_dimension(product);
    a = maker.stored(product.a);
    b = one_matrix ? a : maker.stored(product.b);
    options = maker.stored_options(product);
    if (random.one_in(6)) b = prepared.emplace_back(maker.exec(), b, options.repeats);
    if (random.one_in(12)) a = one_matrix ? b : prepared.emplace_back(maker.exec(), a, options.repeats);

    const auto part_of = [&](std::int64_t whole) { return 1 + (whole / 4) + random.below((whole / 2) + 1); };
    if (random.one_in(8)) bounds.rows = part_of(expected.rows);
    if (random.one_in(12)) bounds.cols = part_of(expected.cols);
    if (random.one_in(8)) bounds.c_entries = part_of(terms);
    bounds.always_strips = random.one_in(2);
    bounds.always_takes_own = random.one_in(2) && expected.cols <= 30 * maker.work / (expected.rows + 1);
    bounds.always_prunes = !random.one_in(4);
    bounds.always_searches = options.top_k && !random.one_in(3);
  }

  /// A·Bᵀ stays what it is.
  static void spread_inner_dimension(product_case& product) {
    constexpr std::int64_t gap = 100'000'007;
    for (host_matrix* matrix : {&product.a, &product.b}) {
      matrix->cols *= gap;
      for (std::int64_t& column : matrix->columns) column *= gap;
    }
  }

  void require_size(const product_size& size) const {
    require(size.rows == expected.rows && size.cols == expected.cols);
    require(testing::AssertionResult{size.products == terms} << size.products << " terms, not " << terms);
    require(size.upper_bound ? size.nnz >= expected.nnz() : size.nnz == expected.nnz());
    const std::size_t value_bytes =
        options.semiring == semiring_kind::pattern ? 0 : size_of(expected.value_type());
    require(size.bytes == (expected.offsets.size() * sizeof(std::int64_t)) +
                              (size.nnz * (size_of(expected.column_type) + value_bytes)));
  }
};

/// A copy of so many values, as one row.
host_matrix row_of(const any_executor& exec, const void* values, std::int64_t count, type_id type) {
  host_matrix row = from_rows(1, {{}}, type);
  row.offsets.back() = count;
  row.columns.resize(count);
  std::visit(
      [&](auto& to) {
        to.resize(count);
        copy_bytes(exec, to.data(), memory_kind::host, values, exec.memory(), count * size_of(type));
      },
      row.values);
  return row;
}

/// The greatest value, or for a negative sign the least.
template <class Value>
Value extreme(int sign) {
  if constexpr (std::is_integral_v<Value>)
    return sign > 0 ? INT64_MAX : INT64_MIN;
  else
    return static_cast<Value>(sign * HUGE_VALF);
}

/// What `top_k` makes of a result: an entry's place is the number of those that beat it.
template <class Value>
void rank_rows(const host_matrix& c, std::int64_t k, bool smallest, std::vector<std::int64_t>& indices,
               std::vector<Value>& scores) {
  const auto& values = std::get<std::vector<Value>>(c.values);
  indices.assign(c.rows * k, -1);
  if constexpr (std::is_arithmetic_v<Value>) {
    scores.assign(c.rows * k, extreme<Value>(smallest ? 1 : -1));
    for (std::int64_t row = 0; row < c.rows; ++row) {
      for (std::int64_t entry = c.offsets[row]; entry < c.offsets[row + 1]; ++entry) {
        const Value mine = values[entry];
        std::int64_t place = row * k;
        for (std::int64_t other = c.offsets[row]; other < c.offsets[row + 1]; ++other) {
          const Value theirs = values[other];
          const bool ties = theirs == mine || (std::isnan(theirs) && std::isnan(mine));
          const bool beats = smallest ? theirs < mine : theirs > mine;
          place += (ties ? other < entry : beats || std::isnan(mine)) ? 1 : 0;
        }
        indices[place] = c.columns[entry];
        scores[place] = mine;
      }
    }
  }
}

factor_patterns factors_of_a_small_result(case_maker& maker) {
  for (;;) {
    factor_patterns factors = maker.factors();
    if (factors.b.cols <= 30 * maker.work / (factors.a.rows + 1)) return factors;
  }
}

/// Requires the elements to be those of some rows of `c`, and all between them to be as `spoil` left it.
void require_dense_rows(const any_executor& exec, const any_dense_view& found, std::int64_t elements,
                        const stored_product& given, std::int64_t first_row) {
  const host_matrix& c = given.expected;
  const addition_kind addition = operators_of(given.options.semiring).addition;
  require(found.cols == c.cols && first_row + found.rows <= c.rows && found.value_type == c.value_type());
  const host_matrix all = row_of(exec, found.values, elements, found.value_type);
  host_matrix expected = all;
  const auto set_rows = [&]<class Value>(std::vector<Value>& values) {
    const Value zero = addition == addition_kind::min   ? extreme<Value>(1)
                       : addition == addition_kind::max ? extreme<Value>(-1)
                                                        : Value{};
    std::fill_n(reinterpret_cast<char*>(values.data()), values.size() * sizeof(Value), noise_byte);
    for (std::int64_t row = 0; row < found.rows; ++row) {
      const auto at = [&](std::int64_t column) {
        return (row * found.row_stride) + (column * found.column_stride);
      };
      for (std::int64_t column = 0; column < c.cols; ++column) values[at(column)] = zero;
      for (std::int64_t entry = c.offsets[first_row + row]; entry < c.offsets[first_row + row + 1]; ++entry)
        values[at(c.columns[entry])] = std::get<std::vector<Value>>(c.values)[entry];
    }
  };
  std::visit(set_rows, expected.values);
  require(same_bits(all, expected));
}

}  // namespace

void check_multiply(case_maker& maker) {
  const stored_product given{maker};
  product_size size;
  const auto call = [&](const any_executor& exec, std::size_t limit) {
    return multiply_within(given.bounds, exec, given.a, given.b, limited(given.options, limit), &size);
  };
  require(same_bits(download_result(maker.exec(), within_a_limit(maker, call, matrix_held)), given.expected));
  given.require_size(size);
  require(!size.upper_bound);
}

void check_counted(case_maker& maker) {
  const stored_product given{maker};
  require_filled(maker, given.expected, [&](const any_executor& exec, std::size_t limit) {
    return count_product(exec, given.a, given.b, limited(given.options, limit));
  });
}

void check_estimate(case_maker& maker) {
  const stored_product given{maker};
  const multiply_options& options = given.options;
  const auto call = [&](const any_executor& exec, std::size_t limit) {
    return estimate_within(given.bounds, exec, given.a, given.b, limited(options, limit));
  };
  const product_size size = within_a_limit(maker, call, nothing_held);
  given.require_size(size);
  require(size.upper_bound ==
          (options.threshold || options.drop_zeros || options.top_k || options.score != score_kind::dot));
}

void check_streaming(case_maker& maker) {
  const stored_product given{maker};
  const auto call = [&](const any_executor& exec, const block_receiver& receive, std::size_t limit) {
    return multiply_in_blocks_within(given.bounds, exec, given.a, given.b, receive,
                                     limited(given.options, limit));
  };
  given.require_size(require_streamed(maker, given.expected, call));
}

void check_top_k(case_maker& maker) {
  if (spgemm::is_complex(maker.type())) return check_multiply(maker);
  const std::int64_t k = maker.random.scale(1, 60);
  const stored_product given{maker, maker.factors(), k};
  const auto call = [&](const any_executor& exec, std::size_t limit) {
    return top_k(exec, given.a, given.b, k, limited(given.options, limit));
  };
  const any_top_k_result best =
      within_a_limit(maker, call, [](const any_top_k_result& made, const tracked_executor& tracked) {
        require(tracked.bytes_in_use() == made.indices.bytes() + made.scores.bytes());
        return tracked.bytes_in_use();
      });
  require(best.rows == given.expected.rows && best.k == k && best.score_type == given.expected.value_type());
  const host_matrix indices = row_of(maker.exec(), best.indices.data(), best.rows * k, type_id::int64);
  const host_matrix scores = row_of(maker.exec(), best.scores.data(), best.rows * k, best.score_type);
  host_matrix expected_indices = indices;
  host_matrix expected_scores = scores;
  auto& columns = std::get<std::vector<std::int64_t>>(expected_indices.values);
  std::visit([&](auto& values) { rank_rows(given.expected, k, given.options.smallest, columns, values); },
             expected_scores.values);
  require(same_bits(indices, expected_indices));
  require(same_bits(scores, expected_scores));
}

void check_dense(case_maker& maker) {
  const stored_product given{maker, factors_of_a_small_result(maker), {}, true};
  const auto& [rows, cols] = std::pair{given.expected.rows, given.expected.cols};
  const type_id type = given.expected.value_type();
  const bool by_rows = !maker.random.one_in(3);
  const std::int64_t step = maker.random.one_in(6) ? 2 : 1;
  const std::int64_t line = (step * (by_rows ? cols : rows)) + maker.random.pick({0, 0, 1, 5});
  const std::int64_t elements = line * (by_rows ? rows : cols);
  const buffer memory{maker.exec(), elements, size_of(type)};
  spoil(maker.exec(), {memory.data(), elements, type, maker.exec().memory()});
  const any_mutable_dense_view c{
      rows, cols, memory.data(), by_rows ? line : step, by_rows ? step : line, type, maker.exec().memory()};
  const auto call = [&](const any_executor& exec, std::size_t limit) {
    return multiply_dense(exec, given.a, given.b, c, limited(given.options, limit));
  };
  require(within_a_limit(maker, call, nothing_held).nnz == rows * cols);
  require_dense_rows(maker.exec(), {rows, cols, c.values, c.row_stride, c.column_stride, type, c.memory},
                     elements, given, 0);
}

void check_streamed_dense(case_maker& maker) {
  const stored_product given{maker, factors_of_a_small_result(maker), {}, true};
  std::int64_t next_row = 0;
  const auto receive = [&](std::int64_t first_row, const any_dense_view& block) {
    require(first_row == next_row);
    require_dense_rows(maker.exec(), block, block.rows * block.cols, given, first_row);
    next_row += block.rows;
  };
  const auto call = [&](const any_executor& exec, std::size_t limit) {
    next_row = 0;
    return multiply_dense_in_blocks(exec, given.a, given.b, receive, limited(given.options, limit));
  };
  within_a_limit(maker, call, nothing_held);
  require(next_row == given.expected.rows);
}

}  // namespace rowmill::test

#include "spgemm/methods/seam.hpp"

#include <rowmill/core/buffer.hpp>
#include <rowmill/testing/tracked_executor.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <random>

#include "support/same_bits.hpp"

namespace rowmill::test {
namespace {

using namespace spgemm;

constexpr std::size_t ample_scratch = std::size_t{1} << 30;

/// Any value, as kernels hold it.
using value_bits = std::array<std::uint64_t, 2>;

template <class Value>
Value value_in(const void* array, std::int64_t position = 0) {
  Value value;
  std::memcpy(&value, static_cast<const std::byte*>(array) + position * sizeof value, sizeof value);
  return value;
}

template <class Value>
value_bits bits_of(Value value) {
  value_bits bits{};
  std::memcpy(bits.data(), &value, sizeof value);
  return bits;
}

bool reads_values(arithmetic how) {
  return how.type != type_id::none && how.semiring != semiring_kind::plus_pair;
}

/// The sums of a product, one term at a time.
struct plain_sums {
  value_bits zero{};
  std::function<void(value_bits& sum, std::int64_t a_entry, std::int64_t b_entry)> add = [](auto&&...) {};
  std::function<long double(const value_bits&)> as_number;

  plain_sums(const host_matrix& a, const host_matrix& b, arithmetic how) {
    if (how.type == type_id::none) return;
    const auto data = [](const auto& values) -> const void* { return values.data(); };
    const void* scales = std::visit(data, a.values);
    const void* factors = std::visit(data, b.values);
    dispatch_semiring(how.semiring, how.type, [&]<class Semiring>(Semiring) {
      using value = typename Semiring::value_type;
      zero = bits_of(Semiring::zero());
      add = [=](value_bits& sum, std::int64_t a_entry, std::int64_t b_entry) {
        // This runs after the dispatch has ended.
        const bound_operators bound{operators_of(how.semiring)};
        const value term = Semiring::reads_values ? Semiring::multiply(value_in<value>(scales, a_entry),
                                                                       value_in<value>(factors, b_entry))
                                                  : Semiring::multiply({}, {});
        sum = bits_of(Semiring::add(value_in<value>(sum.data()), term));
      };
      if constexpr (is_ordered<value>)
        as_number = [](const value_bits& sum) { return comparable(value_in<value>(sum.data())); };
    });
  }
};

/// A matrix that is built an entry at a time. Without a type, its values are all 0.
class matrix_builder {
 public:
  matrix_builder(std::int64_t cols, type_id type)
      : type_{type}, matrix_{from_rows(cols, {}, type == type_id::none ? type_id::int64 : type)} {}

  void add(std::int64_t column, const void* values, std::int64_t position = 0) {
    matrix_.columns.push_back(column);
    std::visit(
        [&]<class Value>(std::vector<Value>& list) {
          list.push_back(type_ == type_id::none ? Value{} : value_in<Value>(values, position));
        },
        matrix_.values);
  }
  void end_row() {
    matrix_.offsets.push_back(matrix_.nnz());
    ++matrix_.rows;
  }
  [[nodiscard]] const host_matrix& matrix() const { return matrix_; }

 private:
  type_id type_;
  host_matrix matrix_;
};

/// An output array in the executor's memory, which starts as rubbish.
class output {
 public:
  output(const any_executor& exec, std::int64_t count, std::size_t element_bytes)
      : exec_{exec}, bytes_(count * element_bytes, 0x5a), memory_{exec, std::ssize(bytes_), 1} {
    copy_bytes(exec_, data(), exec_.memory(), bytes_.data(), memory_kind::host, bytes_.size());
  }
  [[nodiscard]] void* data() const { return memory_.data(); }
  const std::uint8_t* read() {
    copy_bytes(exec_, bytes_.data(), memory_kind::host, data(), exec_.memory(), bytes_.size());
    return bytes_.data();
  }

 private:
  any_executor exec_;
  std::vector<std::uint8_t> bytes_;
  buffer memory_;
};

struct uploaded_window {
  any_csr a_owner;
  any_csr b_owner;
  window_patterns patterns;
  window_values values;

  uploaded_window(const any_executor& exec, const host_matrix& a, const host_matrix& b, arithmetic how,
                  std::int64_t first_row)
      : a_owner{upload(exec, a)}, b_owner{upload(exec, with_column_type(b, type_id::int32))} {
    const any_csr_view left = a_owner;
    const any_csr_view right = b_owner;
    patterns = {{a.rows - first_row, a.nnz() - a.offsets[first_row],
                 static_cast<const std::int64_t*>(left.offsets) + first_row, left.columns,
                 a.column_type == type_id::int64},
                {b.rows, b.cols, b.nnz(), static_cast<const std::int64_t*>(right.offsets),
                 static_cast<const std::int32_t*>(right.columns)},
                how.type,
                how.semiring};
    if (reads_values(how)) values = {left.values, right.values};
  }
};

/// The executor that is being tested, in each of its forms.
std::vector<any_executor> forms_of(const any_executor& exec) {
  if (exec.cpu() == nullptr) return {exec};
  return {cpu_executor{.threads = 1}, cpu_executor{.threads = 2, .vectors = vector_level::baseline},
          cpu_executor{.threads = 7}};
}

testing::Message describe(const any_executor& exec, arithmetic how) {
  return testing::Message() << "semiring " << static_cast<int>(how.semiring) << ", " << name_of(how.type)
                            << ", threads " << (exec.cpu() != nullptr ? exec.cpu()->threads : 0);
}

/// The mask's entries that have a term.
host_matrix expected_masked(const host_matrix& a, const host_matrix& b, const host_matrix& mask,
                            arithmetic how, std::int64_t first_row) {
  const plain_sums sums{a, b, how};
  matrix_builder result{b.cols, how.type};
  const auto position_in = [](const host_matrix& matrix, std::int64_t row, std::int64_t column) {
    const std::int64_t* end = matrix.columns.data() + matrix.offsets[row + 1];
    const std::int64_t* found = std::lower_bound(matrix.columns.data() + matrix.offsets[row], end, column);
    return found != end && *found == column ? found - matrix.columns.data() : -1;
  };
  for (std::int64_t row = first_row; row < a.rows; ++row) {
    std::map<std::int64_t, value_bits> reached;
    for (std::int64_t entry = a.offsets[row]; entry < a.offsets[row + 1]; ++entry) {
      const std::int64_t named = a.columns[entry];
      const bool by_mask =
          mask.offsets[row + 1] - mask.offsets[row] < b.offsets[named + 1] - b.offsets[named];
      const host_matrix& shorter = by_mask ? mask : b;
      const std::int64_t* ends = &shorter.offsets[by_mask ? row : named];
      for (std::int64_t at = ends[0]; at < ends[1]; ++at) {
        const std::int64_t column = shorter.columns[at];
        if (position_in(mask, row, column) < 0 || position_in(b, named, column) < 0) continue;
        sums.add(reached.try_emplace(column, sums.zero).first->second, entry, position_in(b, named, column));
      }
    }
    for (const auto& [column, sum] : reached) result.add(column, sum.data());
    result.end_row();
  }
  return result.matrix();
}

host_matrix expected_largest(const host_matrix& a, const host_matrix& b, arithmetic how,
                             const largest_request& request, std::int64_t first_row) {
  const plain_sums sums{a, b, how};
  matrix_builder result{b.cols, how.type};
  for (std::int64_t row = first_row; row < a.rows; ++row) {
    std::map<std::int64_t, value_bits> reached;
    for (std::int64_t entry = a.offsets[row]; entry < a.offsets[row + 1]; ++entry) {
      for (std::int64_t at = b.offsets[a.columns[entry]]; at < b.offsets[a.columns[entry] + 1]; ++at)
        sums.add(reached.try_emplace(b.columns[at], sums.zero).first->second, entry, at);
    }
    if (request.diagonal) reached.erase(*request.diagonal + row - first_row);
    std::vector<std::tuple<bool, long double, std::int64_t>> ranks;
    for (const auto& [column, sum] : reached) {
      const long double number = sums.as_number(sum);
      ranks.emplace_back(std::isnan(number), std::isnan(number) ? 0 : -number, column);
    }
    std::sort(ranks.begin(), ranks.end());
    for (std::size_t rank = request.k; rank < ranks.size(); ++rank) reached.erase(std::get<2>(ranks[rank]));
    for (const auto& [column, sum] : reached) result.add(column, sum.data());
    result.end_row();
  }
  return result.matrix();
}

}  // namespace

std::vector<arithmetic> ordered_arithmetics() {
  std::vector<arithmetic> all{{semiring_kind::plus_pair, type_id::int64}};
  for (const auto semiring : {semiring_kind::plus_times, semiring_kind::min_plus, semiring_kind::max_min}) {
    for (const type_id type : {type_id::float32, type_id::float64, type_id::int64})
      all.push_back({semiring, type});
  }
  return all;
}

std::vector<arithmetic> all_arithmetics() {
  std::vector<arithmetic> all = ordered_arithmetics();
  for (const type_id type : {type_id::complex64, type_id::complex128, type_id::none})
    all.push_back({semiring_kind::plus_times, type});
  return all;
}

host_matrix drawn_from(const host_matrix& pattern, const std::vector<double>& choices, type_id type) {
  std::minstd_rand random{static_cast<unsigned>(pattern.nnz())};
  row_entries rows(pattern.rows);
  for (std::int64_t row = 0; row < pattern.rows; ++row) {
    for (std::int64_t at = pattern.offsets[row]; at < pattern.offsets[row + 1]; ++at)
      rows[row].emplace_back(pattern.columns[at], choices[random() % choices.size()]);
  }
  return from_rows(pattern.cols, rows, type);
}

std::vector<std::int64_t> stepped(std::int64_t first, std::int64_t count, std::int64_t step) {
  std::vector<std::int64_t> columns(count);
  for (std::int64_t index = 0; index < count; ++index) columns[index] = first + index * step;
  return columns;
}

void at_the_seam::expect_masked(const host_matrix& a, const host_matrix& b, const host_matrix& mask,
                                arithmetic how, std::int64_t first_row) {
  const host_matrix expected = expected_masked(a, b, mask, how, first_row);
  const uploaded_window window{exec(), a, b, how, first_row};
  const any_csr mask_owner = upload(exec(), with_column_type(mask, type_id::int32));
  const std::int64_t first = mask.offsets[first_row];
  const mask_pattern pattern{first, mask.nnz() - first,
                             static_cast<const std::int64_t*>(mask_owner.view().offsets) + first_row,
                             static_cast<const std::int32_t*>(mask_owner.view().columns)};
  const auto expect_run = [&](masked_product& product) {
    output sums{exec(), pattern.nnz, size_of(how.type)};
    output sums_alone{exec(), pattern.nnz, size_of(how.type)};
    output reached{exec(), pattern.nnz, 1};
    product.run(window.values, {sums.data(), static_cast<std::uint8_t*>(reached.data())});
    if (how.type != type_id::none) product.run(window.values, {sums_alone.data(), nullptr});
    const std::uint8_t* flags = reached.read();
    EXPECT_TRUE(std::all_of(flags, flags + pattern.nnz, [](std::uint8_t flag) { return flag <= 1; }));
    for (const std::uint8_t* values : {sums.read(), sums_alone.read()}) {
      matrix_builder actual{b.cols, how.type};
      for (std::int64_t row = first_row; row < a.rows; ++row) {
        for (std::int64_t at = mask.offsets[row]; at < mask.offsets[row + 1]; ++at) {
          if (flags[at - first] != 0) actual.add(mask.columns[at], values, at - first);
        }
        actual.end_row();
      }
      EXPECT_TRUE(same_bits(actual.matrix(), expected));
    }
  };
  for (const any_executor& form : forms_of(exec())) {
    for (const bool least : {true, false}) {
      SCOPED_TRACE(describe(form, how) << (least ? ", least scratch" : ", ample scratch"));
      const tracked_executor tracked{form};
      dispatch_executor(tracked.exec(), [&](const auto& executor) {
        const std::size_t scratch =
            least ? needs_of(executor, window.patterns).min_scratch_bytes : ample_scratch;
        expect_run(*analyse_masked(executor, window.patterns, pattern, scratch));
        EXPECT_LE(tracked.peak_bytes(), std::min<std::size_t>(scratch, 16 << 20));
      });
    }
  }
}

bool at_the_seam::expect_largest(const host_matrix& a, const host_matrix& b, arithmetic how,
                                 const largest_request& request, std::int64_t first_row) {
  constexpr std::int64_t generous_products = std::int64_t{1} << 40;
  const host_matrix expected = expected_largest(a, b, how, request, first_row);
  const uploaded_window window{exec(), a, b, how, first_row};
  const std::int64_t rows = window.patterns.a.rows;
  for (const any_executor& form : forms_of(exec())) {
    SCOPED_TRACE(describe(form, how) << ", k " << request.k << ", " << b.cols << " columns");
    output counts{exec(), rows, sizeof(std::int32_t)};
    output columns{exec(), rows * request.k, sizeof(std::int32_t)};
    output values{exec(), rows * request.k, size_of(how.type)};
    const tracked_executor tracked{form};
    const bool taken = dispatch_executor(tracked.exec(), [&](const auto& executor) {
      const auto can = [&](std::size_t scratch) {
        return can_keep_largest(executor, window.patterns, generous_products, request.k, scratch);
      };
      std::size_t scratch = ample_scratch;
      if (!can(scratch)) return false;
      for (std::size_t step = scratch / 2; step > 0; step /= 2) scratch -= can(scratch - step) ? step : 0;
      keep_largest(executor, window.patterns, window.values, request,
                   {static_cast<std::int32_t*>(counts.data()), static_cast<std::int32_t*>(columns.data()),
                    values.data()},
                   scratch);
      EXPECT_LE(tracked.peak_bytes(), scratch);
      return true;
    });
    if (!taken) return false;
    const std::array arrays{counts.read(), columns.read(), values.read()};
    matrix_builder actual{b.cols, how.type};
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t count = value_in<std::int32_t>(arrays[0], row);
      EXPECT_LE(count, request.k);
      for (std::int64_t at = row * request.k; at < row * request.k + std::min(count, request.k); ++at)
        actual.add(value_in<std::int32_t>(arrays[1], at), arrays[2], at);
      actual.end_row();
    }
    EXPECT_TRUE(same_bits(actual.matrix(), expected));
  }
  return true;
}

}  // namespace rowmill::test

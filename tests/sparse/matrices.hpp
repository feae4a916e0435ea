// Small matrices on the host, and a serial model of canonical form, for the tests of sparse/.
#pragma once

#include <gtest/gtest.h>

#include <rowmill/sparse/any_csr.hpp>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

namespace rowmill::test {

template <class Value = double, class Index = std::int32_t, class Offset = std::int64_t>
struct plain_csr {
  std::int64_t cols = 0;
  std::vector<Offset> offsets{0};
  std::vector<Index> columns{};
  std::vector<Value> values{};

  [[nodiscard]] std::int64_t rows() const { return std::ssize(offsets) - 1; }
  [[nodiscard]] any_csr_view view() const {
    return {rows(),           cols,          std::ssize(columns), offsets.data(),
            columns.data(),   values.data(), type_id_of<Offset>,  type_id_of<Index>,
            type_id_of<Value>};
  }
};

/// A copy of a vector in the executor's memory.
template <class T>
buffer upload(const any_executor& exec, const std::vector<T>& elements) {
  buffer result{exec, std::ssize(elements), sizeof(T)};
  copy_bytes(exec, result.data(), exec.memory(), elements.data(), memory_kind::host, result.bytes());
  return result;
}

template <class T>
std::vector<T> download(const any_executor& exec, const void* data, std::int64_t count) {
  std::vector<T> result(static_cast<std::size_t>(count));
  copy_bytes(exec, result.data(), memory_kind::host, data, exec.memory(), result.size() * sizeof(T));
  return result;
}

/// Foreign, unchecked arrays in the executor's memory.
class foreign_csr {
 public:
  template <class Matrix>
  foreign_csr(const any_executor& exec, const Matrix& matrix)
      : offsets_{upload(exec, matrix.offsets)},
        columns_{upload(exec, matrix.columns)},
        values_{upload(exec, matrix.values)},
        view_{matrix.view()} {
    view_.offsets = offsets_.data();
    view_.columns = columns_.data();
    view_.values = values_.data();
    view_.memory = exec.memory();
  }
  [[nodiscard]] any_csr_view view() const { return view_; }
  operator any_csr_view() const { return view_; }

 private:
  buffer offsets_;
  buffer columns_;
  buffer values_;
  any_csr_view view_;
};

/// Compares shapes, types and bits.
inline testing::AssertionResult same_matrix(const any_executor& exec, const any_csr_view& found,
                                            const any_csr_view& expected) {
  const auto description = [](const any_csr_view& matrix) {
    return std::tuple{matrix.rows, matrix.cols, matrix.nnz, name_of(matrix.column_type),
                      name_of(matrix.value_type)};
  };
  if (description(found) != description(expected)) {
    return testing::AssertionFailure() << "found " << testing::PrintToString(description(found))
                                       << ", expected " << testing::PrintToString(description(expected));
  }
  for (const auto& [name, array, count, type] :
       {std::tuple{"offset", &any_csr_view::offsets, found.rows + 1, type_id::int64},
        std::tuple{"column", &any_csr_view::columns, found.nnz, found.column_type},
        std::tuple{"value", &any_csr_view::values, found.nnz, found.value_type}}) {
    const auto size = static_cast<std::int64_t>(size_of(type));
    const auto bytes = download<char>(exec, found.*array, count * size);
    const auto differs =
        std::mismatch(bytes.begin(), bytes.end(), static_cast<const char*>(expected.*array)).first;
    if (differs != bytes.end()) {
      return testing::AssertionFailure() << name << " " << (differs - bytes.begin()) / size << " differs";
    }
  }
  return testing::AssertionSuccess();
}

template <class Value = double, class Index = std::int32_t>
struct plain_triplets {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<Index> row_indices{};
  std::vector<Index> columns{};
  std::vector<Value> values{};

  /// Sorted rows, with repeats added in order.
  [[nodiscard]] plain_csr<Value, Index> canonical() const {
    const auto position = [&](std::size_t at) { return std::pair{row_indices[at], columns[at]}; };
    std::vector<std::size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
      return std::pair{position(left), left} < std::pair{position(right), right};
    });
    plain_csr<Value, Index> result{cols, std::vector<std::int64_t>(static_cast<std::size_t>(rows) + 1)};
    for (std::size_t at = 0; at < order.size(); ++at) {
      if (at > 0 && position(order[at]) == position(order[at - 1])) {
        result.values.back() += values[order[at]];
        continue;
      }
      ++result.offsets[static_cast<std::size_t>(row_indices[order[at]]) + 1];
      result.columns.push_back(columns[order[at]]);
      result.values.push_back(values[order[at]]);
    }
    std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
    return result;
  }

  [[nodiscard]] plain_triplets transposed() const { return {cols, rows, columns, row_indices, values}; }
};

template <class Value, class Index>
plain_triplets<Value, Index> triplets_of(const plain_csr<Value, Index>& matrix) {
  plain_triplets<Value, Index> result{matrix.rows(), matrix.cols, {}, matrix.columns, matrix.values};
  for (std::size_t row = 1; row < matrix.offsets.size(); ++row) {
    result.row_indices.resize(static_cast<std::size_t>(matrix.offsets[row]), static_cast<Index>(row - 1));
  }
  return result;
}

/// Unsorted rows of the given lengths, with repeats. The values' sums depend on their order.
template <class Value = double, class Index = std::int32_t>
plain_csr<Value, Index> shuffled_rows(const std::vector<int>& lengths, std::int64_t cols, unsigned seed = 1) {
  std::mt19937_64 random{seed};
  plain_csr<Value, Index> result{cols};
  for (const int length : lengths) {
    for (int entry = 0; entry < length; ++entry) {
      result.columns.push_back(static_cast<Index>(random() % static_cast<std::uint64_t>(cols)));
      Value value = static_cast<Value>(static_cast<float>(random() % 100000) - 50000) / Value{7};
      if constexpr (requires { value.imag(); }) value.imag(value.real() / 3);
      result.values.push_back(value);
    }
    result.offsets.push_back(std::ssize(result.columns));
  }
  return result;
}

/// Every length up to 300, runs of empty rows, and hubs among short rows.
inline std::vector<int> mixed_lengths() {
  std::vector<int> lengths(301);
  std::iota(lengths.begin(), lengths.end(), 0);
  lengths.insert(lengths.end(), 5000, 0);
  lengths.insert(lengths.end(), {40000, 1, 20000, 1024, 1025, 2047, 2048, 2049});
  lengths.insert(lengths.end(), 3000, 3);
  lengths.insert(lengths.end(), 70, 0);
  return lengths;
}

/// Calls `test(exec)` with the executor; on the CPU, with 1, 2 and 7 threads.
template <class Test>
void at_each_thread_count(const any_executor& exec, const Test& test) {
  if (exec.cuda() != nullptr) return test(exec);
  for (const int threads : {1, 2, 7}) {
    SCOPED_TRACE(threads);
    test(any_executor{cpu_executor{.threads = threads}});
  }
}

}  // namespace rowmill::test

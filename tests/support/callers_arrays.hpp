// A result's arrays, as a caller allocates them.
#pragma once

#include <gtest/gtest.h>

#include <rowmill/sparse/caller_arrays.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

#include "support/host_matrix.hpp"

namespace rowmill::test {

/// Elements that are no more aligned than their type, between two guards. All begin as noise.
class guarded_array {
 public:
  guarded_array(const any_executor& exec, std::int64_t count, type_id type)
      : exec_{exec}, count_{count}, type_{type}, storage_{exec, count + 2, size_of(type)} {
    const std::vector<std::byte> all(storage_.bytes(), noise);
    copy_bytes(exec, storage_.data(), exec.memory(), all.data(), memory_kind::host, all.size());
  }

  [[nodiscard]] any_mutable_values elements() const {
    return {static_cast<std::byte*>(storage_.data()) + size_of(type_), count_, type_, exec_.memory()};
  }

  /// Expects the guards to be whole.
  template <class T>
  [[nodiscard]] std::vector<T> read() const {
    std::vector<std::byte> all(storage_.bytes());
    copy_bytes(exec_, all.data(), memory_kind::host, storage_.data(), exec_.memory(), all.size());
    EXPECT_EQ(std::count(all.begin(), all.begin() + sizeof(T), noise) +
                  std::count(all.end() - sizeof(T), all.end(), noise),
              2 * sizeof(T));
    std::vector<T> found(count_);
    std::copy_n(all.begin() + sizeof(T), count_ * sizeof(T), reinterpret_cast<std::byte*>(found.data()));
    return found;
  }

  [[nodiscard]] std::vector<std::int64_t> indices(int base) const {
    std::vector<std::int64_t> wide;
    if (type_ == type_id::int64) wide = read<std::int64_t>();
    if (type_ == type_id::int32) std::ranges::copy(read<std::int32_t>(), std::back_inserter(wide));
    for (std::int64_t& index : wide) index -= base;
    return wide;
  }

 private:
  static constexpr std::byte noise{0x5a};

  any_executor exec_;
  std::int64_t count_;
  type_id type_;
  buffer storage_;
};

struct callers_arrays {
  callers_arrays(const any_executor& exec, const result_shape& wanted, array_layout order = {},
                 type_id offset_type = type_id::int32, type_id column_type = type_id::int32)
      : shape{wanted},
        layout{order},
        offsets{exec, shape.rows + 1, offset_type},
        columns{exec, shape.nnz, column_type},
        values{exec, shape.values(), shape.value_type} {}

  [[nodiscard]] output_csr output() const {
    return {offsets.elements(), columns.elements(), values.elements(), layout};
  }

  /// Every number of every block, from 0. A graph has int64 ones.
  [[nodiscard]] host_matrix entries(type_id column_type = type_id::int32) const {
    const std::int64_t height = shape.block_height;
    const std::int64_t width = shape.block_width;
    const bool is_graph = shape.value_type == type_id::none;
    host_matrix c = from_rows(1, {}, is_graph ? type_id::int64 : shape.value_type);
    c.rows = shape.rows * height;
    c.cols = shape.cols * width;
    c.column_type = column_type;
    const std::vector<std::int64_t> bounds = offsets.indices(layout.base);
    const std::vector<std::int64_t> blocks = columns.indices(layout.base);
    EXPECT_EQ(bounds.front(), 0);
    const auto unpack = [&]<class Value>(std::vector<Value>& numbers) {
      const std::vector<Value> stored = is_graph ? std::vector<Value>(shape.nnz, 1) : values.read<Value>();
      for (std::int64_t row = 0; row < c.rows; ++row) {
        for (std::int64_t at = bounds[row / height] * width; at < bounds[(row / height) + 1] * width; ++at) {
          const std::int64_t within = layout.column_major ? (at % width * height) + (row % height)
                                                          : (row % height * width) + (at % width);
          c.columns.push_back((blocks.at(at / width) * width) + (at % width));
          numbers.push_back(stored.at((at / width * height * width) + within));
        }
        c.offsets.push_back(c.nnz());
      }
    };
    std::visit(unpack, c.values);
    return c;
  }

  result_shape shape;
  array_layout layout;
  guarded_array offsets;
  guarded_array columns;
  guarded_array values;
};

}  // namespace rowmill::test

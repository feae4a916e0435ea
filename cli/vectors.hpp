// The options that are vectors. Each comes as a matrix of one row or one column, so any format and its ids
// serve.
#pragma once

#include <rowmill/core/buffer.hpp>
#include <rowmill/sparse/multiply_options.hpp>

#include <array>
#include <optional>
#include <string>

#include "commands.hpp"

namespace rowmill::cli {

struct vector_option {
  const char* flag;
  std::optional<std::string> arguments::* file;
  optional_vector_view multiply_options::* option;
  bool is_by_row = false;  ///< It has an element for each row of the result, and not each column.
};

inline constexpr std::array vector_options{
    vector_option{"--allow", &arguments::allow, &multiply_options::allow},
    vector_option{"--row-scale", &arguments::row_scale, &multiply_options::row_scale, true},
    vector_option{"--column-scale", &arguments::column_scale, &multiply_options::column_scale}};

/// Refuses a matrix that is no vector.
bool is_one_row(const vector_option& option, const std::string& name, const any_csr_view& matrix);

/// All elements, with 0 where the matrix has no entry: bools for `allow`, and otherwise doubles.
class dense_vector {
 public:
  dense_vector() = default;
  dense_vector(const vector_option& option, const any_csr_view& matrix);
  dense_vector(const cuda_executor& gpu, const dense_vector& on_host);

  [[nodiscard]] optional_vector_view view() const { return view_; }

 private:
  buffer elements_;
  optional_vector_view view_;
};

}  // namespace rowmill::cli

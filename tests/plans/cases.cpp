#include "plans/cases.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

namespace rowmill::test {

host_matrix case_drawer::matrix(std::int64_t rows, std::int64_t cols, type_id type, std::int64_t spread) {
  const bool sorted = !one_in(3);
  const std::int64_t longest_row = one_in(12) ? 0 : 1 + below(one_in(3) ? 40 : 6);
  row_patterns patterns(rows);
  for (auto& row : patterns) {
    row.resize(cols == 0 ? 0 : below(longest_row + 1));
    for (std::int64_t& column : row) column = below(cols) * spread;
    if (!sorted) continue;
    std::sort(row.begin(), row.end());
    row.erase(std::unique(row.begin(), row.end()), row.end());
  }
  const host_matrix drawn = from_pattern(cols * spread, patterns, type, random_());
  return one_in(5) ? with_column_type(drawn, type_id::int64) : drawn;
}

std::size_t limit_that_would_do(const std::function<void(std::size_t)>& call) {
  try {
    call(1);
  } catch (const error& failure) {
    const std::string message = failure.what();
    EXPECT_EQ(failure.kind(), error_kind::out_of_memory) << message;
    EXPECT_TRUE(message.ends_with(" would do")) << message;
    return std::stoull(message.substr(message.find("; ") + 2));
  }
  ADD_FAILURE() << "one byte was enough";
  return 0;
}

any_csr spoiled(const any_executor& exec, const any_csr_view& result) {
  return upload(exec, with_random_values(download(exec, result), result.value_type, 99));
}

}  // namespace rowmill::test

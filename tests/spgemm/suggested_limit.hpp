#pragma once

#include <gmock/gmock.h>

#include <rowmill/sparse/multiply.hpp>

#include <string>

namespace rowmill::test {

/// The limit that the error for a limit of one byte suggests.
template <class Call>
std::size_t suggested_limit(multiply_options options, Call call) {
  options.memory_limit = 1;
  try {
    call(options);
  } catch (const error& failure) {
    const std::string message = failure.what();
    EXPECT_EQ(failure.kind(), error_kind::out_of_memory);
    EXPECT_THAT(message,
                testing::MatchesRegex("a memory limit of .* is too small .*; [0-9]+ bytes.* would do"));
    return std::stoull(message.substr(message.find(';') + 1));
  }
  ADD_FAILURE() << "one byte was enough";
  return 0;
}

}  // namespace rowmill::test

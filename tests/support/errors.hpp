#pragma once

#include <gmock/gmock.h>

#include <rowmill/core/error.hpp>

#include <string>

namespace rowmill::test {

/// EXPECT_THAT([&] { ... }, fails_with(kind, "part of the message"))
inline auto fails_with(error_kind kind, const std::string& text) {
  return testing::Throws<error>(testing::AllOf(testing::Property(&error::kind, kind),
                                               testing::Property(&error::what, testing::HasSubstr(text))));
}

}  // namespace rowmill::test

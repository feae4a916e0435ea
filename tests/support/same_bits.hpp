#pragma once

#include <gtest/gtest.h>

#include "support/host_matrix.hpp"

namespace rowmill::test {

/// EXPECT_TRUE(same_bits(...)): equal shapes, types, patterns and bit patterns, with any NaN equal to any
/// NaN. A failure shows the first row that differs.
testing::AssertionResult same_bits(const host_matrix& actual, const host_matrix& expected);

}  // namespace rowmill::test

#include <gtest/gtest.h>

#include <limits>
#include <string>

#include "io/text_cursor.hpp"

namespace rowmill::test {
namespace {

/// With room after the word, so that the quick path is taken.
std::string padded(const std::string& word) { return word + std::string(io::digit_run::longest, ' ') + "\n"; }

TEST(numbers, that_are_integers_are_exact_at_every_length) {
  for (std::int64_t number = std::numeric_limits<std::int64_t>::max(); number > 0; number /= 7) {
    for (const std::int64_t expected : {number, -number}) {
      const std::string text = padded(std::to_string(expected));
      EXPECT_EQ(io::text_cursor{text}.integer("row"), expected);
    }
  }
}

TEST(numbers, end_only_at_a_blank_or_a_line_end) {
  for (int byte = 0; byte < 256; ++byte) {
    const auto letter = static_cast<char>(byte);
    if (std::string_view{"0123456789 \t\r\n."}.find(letter) != std::string_view::npos) continue;
    for (const std::string start : {"1", "-1234567", "12345678", "1.0", "1e1", "-", "."}) {
      const std::string text = padded(start + letter);
      EXPECT_THROW(io::text_cursor{text}.integer("row"), error) << text;
      EXPECT_THROW(io::text_cursor{text}.real<double>("value"), error) << text;
    }
  }
}

}  // namespace
}  // namespace rowmill::test

// Words of text: as numbers, in any of their spellings, and as they stand in a message. Not part of the
// interface.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rowmill::io {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// With unprintable bytes spelled out.
std::string printable(std::string_view text);

/// A word in quotes for a message: shortened, and with unprintable bytes spelled out.
std::string in_quotes(std::string_view word);

/// The first few, in quotes and with commas between.
std::string listed(const std::vector<std::string>& words);

/// Whether the word is one of a list with single spaces between.
bool is_among(std::string_view word, std::string_view words);

/// The fields of one line of CSV.
std::vector<std::string> fields_between_commas(std::string_view line);

/// Of ASCII letters, in any locale.
std::string lower_case(std::string_view word);

[[noreturn]] void fail_not_an_integer(std::string_view word, std::string_view what);

/// Also takes a leading plus, and whole numbers such as 2.0 and 1e3. `what` names the word in an error.
std::int64_t parse_integer(std::string_view word, std::string_view what);

/// Rounds once, to `Real`. Also takes a leading plus and Fortran's D exponents.
template <class Real>
Real parse_real(std::string_view word, std::string_view what);

}  // namespace rowmill::io

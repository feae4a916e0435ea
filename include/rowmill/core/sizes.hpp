// Sizes in bytes, as people write them.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace rowmill {

/// Reads "4096", "512M" or "1.5 GiB", in either case, as GNU's tools do: K, M, G and T, and KiB and so on,
/// are powers of 1024; kB and so on, of 1000. It rounds down, and to at most 2^63 − 1. Gives nothing for any
/// other text, nor for a size between 0 and 1.
std::optional<std::size_t> parse_bytes(std::string_view text);

/// "512 bytes" or "1610612736 bytes (1.6 GB)".
std::string describe_bytes(std::size_t bytes);

}  // namespace rowmill

#pragma once

#include <rowmill/core/detail/language.hpp>

#include <string_view>

namespace rowmill {

/// The library's version, as "major.minor.patch".
std::string_view version() noexcept;

}  // namespace rowmill

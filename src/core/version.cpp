#include <rowmill/core/version.hpp>

std::string_view rowmill::version() noexcept { return ROWMILL_VERSION; }

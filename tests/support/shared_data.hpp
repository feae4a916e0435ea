#pragma once

#include <cstdlib>
#include <filesystem>

namespace rowmill::test {

/// The folder that holds matrices/ and matrix-market/: ROWMILL_TEST_DATA, or else ../shared. It is not part
/// of the project, so a test skips when its file is missing.
inline std::filesystem::path shared_data() {
  const char* folder = std::getenv("ROWMILL_TEST_DATA");
  return folder != nullptr ? folder : "../shared";
}

}  // namespace rowmill::test

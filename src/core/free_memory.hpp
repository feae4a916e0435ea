#pragma once

#include <cstddef>
#include <filesystem>

namespace rowmill {

/// The bytes that this process can still fill: the least that the machine, its control groups and its
/// address-space limit leave. `root` is where proc/ and sys/ are found.
std::size_t free_host_memory(const std::filesystem::path& root = "/");

}  // namespace rowmill

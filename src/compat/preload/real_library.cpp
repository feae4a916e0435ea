#include "compat/preload/real_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <string_view>
#include <vector>

namespace rowmill::preload {
namespace {

/// `RTLD_NEXT` would not do: Python loads its modules, and so their cuSPARSE, in scopes of their own. A wheel
/// may also have given its copy another name.
void* find_real_library() {
  const std::string soname = "libcusparse.so." + std::to_string(CUSPARSE_VER_MAJOR);
  if (void* library = dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD)) return library;
  std::vector<std::string> loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* names) {
        static_cast<std::vector<std::string>*>(names)->emplace_back(object->dlpi_name);
        return 0;
      },
      &loaded);
  for (const std::string& path : loaded) {
    if (path.find("/libcusparse") == std::string::npos) continue;
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library != nullptr && dlvsym(library, "cusparseCreate", soname.c_str()) != nullptr) return library;
  }
  void* library = dlopen(soname.c_str(), RTLD_LAZY);
  if (library == nullptr) say(std::string{"cannot load cuSPARSE: "} + dlerror());
  return library;
}

void* real_library() {
  static void* const library = find_real_library();
  return library;
}

/// All names that a library exports or imports, each ended by a null.
std::string_view dynamic_strings(void* library) {
  const link_map* map = nullptr;
  if (dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return {};
  ElfW(Addr) start = 0;
  std::size_t bytes = 0;
  for (const ElfW(Dyn)* item = map->l_ld; item->d_tag != DT_NULL; ++item) {
    if (item->d_tag == DT_STRTAB) start = item->d_un.d_ptr;
    if (item->d_tag == DT_STRSZ) bytes = item->d_un.d_val;
  }
  if (start < map->l_addr) start += map->l_addr;         // Not every loader relocates the table.
  return {reinterpret_cast<const char*>(start), bytes};  // NOLINT(performance-no-int-to-ptr)
}

bool has_only_known_calls(void* library) {
  const std::vector<std::string_view> known{
#include "known_calls.inc"
  };
  constexpr std::string_view prefix = "cusparse";
  const std::string_view strings = dynamic_strings(library);
  for (auto at = strings.find(prefix); at != std::string_view::npos; at = strings.find(prefix, at + 1)) {
    const char* const name = &strings[at];
    if (std::ranges::find(known, name) != known.end() || dlsym(library, name) == nullptr) continue;
    say(std::string{
            "all products are left to cuSPARSE, which has calls that this build does not know, such as "} +
        name + ": build rowmill with that version's CUDA toolkit");
    return false;
  }
  return !strings.empty();
}

}  // namespace

void* real_symbol(const char* name) noexcept {
  try {
    return real_library() != nullptr ? dlsym(real_library(), name) : nullptr;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

bool knows_every_call() {
  static const bool knows = real_library() != nullptr && has_only_known_calls(real_library());
  return knows;
}

}  // namespace rowmill::preload

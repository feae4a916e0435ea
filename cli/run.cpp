// `rowmill run`: becomes another program, with librowmill_cusparse.so preloaded.
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/io/detail/words.hpp>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "commands.hpp"

namespace rowmill::cli {
namespace {

// As in `env` and the shells.
constexpr int exit_cannot_execute = 126;
constexpr int exit_not_found = 127;

/// It lies beside the program in a build, and in the folder of libraries once installed.
std::string preloaded_library() {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const std::filesystem::path& place : {folder, folder / ROWMILL_LIBRARIES_FROM_PROGRAMS}) {
    const std::string library = (place / "librowmill_cusparse.so").lexically_normal();
    if (!std::filesystem::exists(library)) continue;
    if (library.find_first_of(" :") == std::string::npos) return library;
    detail::fail(error_kind::invalid_argument, "cannot preload ", io::in_quotes(library),
                 ": the loader takes no path with a space or a colon");
  }
  detail::fail(
      error_kind::device_unavailable,
      "cannot find librowmill_cusparse.so: `make install` builds it, if the CUDA toolkit has cuSPARSE");
}

/// Ours goes last, since a sanitizer's runtime must be first; but before a cuSPARSE, which would hide it.
std::string preload_list(std::string others, const std::string& ours) {
  for (std::size_t start = 0; start < others.size();) {
    const std::size_t end = std::min(others.find_first_of(" :", start), others.size());
    const std::string name = std::filesystem::path{others.substr(start, end - start)}.filename();
    if (name.find("cusparse") != std::string::npos) return others.insert(start, ours + ":");
    start = end + 1;
  }
  return others.empty() ? ours : detail::join(others, ":", ours);
}

/// Under OMP_PROC_BIND our own OpenMP has bound this thread, and the program would inherit that one place.
void unbind_thread() {
  if (omp_get_num_places() == 0) return;
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> processors(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, processors.data());
    for (const int processor : processors) CPU_SET(processor, &allowed);
  }
  sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace

void run_program(const arguments& given) {
  const char* const others = std::getenv("LD_PRELOAD");
  setenv("LD_PRELOAD", preload_list(others != nullptr ? others : "", preloaded_library()).c_str(), 1);
  if (given.report) setenv("ROWMILL_CUSPARSE_REPORT", "1", 1);
  for (const int ignored : {SIGPIPE, SIGXFSZ}) std::signal(ignored, SIG_DFL);
  unbind_thread();

  std::vector<char*> words;
  for (const std::string& word : given.program_words) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const int cause = errno;
  std::fputs(
      detail::join("rowmill: cannot run ", io::in_quotes(words[0]), ": ", std::strerror(cause), "\n").c_str(),
      stderr);
  std::_Exit(cause == ENOENT ? exit_not_found : exit_cannot_execute);
}

}  // namespace rowmill::cli

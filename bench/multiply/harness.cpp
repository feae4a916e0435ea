#include "multiply/harness.hpp"

#include <omp.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <stdexcept>

namespace rowmill::bench {
namespace {

constexpr std::string_view a_suffix = ".A.csr";

constexpr std::string_view usage = R"( [OPTION...] NAME.A.csr...
Times NAME.A.csr times NAME.B.csr, as inputs.py writes them.
  --json                one JSON object a line
  --repeats N           timed calls after the warm-up (3); with 0 the only call is timed
  --task TASK           product, reuse, transpose, top10, blocks or triangles, if the library has it (product)
  --threads N           CPU threads (0 for all)
)";

struct request {
  settings options;
  bool json = false;
  std::vector<std::string> stems{};
};

request parse(const program& timed, const std::vector<std::string>& arguments) {
  request asked{.options = timed.options};
  asked.options.insert({{"task", "product"}, {"threads", "0"}, {"repeats", "3"}});
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (*word == "--json") {
      asked.json = true;
    } else if (word->ends_with(a_suffix)) {
      asked.stems.push_back(word->substr(0, word->size() - a_suffix.size()));
    } else if (word->starts_with("--") && asked.options.contains(word->substr(2))) {
      std::string& value = asked.options[word->substr(2)];
      if (word + 1 == arguments.end()) throw std::invalid_argument{*word + " needs a value"};
      value = *++word;
    } else {
      throw std::invalid_argument{*word + " is neither an option nor a file NAME.A.csr"};
    }
  }
  const std::string& task = asked.options["task"];
  if (std::ranges::count(timed.methods, task, &method::task) == 0)
    throw std::invalid_argument{"this program has no --task " + task};
  if (asked.stems.empty()) throw std::invalid_argument{"no product is named"};
  return asked;
}

std::string as_json(const measurement& found) {
  std::ostringstream out;
  out << std::setprecision(17) << R"("hardware": )" << std::quoted(found.hardware) << R"(, "seconds": )"
      << found.seconds << R"(, "floor_seconds": )" << found.floor_seconds << R"(, "peak_bytes": )"
      << found.peak_bytes << R"(, "result_bytes": )" << found.result_bytes << R"(, "nnz": )" << found.nnz
      << R"(, "digests": [)";
  // The sum is quoted because JSON has no number for the NaN of a wrong result.
  for (const digest& one : found.digests) {
    out << (&one == found.digests.data() ? "[" : ", [") << one.pattern << ", " << one.values << R"(, ")"
        << one.weighted_sum << R"("])";
  }
  out << ']';
  if (found.first_seconds > 0) out << R"(, "first_seconds": )" << found.first_seconds;
  return out.str();
}

std::string as_text(const measurement& found) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(3) << std::setw(10) << found.seconds * 1e3 << " ms";
  if (found.first_seconds > 0) out << "  first " << found.first_seconds * 1e3;
  if (found.floor_seconds > 0) out << "  floor " << found.floor_seconds * 1e3;
  out << "  peak " << static_cast<double>(found.peak_bytes) / static_cast<double>(found.result_bytes)
      << "  nnz " << found.nnz << std::hex << "  pattern " << found.digests.back().pattern << "  values "
      << found.digests.back().values;
  return out.str();
}

/// Prints a line for each method, and tells whether any of them finished.
bool time_product(const program& timed, const request& asked, const std::string& stem) {
  const csr_file a = read_csr(stem + ".A.csr");
  const bool squared = std::filesystem::equivalent(stem + ".A.csr", stem + ".B.csr");
  const csr_file other = squared ? csr_file{} : read_csr(stem + ".B.csr");
  const csr_file& b = squared ? a : other;
  if (a.cols != b.rows) throw std::runtime_error{stem + ": the shapes of A and B do not match"};

  const std::string name = std::filesystem::path{stem}.filename();
  bool finished = false;
  for (const method& way : timed.methods) {
    if (way.task != asked.options.at("task")) continue;
    std::ostringstream label;
    label << R"({"product": )" << std::quoted(name) << R"(, "method": )" << std::quoted(way.name)
          << R"(, "version": )" << std::quoted(timed.version);
    // Whoever has to stop the program can tell where it was.
    if (asked.json) std::cout << label.str() << "}\n" << std::flush;
    std::ostringstream outcome;
    try {
      const measurement found = way.measure(a, b, asked.options);
      outcome << (asked.json ? as_json(found) : as_text(found));
      finished = true;
    } catch (const std::invalid_argument&) {
      throw;
    } catch (const std::exception& failure) {
      outcome << (asked.json ? R"("error": )" : "fails: ") << std::quoted(failure.what());
    }
    if (asked.json) {
      std::cout << label.str() << ", " << outcome.str() << '}';
    } else {
      std::cout << std::left << std::setw(16) << name << std::setw(10) << way.name << outcome.str();
    }
    std::cout << '\n' << std::flush;
  }
  return finished;
}

}  // namespace

int number(const settings& options, const std::string& name) {
  const std::string& text = options.at(name);
  int value = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || value < 0) {
    throw std::invalid_argument{"--" + name + " takes a whole number, not " + text};
  }
  return value;
}

void measurement::inspect(const result_arrays& result) {
  nnz = result.columns.count;
  result_bytes = 0;
  for (const words& array : {result.offsets, result.columns, result.values}) {
    result_bytes += array.count * array.width;
  }
  digests.push_back(digest_of(result));
}

int run(const program& timed, int argc, char** argv) {
  const std::vector<std::string> arguments{argv + 1, argv + argc};
  if (arguments == std::vector<std::string>{"--help"}) {
    std::cout << argv[0] << usage << timed.help;
    return 0;
  }
  try {
    const request asked = parse(timed, arguments);
    if (const int threads = number(asked.options, "threads"); threads > 0) omp_set_num_threads(threads);
    bool finished = true;
    for (const std::string& stem : asked.stems) finished = time_product(timed, asked, stem) && finished;
    return finished ? 0 : 1;
  } catch (const std::invalid_argument& failure) {
    std::cerr << failure.what() << "\n\n" << argv[0] << usage << timed.help;
    return 2;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}

}  // namespace rowmill::bench

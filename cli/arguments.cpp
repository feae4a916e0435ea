// The commands' flags and help. Only this file sees CLI11, which is slow to compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <rowmill/core/sizes.hpp>
#include <rowmill/core/version.hpp>
#include <rowmill/io/detail/words.hpp>
#include <rowmill/io/file_format.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <new>
#include <sstream>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "messages.hpp"
#include "report.hpp"
#include "scalars.hpp"

namespace rowmill::cli {
namespace {

const char* const input_formats =
    "Matrix Market, .npz, a table, .h5ad, 10x's files or .mat, packed or not; - is standard input";

std::size_t parse_size(const std::string& text, const std::string& flag) {
  const std::size_t bytes = parse_bytes(text).value_or(0);
  if (bytes > 0 && bytes < INT64_MAX) return bytes;
  throw CLI::ValidationError{flag, io::in_quotes(text) + " is not a size such as 512M or 1.5G"};
}

template <class Count>
Count parse_count(const std::string& text, const std::string& flag, const std::string& things) {
  Count count = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr == end && count > 0) return count;
  throw CLI::ValidationError{flag,
                             io::in_quotes(text) + " is not a number of " + things + ": give 1 or more"};
}

CLI::Option* add_text(CLI::App& command, const std::string& name, const std::string& placeholder,
                      const std::string& help, const std::function<void(const std::string&)>& take) {
  return command.add_option_function<std::string>(name, take, help)->type_name(placeholder);
}

template <class Choice>
using choice_list = std::vector<std::pair<std::string, Choice>>;

template <class Choice>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Choice& chosen,
                        const choice_list<Choice>& choices, const std::string& help) {
  std::string words;
  for (const auto& choice : choices) words += detail::join(words.empty() ? "" : "|", choice.first);
  return add_text(command, name, words, help, [=, &chosen](const std::string& word) {
    const auto found = std::ranges::find(choices, word, &std::pair<std::string, Choice>::first);
    if (found == choices.end())
      throw CLI::ValidationError{name, io::in_quotes(word) + " is not one of " + words};
    chosen = found->second;
  });
}

/// Which of a product's options a command takes.
enum class option_set { all, of_a_triple_product, of_reading };

/// The flag of an option. One that takes a file fills the member of `arguments` that has its name.
template <class Member>
CLI::Option* add_flag_for(CLI::App& command, const option_info& info, Member& member, arguments& given,
                          option_set taken) {
  constexpr option_type type = option_type_of<Member>;
  const std::string flag = flag_for(info.name);
  const std::string help{info.help};
  if constexpr (type == option_type::flag) {
    return command.add_flag(flag, member, help);
  } else if constexpr (type == option_type::choice) {
    choice_list<Member> choices;
    for (const option_choice& choice : info.choices) {
      if (choice.cpp_only || (choice.two_factors_only && taken != option_set::all)) continue;
      choices.emplace_back(dashed(choice.name), static_cast<Member>(&choice - info.choices.data()));
    }
    const bool lists_default = choices.front().second == Member{};
    return add_choice(command, flag, member, choices,
                      lists_default ? detail::join(help, " (default: ", choices.front().first, ")") : help);
  } else {
    return add_text(command, flag, std::string{info.symbol}, help, [&, flag](const std::string& text) {
      if constexpr (type == option_type::scalar) member = parse_scalar(text, flag);
      if constexpr (type == option_type::count) member = parse_count<std::int64_t>(text, flag, "entries");
      if constexpr (type == option_type::bytes) member = parse_size(text, flag);
      if constexpr (type == option_type::matrix || type == option_type::vector) {
        for_each_option(
            [&](const option_info& other, auto& path) {
              if (other.name == info.name) path = text;
            },
            given);
      }
    });
  }
}

void add_product_flags(CLI::App& command, arguments& given, option_set taken) {
  const bool is_triple = taken == option_set::of_a_triple_product;
  const auto add = [&]<class Member>(const option_info& info, Member& member) {
    if (info.cpp_only || option_type_of<Member> == option_type::callback ||
        (is_triple && (info.two_factors_only || info.needs_whole_columns)) ||
        (taken == option_set::of_reading && info.name != "repeats")) {
      return;
    }
    CLI::Option* flag = add_flag_for(command, info, member, given, taken);
    if (info.group == option_group::selection) flag->group("What to keep, in this order");
    if (info.group == option_group::formula)
      flag->group(is_triple ? "C = alpha R (A P) + beta D" : "C = alpha op(A) op(B) + beta D");
    // A choice may be the default, which needs nothing; the library judges the others.
    if (!info.needs.empty() && info.choices.empty()) flag->needs(flag_for(info.needs));
  };
  for_each_option(add, given.product);
}

void add_reading_flags(CLI::App& command, arguments& given) {
  for (const reading_flag& flag : reading_flags()) {
    const auto take = [&](const std::string& value) {
      given.reading.uses[flag.setting].push_back({&flag, value});
    };
    CLI::Option* option = flag.placeholder == nullptr
                              ? command.add_flag_callback(
                                           flag.name, [take] { take({}); }, flag.help)
                                    ->trigger_on_parse()
                              : command.add_option(flag.name)
                                    ->description(flag.help)
                                    ->type_name(flag.placeholder)
                                    ->take_all()
                                    ->each(take);
    option->group(command.get_option_no_throw("--add") != nullptr
                      ? "Reading (once for all files, or once for each: the factors, D, the mask)"
                      : "Reading");
  }
}

void add_input(CLI::App& command, const std::string& name, arguments& given) {
  add_text(command, name, "", input_formats, [&](const std::string& path) {
    given.input = path;
  })->required();
  add_product_flags(command, given, option_set::of_reading);
}

CLI::Option* add_output(CLI::App& command, const std::string& name, const std::string& placeholder,
                        arguments& given, const std::string& help) {
  return add_text(command, name, placeholder, help, [&](const std::string& path) { given.output = path; });
}

void add_type(CLI::App& command, arguments& given, const std::string& help) {
  choice_list<type_id> types;
  for (const type_id type :
       {type_id::float32, type_id::float64, type_id::complex64, type_id::complex128, type_id::int64}) {
    types.emplace_back(name_of(type), type);
  }
  add_choice(command, "--type", given.type, types, help);
}

void add_threads(CLI::App& command, arguments& given) {
  add_text(command, "--threads", "N", "CPU threads, for files too (default: all cores)",
           [&](const std::string& text) {
             given.threads = thread_count({.threads = parse_count<int>(text, "--threads", "threads")});
           });
}

void add_compress(CLI::App& command, arguments& given) {
  command.add_flag("--compress", given.compress, "Compress an .npz, or gzip standard output");
}

void add_json(CLI::App& command, arguments& given) {
  command.add_flag("--json", given.json, "Print one JSON object");
}

void check_matrix_name(const arguments& given) {
  if (given.compress && !given.output) throw CLI::ValidationError{"--compress needs -o"};
  if (!given.output) return;
  const io::file_format format = io::format_named_by(*given.output, given.compress);
  if (given.product.per == axis_kind::column && io::lists_pairs(format)) {
    throw CLI::ValidationError{
        "a table ranks each row: in place of --per column, multiply the transposes of B and A"};
  }
}

void add_result_flags(CLI::App& command, arguments& given) {
  add_output(command, "-o,--output", "C", given,
             "Write C as .mtx, .mtx.gz, .npz, ranked pairs (.tsv, .csv) or a dense array (.npy); - is "
             "standard output");
  add_choice(command, "--device", given.device,
             {{"auto", device_choice::any}, {"cpu", device_choice::cpu}, {"cuda", device_choice::cuda}},
             "Where to multiply (default: auto, a GPU if one is usable and worth it)");
  if (command.get_parent()->get_name() == "rowmill") {  // A rank's matrices stay on its GPU.
    add_text(command, "--gpu-memory", "SIZE", "The most to hold on the GPU (default: what is free there)",
             [&](const std::string& text) { given.gpu_memory = parse_size(text, "--gpu-memory"); });
  }
  add_threads(command, given);
  add_type(command, given, "The values' type (default: the files', promoted as in NumPy)");
}

void add_running_flags(CLI::App& command, arguments& given, option_set taken) {
  add_result_flags(command, given);
  add_product_flags(command, given, taken);
  CLI::Option* limit = command.get_option("--memory-limit");
  limit->description(limit->get_description() + "; with -o, C included");
  add_compress(command, given);
  add_json(command, given);
}

void describe_multiply(CLI::App& command, arguments& given) {
  const auto take_factor = [&](const std::string& path) { given.factors.push_back(path); };
  add_text(command, "A", "", input_formats, take_factor)->required();
  add_text(command, "B", "", "The same; A if left out", take_factor);
  add_running_flags(command, given, option_set::all);
  command.add_flag("--dry-run", given.dry_run, "Give the size of C without forming it");
  command.callback([&] {
    check_matrix_name(given);
    if (given.factors.size() == 1) given.factors.push_back(given.factors.front());
  });
}

void describe_triple(CLI::App& command, arguments& given) {
  command.add_option("FILES", given.factors, detail::join("R is P's transpose if left out. ", input_formats))
      ->type_name("[R] A P");
  add_running_flags(command, given, option_set::of_a_triple_product);
  command.callback([&] {
    given.is_triple = true;
    if (given.factors.size() != 2 && given.factors.size() != 3) {
      throw CLI::ValidationError{
          detail::join("triple takes the files A P, or R A P, but was given ", given.factors.size())};
    }
    check_matrix_name(given);
  });
}

/// Poses queries·dataᵀ as under a score, so that files are typed and matched alike.
void describe_search(CLI::App& command, arguments& given) {
  command
      .add_option("FILES", given.factors,
                  detail::join("Without QUERIES, each point's neighbours among the others. ", input_formats))
      ->type_name("[QUERIES] DATA");
  choice_list<metric_kind> metrics;
  for (const option_choice& choice : choices_of<metric_kind>)
    metrics.emplace_back(choice.name, static_cast<metric_kind>(metrics.size()));
  add_choice(command, "--metric", given.search.metric, metrics, "The distance (default: euclidean)");
  command.add_flag("--transpose", given.product.transpose_a, "The points are columns, and not rows");
  add_text(command, "--allow", "V", "Only the points where the vector V is not 0",
           [&](const std::string& path) { given.allow = path; });
  add_result_flags(command, given);
  add_product_flags(command, given, option_set::of_reading);
  add_compress(command, given);
  add_json(command, given);
  command.callback([&] {
    if (given.factors.empty() || given.factors.size() > 2)
      throw CLI::ValidationError{"give the file DATA, or QUERIES DATA"};
    check_matrix_name(given);
    if (given.output && io::format_named_by(*given.output, given.compress) == io::file_format::npy)
      throw CLI::ValidationError{
          "-o", "a dense array would put 0 for the points that are far: write another format"};
    multiply_options& product = given.product;
    product.transpose_b = !product.transpose_a;
    product.drop_diagonal = given.factors.size() == 1;
    product.score =
        given.search.metric == metric_kind::correlation ? score_kind::pearson : score_kind::cosine;
    product.smallest = true;
    given.is_search = true;
    if (product.drop_diagonal) given.factors.push_back(given.factors.front());
  });
}

void describe_nearest(CLI::App& command, arguments& given) {
  add_text(command, "-k", "K", "The neighbours of each query", [&](const std::string& text) {
    given.product.top_k = parse_count<std::int64_t>(text, "-k", "neighbours");
  })->required();
  describe_search(command, given);
}

void describe_within(CLI::App& command, arguments& given) {
  command.add_option("--radius", given.search.radius, "The greatest distance that is kept")
      ->type_name("R")
      ->required();
  describe_search(command, given);
}

void describe_info(CLI::App& command, arguments& given) {
  add_input(command, "FILE", given);
  add_json(command, given);
}

void describe_convert(CLI::App& command, arguments& given) {
  add_input(command, "IN", given);
  add_output(command, "OUT", "", given, "Its name tells the format; - is standard output")->required();
  add_threads(command, given);
  add_type(command, given, "The values' type (default: the file's)");
  add_compress(command, given);
  add_json(command, given);
  command.callback([&] { check_matrix_name(given); });
}

void describe_spy(CLI::App& command, arguments& given) {
  add_input(command, "FILE", given);
  add_output(command, "-o,--output", "PICTURE", given, "Write a PNG instead");
  command.callback([&] {
    const std::string extension =
        io::lower_case(std::filesystem::path{given.output.value_or("")}.extension().string());
    if (!extension.empty() && extension != ".png")
      throw CLI::ValidationError{"-o", "pictures are PNG: end the name in .png"};
  });
}

void describe_run(CLI::App& command, arguments& given) {
  command.add_flag("--report", given.report, "Say of each product whether it was taken over, or why not");
  command.add_option("PROGRAM", given.program_words, "The program, and its own arguments")->type_name("");
  command.callback([&] {
    if (given.program_words.empty()) throw CLI::ValidationError{"no program given"};
  });
}

/// Takes the program of `run` and its arguments off the words, so that they are not parsed. Returns how many
/// are left.
int split_off_program(int count, const char* const* words, arguments& given) {
  if (count < 2 || std::string_view{words[1]} != "run") return count;
  int own = 2;
  while (own < count && words[own][0] == '-' && std::string_view{words[own]} != "--") ++own;
  const bool has_separator = own < count && words[own][0] == '-';
  given.program_words.assign(words + own + (has_separator ? 1 : 0), words + count);
  return own;
}

struct command_entry {
  std::string_view name;
  const char* summary;
  void (*describe)(CLI::App&, arguments&);
};

constexpr std::array known_commands{
    command_entry{"multiply", "Multiply two sparse matrices: C = A B", describe_multiply},
    command_entry{"triple", "Multiply three, as multigrid does: C = R A P", describe_triple},
    command_entry{"nearest", "Find each point's k nearest neighbours, and their distances", describe_nearest},
    command_entry{"within", "Find each point's neighbours within a radius, and their distances",
                  describe_within},
    command_entry{"info", "Show a matrix's shape, entries, row lengths and symmetry", describe_info},
    command_entry{"convert", "Convert a file to .mtx, .mtx.gz, .npz, .npy, .tsv or .csv", describe_convert},
    command_entry{"spy", "Draw a matrix's pattern, in the terminal or as a PNG", describe_spy},
    command_entry{"run", "Run a program, and compute its cuSPARSE SpGEMM calls with rowmill", describe_run},
    command_entry{"devices", "List what this build can run on here", add_json},
};

std::string usage_message(const CLI::App& parser, std::string mistake) {
  const std::string& name = parser.get_name();
  const auto chosen = parser.get_subcommands();
  if (!chosen.empty()) {
    return detail::join(name, ": ", mistake, "\nSee '", name, " ", chosen.front()->get_name(), " --help'.\n");
  }
  const std::vector<std::string> words = parser.remaining();
  mistake = words.empty() ? "no command given" : "unknown command " + io::in_quotes(words.front());
  return detail::join(name, ": ", mistake, "\n\n", parser.help());
}

void describe(const program& offered, CLI::App& parser, arguments& given) {
  parser.set_version_flag("--version", detail::join(offered.name, " ", version()),
                          "Print the version and exit");
  parser.require_subcommand(1);
  parser.get_formatter()->column_width(24);
  parser.get_formatter()->label("REQUIRED", "");
  parser.get_formatter()->label("SUBCOMMAND", "COMMAND");
  for (const command& each : offered.commands) {
    const command_entry& entry = *std::ranges::find(known_commands, each.name, &command_entry::name);
    CLI::App& flags =
        *parser.add_subcommand(each.name, entry.summary)->group("Commands")->footer(each.examples);
    entry.describe(flags, given);
    if (flags.get_option_no_throw("--repeats") != nullptr) add_reading_flags(flags, given);
    for (const auto& [argument, help] : each.own_help) flags.get_option(argument)->description(help);
    for (const auto& [name, is_given, help] : each.own_flags) flags.add_flag(name, *is_given, help);
  }
  parser.footer(detail::join("Example:\n  ", offered.example, "\n\n'", offered.name,
                             " COMMAND --help' lists a command's flags.\n"
                             "Exit codes: 0 for success, 1 for bad input or a failed run, 2 for bad usage."));
}

int run_command(const program& offered, int count, const char* const* words) {
  arguments given;
  CLI::App parser{offered.summary, offered.name};
  describe(offered, parser, given);
  try {
    parser.parse(split_off_program(count, words, given), words);
    assign_reading_flags(given);
  } catch (const CLI::Success& request) {
    std::ostringstream answer;
    parser.exit(request, answer);
    if (!offered.is_silent) print_text(answer.str());
    return 0;
  } catch (const std::runtime_error& mistake) {
    if (!offered.is_silent) print_text(usage_message(parser, mistake.what()), stderr);
    return exit_bad_usage;
  }
  for (const command& each : offered.commands) {
    if (parser.got_subcommand(each.name)) each.run(given);
  }
  return 0;
}

}  // namespace

int parse_and_run(const program& offered, int count, const char* const* words) {
  const auto fail = [&](const char* message) {
    if (!offered.is_silent) std::fprintf(stderr, "%s: %s\n", offered.name, message);
    return exit_failure;
  };
  try {
    return run_command(offered, count, words);
  } catch (const error& failure) {
    return fail(in_command_words(failure).c_str());
  } catch (const std::bad_alloc&) {
    return fail("out of memory");
  } catch (const std::exception& failure) {
    return fail(failure.what());
  }
}

}  // namespace rowmill::cli

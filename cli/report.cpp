#include "report.hpp"

#include "core/memory_checks.hpp"
#include "io/descriptor.hpp"

namespace rowmill::cli {

std::string repeated(std::string_view text, std::int64_t times) {
  std::string all;
  for (; times > 0; --times) all += text;
  return all;
}

std::string show_count(std::int64_t count) {
  std::string text = std::to_string(count);
  for (auto position = std::ssize(text) - 3; position > 0; position -= 3) text.insert(position, 1, ',');
  return text;
}

std::string show_count(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", show_count(count), count == 1 ? one : many);
}

std::string show_bytes(std::size_t bytes) {
  const std::string both = describe_bytes(bytes);
  const std::size_t rounded = both.find('(');
  return rounded == std::string::npos ? both : both.substr(rounded + 1, both.size() - rounded - 2);
}

std::string show_seconds(double seconds) {
  return seconds < 1 ? fmt::format("{:.1f} ms", 1000 * seconds) : fmt::format("{:.2f} s", seconds);
}

std::string show_size(std::int64_t rows, std::int64_t cols, std::int64_t nnz) {
  return fmt::format("{} x {}, {}", show_count(rows), show_count(cols), show_count(nnz, "entry", "entries"));
}

void print_text(std::string_view text, std::FILE* stream) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    io::fail_system_call("write", "the report");
  }
}

void report::line(std::string_view label, std::string_view text) {
  lines_ += fmt::format("{:<10}{}\n", label, text);
}

void report::field(std::string_view key, std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    escaped +=
        byte < ' ' || letter == '"' || letter == '\\' ? fmt::format("\\u{:04x}", byte) : std::string{letter};
  }
  add_json(key, fmt::format("\"{}\"", escaped));
}

void report::field(std::string_view key, const std::vector<report>& objects) {
  std::string list;
  for (const report& object : objects)
    list += fmt::format("{}{{{}}}", list.empty() ? "" : ", ", object.fields_);
  add_json(key, fmt::format("[{}]", list));
}

void report::size_fields(std::int64_t rows, std::int64_t cols, std::int64_t nnz, std::string_view type) {
  field("rows", rows);
  field("cols", cols);
  field("nnz", nnz);
  field("type", type);
}

void report::add_json(std::string_view key, std::string_view value) {
  fields_ += fmt::format("{}\"{}\": {}", fields_.empty() ? "" : ", ", key, value);
}

void report::print(bool json, std::FILE* stream) const {
  print_text(json ? fmt::format("{{{}}}\n", fields_) : lines_, stream);
}

}  // namespace rowmill::cli

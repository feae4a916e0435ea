#include "summary.hpp"

#include <rowmill/core/memory_checks.hpp>
#include <rowmill/io/file_format.hpp>

#include "wording.hpp"

namespace rowmill::cli {
namespace {

std::string_view show_op(bool transposed, bool conjugated) {
  if (conjugated) return transposed ? " (to be conjugated and transposed)" : " (to be conjugated)";
  return transposed ? " (to be transposed)" : "";
}

std::string show_destination(const arguments& given, const outcome& done) {
  if (given.dry_run) return "not formed (--dry-run)";
  return given.output.value_or("not written (no -o)") + (done.streamed ? " (written in blocks)" : "");
}

/// An .npy holds every element, and a pattern's as int64.
product_size size_as_written(const arguments& given, product_size size, type_id type) {
  if (!given.output || io::format_named_by(*given.output, given.compress) != io::file_format::npy)
    return size;
  size.nnz = detail::count_elements(extents<2>{size.rows, size.cols});
  size.bytes = array_request{size.nnz, size_of(type == type_id::none ? type_id::int64 : type)}.bytes();
  size.upper_bound = false;
  return size;
}

}  // namespace

void list_operands(report& summary, const arguments& given, const shape_finder& shape_of,
                   std::string_view letters) {
  const auto list = [&](std::string_view label, const std::string& name, std::string_view remark) {
    const any_csr_view matrix = shape_of(name);
    summary.line(label,
                 fmt::format("{}, {}{}", show_size(matrix.rows, matrix.cols, matrix.nnz), name, remark));
  };
  const multiply_options& options = given.product;
  for (std::size_t position = 0; position < letters.size(); ++position) {
    if (given.is_search) {
      if (position > 0 || !options.drop_diagonal)
        list(position == 0 ? "queries" : "data", given.factors[position],
             show_op(options.transpose_a, false));
      continue;
    }
    list(letters.substr(position, 1), given.factors[position],
         position == 0 ? show_op(options.transpose_a, options.conjugate_a)
                       : show_op(options.transpose_b, options.conjugate_b));
  }
  if (given.add) list("D", *given.add, "");
  if (given.mask) list("mask", *given.mask, options.complement_mask ? " (to be complemented)" : "");
}

void describe_result(report& summary, const arguments& given, type_id type, const outcome& done,
                     double read_seconds) {
  const product_size size = size_as_written(given, done.size, type);
  const std::string_view bound = size.upper_bound ? "at most " : "";
  const std::string_view type_name = type == type_id::none ? "pattern" : name_of(type);
  summary.line("C", fmt::format("{} x {}, {}{}, {}", show_count(size.rows), show_count(size.cols), bound,
                                show_count(size.nnz, "entry", "entries"), show_destination(given, done)));
  if (!given.is_search)
    summary.line("products", fmt::format("{} in {}", show_count(size.products), type_name));
  summary.line("device", fmt::format("{} ({})", done.device, done.device_details));
  summary.line("time", fmt::format("read {}, {} {}{}", show_seconds(read_seconds),
                                   given.dry_run     ? "count"
                                   : given.is_search ? "search"
                                                     : "multiply",
                                   show_seconds(done.seconds),
                                   done.write_seconds ? ", write " + show_seconds(*done.write_seconds) : ""));
  summary.line("memory", fmt::format("{} at the peak; C {} {}{}", show_bytes(done.peak_bytes),
                                     given.dry_run || done.streamed ? "would take" : "takes", bound,
                                     show_bytes(size.bytes)));

  summary.size_fields(size.rows, size.cols, size.nnz, type_name);
  summary.field("bytes", size.bytes);
  summary.field("upper_bound", size.upper_bound);
  if (!given.is_search) summary.field("products", size.products);
  summary.field("device", done.device);
  summary.field("dry_run", given.dry_run);
  summary.field("streamed", done.streamed);
  summary.field("seconds", done.seconds);
  summary.field("read_seconds", read_seconds);
  summary.field("write_seconds", done.write_seconds.value_or(0));
  summary.field("peak_bytes", done.peak_bytes);
}

}  // namespace rowmill::cli

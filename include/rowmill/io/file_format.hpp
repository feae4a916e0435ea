// The formats that can be written, and the names that ask for each.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <filesystem>

namespace rowmill::io {

enum class file_format { market, market_gzip, tsv, csv, npz, npy, tsv_gzip, csv_gzip };

inline bool lists_pairs(file_format format) {
  return format == file_format::tsv || format == file_format::csv || format == file_format::tsv_gzip ||
         format == file_format::csv_gzip;
}

/// A name with no extension, such as /dev/stdout, is Matrix Market. An unknown extension is an error.
file_format format_named_by(const std::filesystem::path& path, bool compress);

}  // namespace rowmill::io

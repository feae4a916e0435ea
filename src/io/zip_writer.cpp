#include "io/zip_writer.hpp"

#include <zlib.h>

#include <algorithm>
#include <exception>
#include <new>
#include <utility>
#include <vector>

#include "io/progress.hpp"
#include "io/zip_archive.hpp"

namespace rowmill::io {
namespace {

/// What libzip reads or writes through, by sending commands. libzip is C, so an exception waits here until it
/// has returned.
class command_receiver {
 public:
  virtual ~command_receiver() = default;

  void throw_any_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 protected:
  /// Null if there is no memory.
  zip_source_t* make_source() { return zip_source_function_create(&on_command, this, nullptr); }

  /// Where a command that returns -1 leaves the cause.
  zip_error_t* cause() { return &cause_; }

 private:
  virtual zip_int64_t obey(zip_source_cmd_t command, void* data, zip_uint64_t length) = 0;

  static zip_int64_t on_command(void* state, void* data, zip_uint64_t length,
                                zip_source_cmd_t command) noexcept {
    auto& receiver = *static_cast<command_receiver*>(state);
    if (command == ZIP_SOURCE_ERROR) return zip_error_to_data(receiver.cause(), data, length);
    try {
      return receiver.obey(command, data, length);
    } catch (...) {
      receiver.failure_ = std::current_exception();
      zip_error_set(receiver.cause(), ZIP_ER_INTERNAL, 0);
      return -1;
    }
  }

  zip_error_t cause_{};
  std::exception_ptr failure_;
};

class member_source final : public command_receiver {
 public:
  explicit member_source(const zip_member& member) : member_{member}, piece_{member.header} {}

  [[nodiscard]] std::size_t bytes() const {
    return member_.header.size() + (member_.count * member_.element_bytes);
  }

  bool add_to(zip_t* archive, bool compress) {
    zip_source_t* source = make_source();
    const zip_int64_t index = source != nullptr ? zip_file_add(archive, member_.name, source, 0) : -1;
    if (index < 0) {
      zip_source_free(source);
      return false;
    }
    constexpr zip_uint16_t first_dos_date = 0x21;  // One matrix always gives the same bytes.
    const zip_int32_t method = compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
    return zip_set_file_compression(archive, index, method, Z_BEST_SPEED) == 0 &&
           zip_file_set_dostime(archive, index, 0, first_dos_date, 0) == 0;
  }

 private:
  zip_int64_t obey(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = bytes();
        static_cast<zip_stat_t*>(data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_READ: return static_cast<zip_int64_t>(read(static_cast<char*>(data), length));
      case ZIP_SOURCE_CLOSE: std::string{}.swap(piece_); return 0;
      default: return 0;
    }
  }

  std::size_t read(char* to, std::size_t most) {
    constexpr std::int64_t piece_elements = 32768;
    if (position_ == piece_.size() && fetched_ < member_.count) {
      const std::int64_t count = std::min(piece_elements, member_.count - fetched_);
      piece_.resize(count * member_.element_bytes);
      member_.elements(fetched_, count, piece_.data());
      fetched_ += count;
      position_ = 0;
    }
    const std::size_t copied = piece_.copy(to, most, position_);
    position_ += copied;
    return copied;
  }

  const zip_member& member_;
  std::string piece_;
  std::size_t position_ = 0;  // In the piece.
  std::int64_t fetched_ = 0;
};

/// libzip's progress gives every member the same weight.
double share_of_bytes(std::span<const member_source> members, double share_of_members) {
  double members_done = share_of_members * static_cast<double>(members.size());
  double done = 0;
  double all = 0;
  for (const member_source& member : members) {
    done += std::clamp(members_done--, 0.0, 1.0) * static_cast<double>(member.bytes());
    all += static_cast<double>(member.bytes());
  }
  return done / all;
}

/// An `output_file` as libzip's destination.
class archive_sink final : public command_receiver {
 public:
  archive_sink(output_file& file, const std::function<bool(double)>& progress)
      : file_{file}, progress_{progress} {}

  zip_archive open() {
    zip_source_t* source = make_source();
    zip_archive archive{zip_open_from_source(source, ZIP_CREATE, nullptr), zip_discard};
    if (!archive) {
      zip_source_free(source);
      throw std::bad_alloc{};
    }
    return archive;
  }

  /// Writes the members that were added to the archive.
  void close(zip_archive archive, std::span<const member_source> members) {
    members_ = members;
    const auto note_share = [](zip_t*, double share, void* sink) {
      static_cast<archive_sink*>(sink)->share_of_members_ = share;
    };
    zip_register_progress_callback_with_state(archive.get(), 0, note_share, nullptr, this);
    if (zip_close(archive.get()) != 0) fail(archive.get());
    static_cast<void>(archive.release());
  }

  [[noreturn]] void fail(zip_t* archive) const {
    throw_any_failure();
    for (const member_source& member : members_) member.throw_any_failure();
    detail::fail(error_kind::io_failure, "cannot write ", file_.name(), ": ", zip_strerror(archive));
  }

 private:
  zip_int64_t obey(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT:  // There is no archive yet.
        zip_error_set(cause(), ZIP_ER_READ, ENOENT);
        return -1;
      case ZIP_SOURCE_WRITE:
        pending_.append(static_cast<const char*>(data), length);
        if (pending_.size() >= write_bytes) flush();
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_TELL_WRITE: return position_ + std::ssize(pending_);
      case ZIP_SOURCE_SEEK_WRITE:
        flush();
        position_ = zip_source_seek_compute_offset(position_, size_, data, length, cause());
        return position_ < 0 ? -1 : 0;
      case ZIP_SOURCE_COMMIT_WRITE: flush(); return 0;
      default: return 0;
    }
  }

  void flush() {
    file_.write_at(position_, pending_);
    position_ += std::ssize(pending_);
    size_ = std::max(size_, position_);
    pending_.clear();
    report_progress(progress_, share_of_bytes(members_, share_of_members_));
  }

  /// libzip hands over a few kilobytes at a time.
  static constexpr std::size_t write_bytes = std::size_t{256} << 10;

  output_file& file_;
  const std::function<bool(double)>& progress_;
  std::string pending_;
  std::int64_t position_ = 0;
  std::int64_t size_ = 0;
  std::span<const member_source> members_;
  double share_of_members_ = 0;
};

}  // namespace

void write_zip(output_file& file, std::span<const zip_member> contents, const write_options& options) {
  std::vector<member_source> members(contents.begin(), contents.end());
  archive_sink sink{file, options.progress};
  zip_archive archive = sink.open();
  for (member_source& member : members) {
    if (!member.add_to(archive.get(), options.compress)) sink.fail(archive.get());
  }
  sink.close(std::move(archive), members);
}

}  // namespace rowmill::io

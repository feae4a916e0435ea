// Calls of cuSPARSE's signatures in a library that is found at run time, and what the user is told.
#pragma once

#include <cusparse.h>

#include <cstdio>
#include <string>

namespace rowmill::preload {

template <class Signature>
struct entry;

template <class... Parameters>
struct entry<cusparseStatus_t(Parameters...)> {
  void* address;  ///< Null if the library lacks the call.

  cusparseStatus_t operator()(Parameters... arguments) const {
    if (address == nullptr) return CUSPARSE_STATUS_NOT_SUPPORTED;
    return reinterpret_cast<cusparseStatus_t (*)(Parameters...)>(address)(arguments...);
  }
};

/// The call with the signature of `name`, at an address that is looked up once.
#define ROWMILL_ENTRY(name, address)                                           \
  [] {                                                                         \
    static const ::rowmill::preload::entry<decltype(name)> looked_up{address}; \
    return looked_up;                                                          \
  }()

/// A failed call, on its way to the program.
struct failed_call {
  cusparseStatus_t status;
};

inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw failed_call{status};
}

inline void say(const std::string& text) { std::fprintf(stderr, "rowmill: %s\n", text.c_str()); }

}  // namespace rowmill::preload

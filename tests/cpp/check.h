// All that the C++ tests need of a framework. The sanitizers do the rest of the checking.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>

#define CHECK(condition) \
  ((condition)           \
       ? void()          \
       : (std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), std::abort()))

// The message with which `body` refuses its input. Any other exception ends the test.
template <class Body>
std::optional<std::string> Refusal(Body body) {
  try {
    body();
    return std::nullopt;
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
}

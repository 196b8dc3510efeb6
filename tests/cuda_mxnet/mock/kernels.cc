#include "kernels.h"

#include <cuda_runtime.h>
#include <cxxabi.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <vector>

namespace mock {
namespace {

struct Entry {
  std::regex pattern;
  Launch (*make)(const std::smatch&);
};

std::vector<Entry>& Entries() {
  static auto& entries = *new std::vector<Entry>;
  return entries;
}

Launch Find(const char* mangled) {
  static const auto& kNoise =
      *new std::regex(R"(^void |(\w+|\(anonymous namespace\))::|mxnet_| const| (?=>)|\(.*)");
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  const std::string name = std::regex_replace(demangled ? demangled.get() : mangled, kNoise, "");
  for (const Entry& entry : Entries()) {
    if (std::smatch found; std::regex_match(name, found, entry.pattern)) return entry.make(found);
  }
  return nullptr;
}

}  // namespace

Kernels::Kernels(const char* pattern, Launch (*make)(const std::smatch&)) {
  Entries().push_back({std::regex(pattern), make});
}

bool RunKernel(const char* mangled_name, void** arguments, void* stream) {
  static auto& known = *new std::map<const char*, Launch>;
  const auto [entry, is_new] = known.try_emplace(mangled_name);
  const Launch& launch = is_new ? entry->second = Find(mangled_name) : entry->second;
  if (launch) stand_in::OnDevice(static_cast<cudaStream_t>(stream), [&] { launch({arguments}); });
  return launch != nullptr;
}

}  // namespace mock

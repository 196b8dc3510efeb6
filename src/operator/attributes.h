// An operator's attributes, which arrive as text.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace mxdgl {

class Attributes {
 public:
  using Map = std::unordered_map<std::string, std::string>;

  explicit Attributes(const Map& map) : map_(map) {}

  bool Has(const char* name) const { return map_.count(name) != 0; }

  // A getter without a fallback requires its attribute.
  bool Bool(const char* name, bool fallback);
  int64_t Int(const char* name, int64_t min, int64_t max, std::optional<int64_t> fallback = {});
  double Float(const char* name, double fallback);  // Finite.
  std::vector<int64_t> Ints(const char* name, int64_t min, int64_t max);
  std::vector<std::string> Words(const char* name);

  // The fallback is the first option.
  template <class T>
  T Choice(const char* name, std::initializer_list<std::pair<const char*, T>> options) {
    std::vector<const char*> words;
    for (const auto& option : options) words.push_back(option.first);
    return options.begin()[IndexOfChoice(name, words)].second;
  }

  // Refuses attributes that no getter asked for, except MXNet's own, which look like __this__.
  void RefuseUnknown() const;

  // For operators that replace a built-in without parameters, on which users may set anything.
  void AllowUnknown() { allows_unknown_ = true; }

 private:
  const std::string* Find(const char* name, bool is_required);
  size_t IndexOfChoice(const char* name, const std::vector<const char*>& words);

  const Map& map_;
  std::vector<std::string> known_;
  bool allows_unknown_ = false;
};

}  // namespace mxdgl

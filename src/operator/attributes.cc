#include "operator/attributes.h"

#include <algorithm>
#include <charconv>
#include <locale>
#include <sstream>
#include <string_view>

#include "kernel/core/error.h"

namespace mxdgl {
namespace {

template <class Word>
std::string Join(const std::vector<Word>& words) {
  std::string text;
  for (const Word& word : words) text += (text.empty() ? "" : ", ") + std::string(word);
  return text;
}

// The items of "a", "a,b", "(a, b)" or "[a b]".
std::vector<std::string> Split(std::string_view text) {
  if (text.size() >= 2 && ((text.front() == '(' && text.back() == ')') ||
                           (text.front() == '[' && text.back() == ']'))) {
    text = text.substr(1, text.size() - 2);
  }
  constexpr const char* kSeparators = ", \n";
  std::vector<std::string> items;
  for (size_t end = 0, begin; (begin = text.find_first_not_of(kSeparators, end)) != text.npos;) {
    end = text.find_first_of(kSeparators, begin);
    items.emplace_back(text.substr(begin, end - begin));
  }
  return items;
}

int64_t ParseInt(const char* name, const std::string& text, int64_t min, int64_t max) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < min || value > max) {
    Fail(name, " must be an integer from ", min, " to ", max, ", got ", text);
  }
  return value;
}

}  // namespace

const std::string* Attributes::Find(const char* name, bool is_required) {
  known_.push_back(name);
  const auto found = map_.find(name);
  if (found != map_.end()) return &found->second;
  if (is_required) Fail(name, " is required");
  return nullptr;
}

bool Attributes::Bool(const char* name, bool fallback) {
  const std::string* text = Find(name, false);
  if (!text) return fallback;
  if (*text == "True" || *text == "true" || *text == "TRUE" || *text == "1") return true;
  if (*text == "False" || *text == "false" || *text == "FALSE" || *text == "0") return false;
  Fail(name, " must be True or False, got ", *text);
}

int64_t Attributes::Int(const char* name, int64_t min, int64_t max,
                        std::optional<int64_t> fallback) {
  const std::string* text = Find(name, !fallback);
  return text ? ParseInt(name, *text, min, max) : *fallback;
}

double Attributes::Float(const char* name, double fallback) {
  const std::string* text = Find(name, false);
  if (!text) return fallback;
  std::istringstream stream(*text);
  stream.imbue(std::locale::classic());
  double value;
  if (!(stream >> value) || !stream.eof()) Fail(name, " must be a finite number, got ", *text);
  return value;
}

std::vector<int64_t> Attributes::Ints(const char* name, int64_t min, int64_t max) {
  std::vector<int64_t> values;
  for (const std::string& item : Split(*Find(name, true))) {
    values.push_back(ParseInt(name, item, min, max));
  }
  return values;
}

std::vector<std::string> Attributes::Words(const char* name) {
  const std::string* text = Find(name, false);
  return text ? Split(*text) : std::vector<std::string>();
}

size_t Attributes::IndexOfChoice(const char* name, const std::vector<const char*>& words) {
  const std::string* text = Find(name, false);
  if (!text) return 0;
  const auto found = std::find(words.begin(), words.end(), *text);
  if (found == words.end()) Fail(name, " must be one of ", Join(words), ", got '", *text, "'");
  return found - words.begin();
}

void Attributes::RefuseUnknown() const {
  if (allows_unknown_) return;
  for (const auto& [name, value] : map_) {
    if (name.rfind("__", 0) != 0 && std::find(known_.begin(), known_.end(), name) == known_.end()) {
      Fail("has no attribute '", name, "'; its attributes are ", Join(known_));
    }
  }
}

}  // namespace mxdgl

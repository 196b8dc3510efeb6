// Feeds the attribute parser seeded texts, and compares what it accepts with a grammar.
#include <cmath>
#include <random>

#include "check.h"
#include "operator/attributes.h"

namespace {

const std::string kPieces[] = {"0",
                               "1",
                               "7",
                               "-",
                               "+",
                               ".",
                               "e",
                               ",",
                               " ",
                               "(",
                               ")",
                               "[",
                               "]",
                               "\n",
                               "True",
                               "false",
                               "nan",
                               "inf",
                               "0x1",
                               "1e999",
                               "L",
                               "9223372036854775807",
                               "%s%n",
                               "\xff",
                               std::string(1, '\0')};

bool IsInteger(const std::string& text) {
  const size_t start = text.rfind('-', 0) == 0;
  return text.size() > start && text.find_first_not_of("0123456789", start) == text.npos;
}

// Returns how many of the getters accepted `text`.
int Try(const std::string& text) {
  const mxdgl::Attributes::Map map = {{"name", text}};
  mxdgl::Attributes attributes(map);
  int accepted = 0;
  const auto refuses = [&](auto getter) {
    const auto message = Refusal(getter);
    CHECK(!message || message->rfind("name must be", 0) == 0);
    accepted += !message;
    return message.has_value();
  };

  const long double number = std::strtold(text.c_str(), nullptr);
  const bool is_in_range = IsInteger(text) && number >= -7 && number <= 100;
  CHECK(refuses([&] { CHECK(attributes.Int("name", -7, 100) == number); }) != is_in_range);
  refuses([&] {
    const double value = attributes.Float("name", 0);
    CHECK(std::isfinite(value) && value == std::strtod(text.c_str(), nullptr));
  });
  refuses([&] { CHECK(attributes.Bool("name", false) == (text == "1" || text == "True")); });
  refuses(
      [&] { CHECK(attributes.Choice<int>("name", {{"e", 1}, {"7", 2}}) == 1 + (text == "7")); });
  refuses([&] {
    const std::vector<int64_t> values = attributes.Ints("name", 0, 100);
    const std::vector<std::string> words = attributes.Words("name");
    CHECK(values.size() == words.size());
    for (size_t i = 0; i < words.size(); ++i)
      CHECK(IsInteger(words[i]) && values[i] == std::stoll(words[i]));
  });
  return accepted;
}

}  // namespace

int main() {
  std::mt19937 random(0);
  int accepted = 0;
  for (int i = 0; i < 10000; ++i) {
    std::string text;
    for (int count = random() % 6; count > 0; --count)
      text += kPieces[random() % std::size(kPieces)];
    accepted += Try(text);
  }
  CHECK(accepted > 1000);

  const mxdgl::Attributes::Map map = {{"__own__", ""}, {"other", ""}};
  mxdgl::Attributes attributes(map);
  CHECK(Refusal([&] { attributes.Int("name", 0, 1); }) == "name is required");
  CHECK(Refusal([&] { attributes.RefuseUnknown(); }).value().find("'other'") != std::string::npos);
}

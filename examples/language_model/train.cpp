// Trains the model on a text file, and reports its perplexity on the last tenth, which it holds
// out.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "model.hpp"

namespace {

using namespace language_model;

constexpr const char* usage = "usage: language_model FILE [--device cuda:0] [--steps 2000]";

/// The file's bytes, without the marks that only some editors add.
std::string read_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) throw std::runtime_error("cannot read " + path);
  std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.find('\0') != std::string::npos)
    throw std::runtime_error(path + " has zero bytes; if it is text, save it as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::ranges::replace(text, '\r', text.find('\n') == std::string::npos ? '\n' : '\r');
  std::erase(text, '\r');
  if (text.size() < 1000) throw std::runtime_error(path + " is too short: it needs 1,000 bytes");
  return text;
}

void train(const std::string& text, int steps) {
  const nd::Array bytes = nd::asarray(text.data(), {std::ssize(text)}, nd::uint8);
  const std::int64_t cut = bytes.size() / 10 * 9;
  const Sizes sizes;
  nd::Generator random(0);
  const Weights weights = initial_weights(random, sizes, nd::float32);
  const nd::Array held_out = sample(random, bytes(nd::Slice{cut}), sizes, 4096);
  for (int step = 0; step <= steps; ++step) {
    if (step % 250 == 0 || step == steps)
      std::printf("step %d: held-out perplexity %.2f\n", step, perplexity(weights, held_out));
    learn(weights, sample(random, bytes(nd::Slice{.stop = cut}), sizes, 256), 0.3);
  }
}

}  // namespace

int main(int count, char** values) {
  try {
    const std::vector<std::string> arguments(values + 1, values + count);
    if (arguments.size() % 2 == 0) throw std::runtime_error(usage);
    int steps = 2000;
    for (std::size_t i = 1; i < arguments.size(); i += 2) {
      if (arguments[i] == "--device") {
        nd::set_default_device(nd::Device(arguments[i + 1]));
      } else if (arguments[i] != "--steps" || !(std::istringstream(arguments[i + 1]) >> steps)) {
        throw std::runtime_error(usage);
      }
    }
    train(read_text(arguments[0]), steps);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

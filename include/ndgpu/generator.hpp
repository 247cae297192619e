// A stream of random numbers.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>

#include "ndgpu/api.h"

namespace ndgpu {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Block n of the stream is a function of the
/// key and n alone, so any device computes any part of it alike. Threads may share a generator.
class NDGPU_API Generator {
 public:
  struct State {
    std::uint64_t key = 0, counter = 0, children = 0;
  };

  /// Without a seed, it takes one from the system.
  explicit Generator(std::optional<std::uint64_t> seed = {});
  /// A negative seed throws.
  explicit Generator(std::signed_integral auto seed) : Generator(check_seed(seed)) {}
  explicit Generator(std::floating_point auto seed) = delete;
  Generator(std::uint64_t key, std::uint64_t counter, std::uint64_t children)
      : state_(std::make_shared<State>(State{key, counter, children})) {}
  /// For the library's own use: it draws from `state`, which a captured function holds too.
  template <std::same_as<State> Same>
  explicit Generator(std::shared_ptr<Same> state) : state_(std::move(state)) {}
  /// A copy goes its own way.
  Generator(const Generator& other) : Generator(other.key(), other.counter(), other.children()) {}
  Generator& operator=(const Generator& other) {
    if (this != &other) *state_ = *other.state_;
    return *this;
  }

  /// An independent stream. The nth child is the same, however much has been drawn.
  Generator spawn();
  /// Reserves blocks of 128 bits, and returns the number of the first.
  std::uint64_t take_blocks(std::uint64_t count);

  std::uint64_t key() const { return state_->key; }
  std::uint64_t counter() const { return state_->counter; }
  std::uint64_t children() const { return state_->children; }
  const std::shared_ptr<State>& state() const { return state_; }

 private:
  static std::uint64_t check_seed(std::int64_t seed);

  std::shared_ptr<State> state_;
};

}  // namespace ndgpu

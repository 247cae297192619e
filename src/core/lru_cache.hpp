// A map from byte strings that forgets its least recently used items to stay under a cap.
#pragma once

#include <cstring>
#include <list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include "core/numbers.hpp"

namespace ndgpu {

/// Appends the bytes of plain values to a key.
template <class T>
void append_key(std::string& key, std::span<const T> values) {
  static_assert(std::has_unique_object_representations_v<T>, "padding would be part of the key");
  key.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}
template <class T>
void append_key(std::string& key, const T& value) {
  append_key(key, std::span<const T>(&value, 1));
}

template <class Value>
class LruCache {
 public:
  explicit LruCache(int64_t capacity) : capacity_(capacity) {}

  /// The pointer holds until the next `insert`.
  Value* find(std::string_view key) {
    // A loop asks for the same item again and again, and comparing is quicker than hashing.
    if (!items_.empty() && items_.front().key == key) return &items_.front().value;
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    items_.splice(items_.begin(), items_, found->second);
    return &found->second->value;
  }

  /// `key` must be absent. `weight` counts towards the capacity.
  Value& insert(std::string key, Value value, int64_t weight = 1) {
    while (!items_.empty() && weight_ + weight > capacity_) {
      weight_ -= items_.back().weight;
      index_.erase(items_.back().key);
      items_.pop_back();
    }
    items_.push_front({std::move(key), std::move(value), weight});
    index_.emplace(items_.front().key, items_.begin());
    weight_ += weight;
    return items_.front().value;
  }

  /// Sets an item of weight 1, and returns the one that it replaces or pushes out, if any.
  Value put(std::string key, Value value) {
    if (Value* known = find(key)) return std::exchange(*known, std::move(value));
    Value oldest = weight_ < capacity_ ? Value() : std::move(items_.back().value);
    insert(std::move(key), std::move(value));
    return oldest;
  }

  /// The item, which `make` gives if it is absent.
  template <class Make>
  Value& get(const std::string& key, const Make& make) {
    Value* known = find(key);
    return known != nullptr ? *known : insert(key, make());
  }

 private:
  struct Item {
    std::string key;
    Value value;
    int64_t weight;
  };
  int64_t capacity_;
  int64_t weight_ = 0;
  std::list<Item> items_;
  std::unordered_map<std::string_view, typename std::list<Item>::iterator> index_;
};

}  // namespace ndgpu

// A card's primary context, which other libraries use too, and the launches that go into it.
//
// During a replay, launches are gathered rather than made. A run of them that has been seen before,
// to the last byte of its arguments, is sent as one graph. Any other call sends what is gathered
// first, so the order of work never changes.
#pragma once

#include <atomic>
#include <mutex>

#include "core/lru_cache.hpp"
#include "driver/cuda/system.hpp"
#include "driver/fork.hpp"

namespace ndgpu::cuda {

class Context {
 public:
  explicit Context(const Card& card);

  const DriverApi& api() const { return api_; }
  void* handle() const { return handle_; }

  /// Returns `call()`, made with the context current. If the thread had another, that is restored.
  template <class Call>
  int enter(const Call& call) {
    // In a forked child, some of the driver's calls crash rather than fail.
    if (has_inherited_drivers()) [[unlikely]]
      return not_started;
    if (has_gathered_.load(std::memory_order_acquire)) [[unlikely]]
      send_gathered();
    return enter_at_once(call);
  }
  template <class Call>
  void run(const char* action, const Call& call) {
    system_.check(enter(call), action);
  }

  /// A kernel that `awaits` the one before it may be started while that drains.
  void launch(void* function, const LaunchShape& shape, std::span<const LaunchArgument> arguments,
              void* stream, bool awaits);
  void begin_replay() { replaying_ = !nests_; }
  void end_replay();
  /// Before a function is unloaded.
  void forget_graphs();
  /// A kernel's children outlast it, which neither a graph nor an early start allows for.
  void allow_nesting() { nests_ = true; }

 private:
  /// A gathered launch. Its arguments follow, each as its size and then its bytes.
  struct Header {
    void* function;
    LaunchShape shape;
    size_t argument_count;
    size_t awaits;
  };
  struct Graph {
    int sightings = 0;
    Owned runnable;
  };

  template <class Call>
  int enter_at_once(const Call& call) const {
    void* previous = nullptr;
    api_.cuCtxGetCurrent(&previous);
    if (previous != handle_) api_.cuCtxSetCurrent(handle_);
    const int status = call();
    if (previous != handle_ && previous != nullptr) api_.cuCtxSetCurrent(previous);
    return status;
  }
  int launch_at_once(const Header& header, void** arguments, void* stream) const;
  /// Stops at the first visit that returns a status other than 0, and returns that.
  template <class Visit>
  int for_each_gathered(const Visit& visit);
  Owned build_graph();
  void send_gathered() noexcept;

  const System& system_ = system();
  const DriverApi& api_ = *system_.api;
  const Card& card_;
  void* handle_ = nullptr;
  std::atomic<bool> nests_ = false;
  bool replaying_ = false;
  std::vector<void*> pointers_;

  std::mutex mutex_;
  std::atomic<bool> has_gathered_ = false;
  std::string gathered_;
  int gathered_count_ = 0;
  void* gathered_stream_ = nullptr;
  /// The first failure among the launches of this replay.
  int status_ = 0;
  LruCache<Graph> graphs_{most_graphs};
  static constexpr int64_t most_graphs = 64;
};

}  // namespace ndgpu::cuda

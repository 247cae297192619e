// One NVIDIA GPU, through the CUDA driver API.
#include "driver/cuda/cuda_driver.hpp"

#include "core/error.hpp"
#include "driver/cuda/context.hpp"
#include "driver/cuda/upload_ring.hpp"

namespace ndgpu::cuda {
namespace {

DevicePointer pointer(void* handle, int64_t offset = 0) {
  return reinterpret_cast<DevicePointer>(handle) + offset;
}

/// Owns what `destroy` frees.
template <class Handle>
Owned own(Context& context, Handle handle, int (*destroy)(Handle)) {
  // NOLINTNEXTLINE(bugprone-bitwise-pointer-cast): some handles are integers.
  return {std::bit_cast<void*>(handle),
          [&context, handle, destroy](void*) { context.enter([&] { return destroy(handle); }); }};
}

class Function final : public GpuFunction {
 public:
  Function(Context& context, const Driver& driver, const char* code, const char* name, bool awaits)
      : context_(context), api_(context.api()), driver_(driver), awaits_(awaits) {
    std::array<char, 4096> log{};
    std::array options{error_log, error_log_bytes};
    std::array values{static_cast<void*>(log.data()), std::bit_cast<void*>(log.size() - 1)};
    void* module = nullptr;
    const int status = context.enter([&] {
      return api_.cuModuleLoadDataEx(&module, code, options.size(), options.data(), values.data());
    });
    system().check(status, "load a kernel", log.data());
    module_ = own(context, module, api_.cuModuleUnload);
    context.run("load a kernel",
                [&] { return api_.cuModuleGetFunction(&function_, module, name); });
    resources_ = {attribute(threads_per_block), attribute(static_shared_bytes),
                  attribute(register_count), attribute(local_bytes)};
  }
  ~Function() override {
    context_.enter(api_.cuCtxSynchronize);
    context_.forget_graphs();
  }

  int64_t resident_items(int64_t group_size, int64_t group_bytes) const override {
    allow(group_bytes);
    int groups = 0;
    context_.run("query a kernel", [&] {
      return api_.cuOccupancyMaxActiveBlocksPerMultiprocessor(
          &groups, function_, static_cast<int>(group_size), group_bytes);
    });
    return groups * group_size;
  }

  void enqueue(const LaunchShape& shape, std::span<const LaunchArgument> arguments) override {
    allow(shape.group_bytes);
    context_.launch(function_, shape, arguments, driver_.queue(), awaits_);
  }

 private:
  int attribute(int which) const {
    int value = 0;
    context_.run("query a kernel",
                 [&] { return api_.cuFuncGetAttribute(&value, which, function_); });
    return value;
  }

  /// More than 48 KiB of shared memory must be asked for.
  void allow(int64_t group_bytes) const {
    if (group_bytes <= allowed_bytes_ || resources_.group_bytes + group_bytes <= 48 << 10) return;
    context_.run("reserve shared memory", [&] {
      return api_.cuFuncSetAttribute(function_, dynamic_shared_bytes,
                                     static_cast<int>(group_bytes));
    });
    allowed_bytes_ = group_bytes;
  }

  Context& context_;
  const DriverApi& api_;
  const Driver& driver_;
  bool awaits_;
  Owned module_;
  void* function_ = nullptr;
  mutable int64_t allowed_bytes_ = 0;
};

class Event final : public Marker {
 public:
  Event(Context& context, void* stream, bool timed) : context_(context), api_(context.api()) {
    void* event = nullptr;
    context.run("create an event", [&] { return api_.cuEventCreate(&event, timed ? 0 : untimed); });
    event_ = own(context, event, api_.cuEventDestroy_v2);
    context.run("record an event", [&] { return api_.cuEventRecord(event, stream); });
  }

  bool is_reached() const override {
    const int status = context_.enter([&] { return api_.cuEventQuery(event_.get()); });
    if (status != not_ready) system().check(status, "finish queued work");
    return status == 0;
  }
  void wait() const override {
    context_.run("finish queued work", [&] { return api_.cuEventSynchronize(event_.get()); });
  }
  double seconds_since(const Marker& earlier) const override {
    float milliseconds = 0;
    context_.run("time two events", [&] {
      return api_.cuEventElapsedTime(&milliseconds, static_cast<const Event&>(earlier).event_.get(),
                                     event_.get());
    });
    return milliseconds / 1e3;
  }
  void hold_back(void* stream) const {
    context_.run("order two streams",
                 [&] { return api_.cuStreamWaitEvent(stream, event_.get(), 0); });
  }

 private:
  Context& context_;
  const DriverApi& api_;
  Owned event_;
};

class CudaDriver final : public GpuDriver {
 public:
  CudaDriver(const System& system, int number)
      : system_(system),
        api_(*system.api),
        card_(system.cards[number]),
        info_(system.discovery.devices[number].info),
        context_(card_),
        first_queue_(create_queue(0)) {
    use_queue(first_queue_.get());
  }

  const DeviceInfo& info() const override { return info_; }
  const GpuInfo& gpu_info() const override { return card_.gpu_info; }

  NativeQueue native() const override {
    return {.queue = first_queue_.get(), .cuda_major = card_.nvrtc->major()};
  }
  int enter(const std::function<int()>& call) const override { return context_.enter(call); }
  void begin_replay() override { context_.begin_replay(); }
  void end_replay() override { context_.end_replay(); }

  void* allocate(int64_t bytes) override {
    DevicePointer memory = 0;
    const int status = context_.enter([&] { return api_.cuMemAlloc_v2(&memory, bytes); });
    if (status == out_of_memory) return nullptr;
    system_.check(status, "allocate memory");
    return std::bit_cast<void*>(memory);
  }

  void release(void* handle) noexcept override {
    context_.enter([&] {
      api_.cuCtxSynchronize();
      return api_.cuMemFree_v2(pointer(handle));
    });
  }

  // It keeps order with the default stream, where other libraries touch the memory that we share.
  Owned create_queue(int priority) override {
    void* stream = nullptr;
    context_.run("create a stream", [&] {
      return api_.cuStreamCreateWithPriority(&stream, 0, -std::clamp(priority, 0, 100));
    });
    return own(context_, stream, api_.cuStreamDestroy_v2);
  }

  Owned adopt_queue(void* queue) override {
    if (std::bit_cast<std::intptr_t>(queue) == 2)
      fail(ErrorKind::value, "Stream: a thread's own default stream cannot be adopted");
    void* owner = nullptr;
    context_.run("adopt a stream", [&] { return api_.cuStreamGetCtx(queue, &owner); });
    if (owner != context_.handle())
      fail(ErrorKind::value, "Stream: the stream is not of this device's primary context");
    return {Owned(), queue};
  }

  void finish(void* queue) override {
    context_.run("finish queued work", [&] { return api_.cuStreamSynchronize(queue); });
  }
  std::shared_ptr<Marker> mark(bool timed) override {
    return std::make_shared<Event>(context_, queue(), timed);
  }
  void follow(const Marker& marker) override {
    static_cast<const Event&>(marker).hold_back(queue());
  }

  // An adopted stream need not keep order with the default one.
  void hand_over(std::intptr_t stream) override {
    if (stream != default_stream || queue() != first_queue_.get())
      Event(context_, queue(), false).hold_back(std::bit_cast<void*>(stream));
  }
  void take_over(std::intptr_t stream) override {
    if (stream != default_stream || queue() != first_queue_.get())
      Event(context_, std::bit_cast<void*>(stream), false).hold_back(queue());
  }

  void synchronize_all_streams() override {
    context_.run("finish queued work", api_.cuCtxSynchronize);
  }

  // Under unified addressing, pinned memory has the same address on the device.
  void* mailbox() override {
    if (mailbox_ == nullptr) mailbox_ = allocate_pinned(mailbox_bytes);
    return mailbox_.get();
  }

  Compiled compile(const Program& program) override {
    std::string binary = program.language == Language::ptx ? program.entry + '\0' + program.text
                                                           : card_.nvrtc->compile(program).binary;
    return {load(program, binary), std::move(binary)};
  }

  std::string assembly(const Program& program) override {
    return card_.nvrtc->compile(program, true).ptx;
  }

  std::unique_ptr<GpuFunction> load(const Program& program, std::string_view binary) override {
    if (program.nests) context_.allow_nesting();
    // The code is copied, so that it is aligned.
    const std::string name(binary.substr(0, binary.find('\0')));
    const std::string code(binary.substr(name.size() + 1));
    return std::make_unique<Function>(context_, *this, code.c_str(), name.c_str(),
                                      program.language == Language::portable);
  }

  Owned allocate_pinned(int64_t bytes) override {
    void* memory = nullptr;
    context_.run("pin host memory", [&] { return api_.cuMemHostAlloc(&memory, bytes, 0); });
    return own(context_, memory, api_.cuMemFreeHost);
  }

  void enqueue_upload(void* handle, int64_t offset, const void* source, int64_t bytes,
                      bool pinned) override {
    const auto* first = static_cast<const std::byte*>(source);
    const int64_t step = pinned ? bytes : UploadRing::block_bytes;
    for (int64_t done = 0; done < bytes; done += step) {
      const int64_t length = std::min(step, bytes - done);
      // The driver may read any source after it returns: if another library has pinned it, or if
      // the GPU can address pageable memory.
      const std::byte* kept = pinned ? first : uploads_.copy_from(first + done, length);
      context_.run("copy to the device", [&] {
        return api_.cuMemcpyHtoDAsync_v2(pointer(handle, offset + done), kept, length, queue());
      });
      if (!pinned && queue() != first_queue_.get()) uploads_.protect_until(mark(false));
    }
  }

  void enqueue_download(void* pinned, void* handle, int64_t offset, int64_t bytes) override {
    context_.run("copy from the device", [&] {
      return api_.cuMemcpyDtoHAsync_v2(pinned, pointer(handle, offset), bytes, queue());
    });
  }

  int64_t free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    context_.run("query the device", [&] { return api_.cuMemGetInfo_v2(&free, &total); });
    return static_cast<int64_t>(free);
  }

  UnifiedMemory allocate_unified(int64_t bytes) override {
    if (!card_.has_unified_memory) {
      fail(ErrorKind::device, "empty_unified: ", info_.description,
           " cannot share managed memory with the host while it runs kernels");
    }
    DevicePointer memory = 0;
    context_.run("allocate managed memory",
                 [&] { return api_.cuMemAllocManaged(&memory, bytes, for_any_stream); });
    return {std::bit_cast<void*>(memory), own(context_, memory, api_.cuMemFree_v2)};
  }

  void prefetch(void* host, int64_t bytes, bool to_host) override {
    if (!system_.hints) return;
    context_.run("prefetch memory", [&] {
      return system_.hints->cuMemPrefetchAsync_v2(pointer(host), bytes, location(to_host), 0,
                                                  queue());
    });
  }

  void advise(void* host, int64_t bytes, Advice advice) override {
    if (!system_.hints) return;
    const auto say = [&](int what) {
      context_.run("take advice", [&] {
        return system_.hints->cuMemAdvise_v2(pointer(host), bytes, what,
                                             location(advice == Advice::prefer_host));
      });
    };
    if (advice != Advice::normal)
      return say(advice == Advice::read_mostly ? set_read_mostly : set_home);
    say(unset_read_mostly);
    say(unset_home);
  }

  IpcMemory export_memory(void* memory) {
    IpcMemory it;
    DevicePointer base = 0;
    context_.run("find an allocation",
                 [&] { return api_.cuMemGetAddressRange_v2(&base, nullptr, pointer(memory)); });
    context_.run("make an IPC handle", [&] { return api_.cuIpcGetMemHandle(&it.handle, base); });
    it.offset = static_cast<int64_t>(pointer(memory) - base);
    return it;
  }

  std::pair<Owned, int64_t> import_memory(const IpcHandle& handle) {
    DevicePointer base = 0;
    std::size_t bytes = 0;
    const int status =
        context_.enter([&] { return api_.cuIpcOpenMemHandle_v2(&base, handle, with_peers); });
    system_.check(
        status, "open an IPC handle",
        "it opens in another process than the one that made it, while that has the array");
    Owned memory = own(context_, base, api_.cuIpcCloseMemHandle);
    context_.run("find an allocation",
                 [&] { return api_.cuMemGetAddressRange_v2(nullptr, &bytes, base); });
    return {std::move(memory), static_cast<int64_t>(bytes)};
  }

 private:
  Location location(bool host) const {
    return host ? Location{at_host, 0} : Location{at_device, card_.handle};
  }

  const System& system_;
  const DriverApi& api_;
  const Card& card_;
  const DeviceInfo& info_;
  mutable Context context_;
  Owned first_queue_;
  Owned mailbox_;
  UploadRing uploads_{
      [this] { return std::make_shared<Event>(context_, first_queue_.get(), false); }};
};

}  // namespace

std::unique_ptr<GpuDriver> open_device(int number) {
  return std::make_unique<CudaDriver>(system(), number);
}

IpcMemory export_memory(GpuDriver& driver, void* memory) {
  return static_cast<CudaDriver&>(driver).export_memory(memory);
}

std::pair<Owned, int64_t> import_memory(GpuDriver& driver, const IpcHandle& handle) {
  return static_cast<CudaDriver&>(driver).import_memory(handle);
}

}  // namespace ndgpu::cuda

// One OpenCL device.
#include "driver/opencl/opencl_driver.hpp"

#include <atomic>

#include "driver/fork.hpp"
#include "driver/opencl/exit.hpp"
#include "driver/opencl/system.hpp"

namespace ndgpu::opencl {
namespace {

using Handle = std::unique_ptr<void, int (*)(void*)>;

class Function final : public GpuFunction {
 public:
  Function(const Api& api, const Driver& driver, void* program, const std::string& name)
      : api_(api),
        driver_(driver),
        kernel_(create("load a kernel", api.clCreateKernel, program, name.c_str()),
                api.clReleaseKernel) {
    const auto ask = [&](int what) {
      return query<int64_t>(api.clGetKernelWorkGroupInfo, kernel_.get(), driver.native().device,
                            what);
    };
    resources_ = {ask(work_group_size), ask(kernel_group_bytes)};
    read_assembler_log(
        query<std::string>(api.clGetProgramBuildInfo, program, driver.native().device, build_log),
        name, resources_);
  }

  void enqueue(const LaunchShape& shape, std::span<const LaunchArgument> arguments) override {
    unsigned position = 0;
    for (const LaunchArgument& it : arguments)
      check(api_.clSetKernelArg(kernel_.get(), position++, it.bytes, it.data), "pass an argument");
    std::array<size_t, 3> local{};
    std::array<size_t, 3> global{};
    unsigned rank = 1;
    for (unsigned axis = 0; axis < 3; ++axis) {
      local[axis] = shape.group_size[axis];
      global[axis] = shape.groups[axis] * local[axis];
      if (global[axis] > 1) rank = axis + 1;
    }
    const int status =
        api_.clEnqueueNDRangeKernel(driver_.queue(), kernel_.get(), rank, nullptr, global.data(),
                                    local.data(), 0, nullptr, nullptr);
    if (status == wrong_group_size) {
      fail(ErrorKind::value, "OpenCL: the kernel cannot run in blocks of ", Dims(shape.group_size),
           "; it is sure of up to ", resources_.largest_group, " work items");
    }
    check(status, "launch a kernel");
  }

 private:
  const Api& api_;
  const Driver& driver_;
  Handle kernel_;
};

/// A driver need report a failure of queued work only once, and does not say which results it has
/// spoilt. So the first failure is raised by every later wait.
class Health {
 public:
  template <class Wait>
  void wait(const Wait& wait) {
    if (has_inherited_drivers()) refuse_after_fork();
    if (const int status = failure_ == 0 ? wait() : 0; status < 0) failure_ = status;
    if (failure_ != 0) {
      fail(ErrorKind::device, "OpenCL: cannot finish queued work: error ", failure_.load(), '\n',
           lost_device);
    }
  }

 private:
  std::atomic<int> failure_ = 0;
};

struct Event final : Marker {
  Event(const Api& functions, Health& device, void* queue) : api(functions), health(device) {
    check(api.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event), "record an event");
    api.clFlush(queue);  // Or another queue could wait for it without end.
  }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() override { api.clReleaseEvent(event); }

  bool is_reached() const override {
    int status = 0;
    health.wait([&] { return status = query<int>(api.clGetEventInfo, event, event_status); });
    return status == 0;
  }
  void wait() const override {
    health.wait([&] { return api.clWaitForEvents(1, &event); });
  }
  double seconds_since(const Marker& earlier) const override {
    return static_cast<double>(time() - static_cast<const Event&>(earlier).time()) / 1e9;
  }
  int64_t time() const {
    int64_t nanoseconds = 0;
    check(api.clGetEventProfilingInfo(event, end_time, sizeof nanoseconds, &nanoseconds, nullptr),
          "time an event, which needs a queue with CL_QUEUE_PROFILING_ENABLE");
    return nanoseconds;
  }

  const Api& api;
  Health& health;
  void* event = nullptr;
};

class OpenClDriver final : public GpuDriver {
 public:
  /// Works on another library's queue, if one is given.
  OpenClDriver(const Api& api, const Card& card, void* queue = nullptr) : api_(api), card_(card) {
    const std::intptr_t properties[] = {context_platform,
                                        reinterpret_cast<std::intptr_t>(card.platform), 0};
    context_ = queue != nullptr ? query<void*>(api.clGetCommandQueueInfo, queue, queue_context)
                                : create("start the device", api.clCreateContext, &properties[0], 1,
                                         &card.device, nullptr, nullptr);
    first_queue_ = queue != nullptr ? adopt_queue(queue) : create_queue(0);
    use_queue(first_queue_.get());
  }

  const DeviceInfo& info() const override { return card_.candidate.info; }
  const GpuInfo& gpu_info() const override { return card_.gpu_info; }

  NativeQueue native() const override { return {card_.device, context_, first_queue_.get()}; }

  void* allocate(int64_t bytes) override {
    int status = 0;
    Handle buffer(api_.clCreateBuffer(context_, read_write, bytes, nullptr, &status),
                  api_.clReleaseMemObject);
    // A driver may put off finding the memory until its first use, which is too late to recover.
    void* const handle = buffer.get();
    if (status == 0) {
      status = api_.clEnqueueMigrateMemObjects(queue(), 1, &handle, content_undefined, 0, nullptr,
                                               nullptr);
    }
    if (is_out_of_memory(status) || status == out_of_resources) return nullptr;
    check(status, "allocate memory");
    return buffer.release();
  }

  void release(void* handle) noexcept override {
    if (!drain()) return;  // Or the memory would not be free for the next allocation.
    api_.clReleaseMemObject(handle);
  }

  Owned create_queue(int /*priority*/) override {
    return own(
        create("create a queue", api_.clCreateCommandQueue, context_, card_.device, with_timing));
  }

  Owned adopt_queue(void* queue) override {
    if ((query<Flags>(api_.clGetCommandQueueInfo, queue, queue_properties) & out_of_order) != 0)
      fail(ErrorKind::value, "OpenCL: a queue that is adopted must run its work in order");
    if (query<void*>(api_.clGetCommandQueueInfo, queue, queue_context) != context_ ||
        query<void*>(api_.clGetCommandQueueInfo, queue, queue_device) != card_.device) {
      fail(ErrorKind::value, "Stream: the queue is of another context or device; ",
           "adopt_opencl_queue makes a device for it");
    }
    check(api_.clRetainCommandQueue(queue), "keep a queue");
    return own(queue);
  }

  void finish(void* queue) override {
    health_.wait([&] { return api_.clFinish(queue); });
  }
  std::shared_ptr<Marker> mark(bool /*timed*/) override {
    return std::make_shared<Event>(api_, health_, queue());
  }
  void follow(const Marker& marker) override {
    check(api_.clEnqueueBarrierWithWaitList(queue(), 1, &static_cast<const Event&>(marker).event,
                                            nullptr),
          "order two queues");
  }

  void take_over(std::intptr_t stream) override {
    if (stream != default_stream) finish(std::bit_cast<void*>(stream));
  }

  void check_foreign(const char* operation, void* handle, int64_t bytes) override {
    if (query<void*>(api_.clGetMemObjectInfo, handle, buffer_context) != context_)
      fail(ErrorKind::buffer, operation, ": the buffer is of another context; adopt a queue of it");
    const auto size = query<int64_t>(api_.clGetMemObjectInfo, handle, buffer_size);
    if (size < bytes)
      fail(ErrorKind::buffer, operation, ": the elements span ", bytes, " bytes, the buffer ",
           size);
  }

  void submit() override { check(api_.clFlush(queue()), "launch a kernel"); }

  Compiled compile(const Program& source) override {
    const char* text = source.text.c_str();
    const Handle program(
        create("read a kernel", api_.clCreateProgramWithSource, context_, 1, &text, nullptr),
        api_.clReleaseProgram);
    if (const int status = build(source, program); status != 0) {
      fail(ErrorKind::device, "OpenCL: cannot compile a kernel: error ", status, '\n',
           query<std::string>(api_.clGetProgramBuildInfo, program.get(), card_.device, build_log));
    }
    std::string binary(query<size_t>(api_.clGetProgramInfo, program.get(), binary_sizes), '\0');
    char* bytes = binary.data();
    check(api_.clGetProgramInfo(program.get(), binaries, sizeof bytes, &bytes, nullptr),
          "save a kernel");
    return {std::make_unique<Function>(api_, *this, program.get(), source.entry),
            std::move(binary)};
  }

  std::string assembly(const Program& source) override {
    return card_.gpu_info.has_ptx ? compile(source).binary.c_str() : "";
  }

  std::unique_ptr<GpuFunction> load(const Program& source, std::string_view binary) override {
    const size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    int status = 0;
    const Handle program(
        api_.clCreateProgramWithBinary(context_, 1, &card_.device, &size, &bytes, nullptr, &status),
        api_.clReleaseProgram);
    if (status != 0 || build(source, program) != 0) return nullptr;
    return std::make_unique<Function>(api_, *this, program.get(), source.entry);
  }

  Owned allocate_pinned(int64_t bytes) override {
    const Owned buffer(create("pin host memory", api_.clCreateBuffer, context_,
                              read_write | host_allocated, bytes, nullptr),
                       api_.clReleaseMemObject);
    return {map(first_queue_.get(), buffer.get(), bytes),
            [this, buffer](void* host) { unmap_for_good(buffer.get(), host); }};
  }

  void enqueue_upload(void* handle, int64_t offset, const void* source, int64_t bytes,
                      bool pinned) override {
    check(api_.clEnqueueWriteBuffer(queue(), handle, pinned ? 0 : 1, offset, bytes, source, 0,
                                    nullptr, nullptr),
          "copy to the device");
    check(api_.clFlush(queue()), "copy to the device");
  }

  void enqueue_download(void* pinned, void* handle, int64_t offset, int64_t bytes) override {
    check(api_.clEnqueueReadBuffer(queue(), handle, 0, offset, bytes, pinned, 0, nullptr, nullptr),
          "copy from the device");
    check(api_.clFlush(queue()), "copy from the device");
  }

  // Kernels take a buffer that lies over the shared virtual memory, and is mapped between their
  // uses.
  UnifiedMemory allocate_unified(int64_t bytes) override {
    const auto& svm = system().svm;
    Flags kinds = 0;
    api_.clGetDeviceInfo(card_.device, svm_kinds, sizeof kinds, &kinds, nullptr);
    if (!svm || kinds == 0)
      fail(ErrorKind::device, "empty_unified: ", info().description,
           " has no shared virtual memory");
    void* host = svm->clSVMAlloc(context_, read_write, bytes, 0);
    check(host == nullptr ? allocation_failure : 0, "allocate shared virtual memory");
    const Owned memory(host, [this, &svm](void* it) { svm->clSVMFree(context_, it); });
    const std::shared_ptr<void> buffer(create("allocate shared virtual memory", api_.clCreateBuffer,
                                              context_, read_write | over_host_memory, bytes, host),
                                       [this, memory](void* it) { api_.clReleaseMemObject(it); });
    return {buffer.get(), {map(first_queue_.get(), buffer.get(), bytes), [this, buffer](void* it) {
                             unmap_for_good(buffer.get(), it);
                           }}};
  }

  void give_to_device(void* handle, void* host) override {
    check(api_.clEnqueueUnmapMemObject(queue(), handle, host, 0, nullptr, nullptr), "unmap memory");
  }
  void give_to_host(void* handle, int64_t bytes) override { map(queue(), handle, bytes); }

 private:
  Owned own(void* queue) const {
    return card_.drains_at_exit ? finished_before_exit(api_, queue)
                                : Owned(queue, api_.clReleaseCommandQueue);
  }

  int build(const Program& source, const Handle& program) const {
    std::string options = card_.options;
    if (source.language == Language::portable) options += card_.portable_options;
    if (card_.gpu_info.has_ptx) options += " -cl-nv-verbose";
    for (const std::string& it : source.options) options += ' ' + it;
    return api_.clBuildProgram(program.get(), 1, &card_.device, options.c_str(), nullptr, nullptr);
  }

  void* map(void* queue, void* buffer, int64_t bytes) const {
    return create("map memory", api_.clEnqueueMapBuffer, queue, buffer, 1, map_read | map_write, 0,
                  bytes, 0, nullptr, nullptr);
  }
  void unmap_for_good(void* buffer, void* host) noexcept {
    if (has_inherited_drivers()) return;
    api_.clEnqueueUnmapMemObject(first_queue_.get(), buffer, host, 0, nullptr, nullptr);
    drain();
  }
  bool drain() noexcept {
    try {
      finish(first_queue_.get());
      return true;
    } catch (const Error&) {
      return false;  // The next wait raises it.
    }
  }

  const Api& api_;
  const Card& card_;
  Health health_;
  void* context_ = nullptr;
  Owned first_queue_;
};

}  // namespace

const Discovery& discover() { return system().discovery; }

std::unique_ptr<GpuDriver> open_queue(void* queue) {
  const System& it = system();
  if (it.cards.empty()) fail(ErrorKind::device, it.discovery.notes.back());
  const auto info = it.api->clGetCommandQueueInfo;
  const auto card =
      std::ranges::find(it.cards, query<void*>(info, queue, queue_device), &Card::device);
  if (card == it.cards.end())
    fail(ErrorKind::value, "adopt_opencl_queue: the queue's device is not one that doctor lists");
  if (!card->candidate.problem.empty())
    fail(ErrorKind::device,
         "adopt_opencl_queue: the device cannot be used: ", card->candidate.problem);
  return std::make_unique<OpenClDriver>(*it.api, *card, queue);
}

std::unique_ptr<GpuDriver> open_device(int number) {
  return std::make_unique<OpenClDriver>(*system().api, system().cards[number]);
}

}  // namespace ndgpu::opencl

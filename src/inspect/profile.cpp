// Times each activity, and adds those of a kind together.
#include <chrono>
#include <deque>
#include <map>

#include "core/error.hpp"
#include "core/file.hpp"
#include "driver/cuda/api.hpp"
#include "driver/cuda/toolkit.hpp"
#include "inspect/measure.hpp"
#include "inspect/profile_text.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {
namespace {

/// A range for NVIDIA's profilers, if the toolkit's library for that is there.
class NvtxRange {
 public:
  explicit NvtxRange(const std::string& name) {
    if (api()) api()->nvtxRangePushA(name.c_str());
  }
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
  ~NvtxRange() {
    if (api()) api()->nvtxRangePop();
  }

 private:
  static const std::optional<cuda::RangeApi>& api() {
    static const auto it = [] {
      auto library = cuda::open_toolkit_library("libnvtx3interop.so.1", "nvtx", 13);
      if (!library) library = cuda::open_toolkit_library("libnvToolsExt.so.1", "nvtx", 12);
      return library ? std::optional<cuda::RangeApi>(*library) : std::nullopt;
    }();
    return it;
  }
};

}  // namespace

class Profile::Log final : public Observer {
 public:
  void around(StreamOrder& device, const Activity& activity,
              const std::function<void()>& work) override {
    const NvtxRange range(activity.name);
    const bool queued =
        activity.kind == Activity::Kind::kernel || activity.kind == Activity::Kind::copy;
    if (queued && device.driver().queue() != nullptr) return time_on_device(device, activity, work);
    const double start = now();
    work();
    const double seconds = now() - start;
    const std::lock_guard lock(mutex_);
    add({row_of(device, activity, {}), track_of(queued ? device.device() : host_track()), start,
         seconds});
  }

  /// Once it is no longer an observer. It waits for what it has seen launched.
  ProfileData finish() {
    std::unique_lock lock(mutex_);
    for (auto& [key, lane] : lanes_) collect(lane, 0);
    ProfileData all{{}, tracks_, std::move(events_)};
    const std::vector<Row> rows = rows_;
    lock.unlock();
    for (const Row& it : rows) {
      ProfileRow& row = all.rows.emplace_back(it.row);
      row.lines = lines_at(it.sites);
      if (row.kind != "kernel") continue;
      const Device device(row.device);
      if (row.bytes != 0 && row.seconds > 0)
        row.bandwidth_share = static_cast<double>(row.bytes) / row.seconds / bandwidth_of(device);
      if (!it.launch) continue;
      const auto& [resources, shape] = *it.launch;
      row.registers = resources.registers;
      row.spill_bytes = resources.spill_bytes;
      if (!row.registers) continue;
      const auto [x, y, z] = shape.group_size;
      try {
        row.occupancy = occupancy(device.engine().gpu().gpu_info().capability, x * y * z,
                                  *row.registers, resources.group_bytes + shape.group_bytes)
                            .occupancy;
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the card is too new to be known.
      }
    }
    return all;
  }

  std::optional<ProfileData> data;

 private:
  struct Row {
    ProfileRow row;
    std::vector<Site> sites;
    std::optional<LaunchNote> launch;
  };
  struct Timed {
    int row = 0;
    /// Null if it began as the one before it ended.
    std::shared_ptr<Marker> start;
    std::shared_ptr<Marker> end;
  };
  /// A stream's activities that are not yet timed, and the time of the last marker that is.
  struct Timeline {
    int track = 0;
    std::deque<Timed> pending;
    std::shared_ptr<Marker> marker;
    double time = 0;
  };

  double now() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - origin_).count();
  }

  static std::string host_track() {
    static std::atomic<int> threads = 0;
    thread_local const int number = threads++;
    return text_of("host thread ", number);
  }

  int track_of(const std::string& name) {
    const auto found = std::ranges::find(tracks_, name);
    if (found != tracks_.end()) return static_cast<int>(found - tracks_.begin());
    tracks_.push_back(name);
    return static_cast<int>(tracks_.size()) - 1;
  }

  int row_of(const StreamOrder& device, const Activity& activity,
             std::span<const LaunchNote> launches) {
    constexpr const char* kinds[] = {"kernel", "transfer", "compile", "transfer", "wait"};
    std::string key = device.device() + activity.name + '\0';
    append_key<Site>(key, activity.sites);
    const auto [found, fresh] = numbers_.emplace(key, rows_.size());
    if (fresh)
      rows_.push_back({{kinds[static_cast<int>(activity.kind)], activity.name, device.device()},
                       activity.sites});
    Row& it = rows_[found->second];
    it.row.calls += 1;
    it.row.bytes += activity.bytes;
    if (!launches.empty()) it.launch = launches.back();
    return found->second;
  }

  void add(const ProfileData::Event& event) {
    rows_[event.row].row.seconds += event.seconds;
    if (events_.size() < 1'000'000) events_.push_back(event);
  }

  /// A marker costs the device some microseconds, so in a busy stream one ends an activity and
  /// starts the next.
  void time_on_device(StreamOrder& device, const Activity& activity,
                      const std::function<void()>& work) {
    Driver& driver = device.driver();
    std::unique_lock lock(mutex_);
    const auto [found, fresh] = lanes_.try_emplace({&device, device.lane()});
    Timeline& lane = found->second;
    if (fresh) start(lane, device);
    const bool busy =
        !lane.pending.empty() && last_lane_ == &lane && !lane.pending.back().end->is_reached();
    lock.unlock();
    Timed timed{0, busy ? nullptr : driver.mark(true)};
    std::vector<LaunchNote> launches;
    const Owned noting(GpuFunction::launch_notes(), [](void* before) {
      GpuFunction::note_launches_in(static_cast<std::vector<LaunchNote>*>(before));
    });
    GpuFunction::note_launches_in(&launches);
    work();
    if (auto* outer = static_cast<std::vector<LaunchNote>*>(noting.get())) *outer = launches;
    timed.end = driver.mark(true);
    lock.lock();
    timed.row = row_of(device, activity, launches);
    lane.pending.push_back(std::move(timed));
    last_lane_ = &lane;
    if (lane.pending.size() > 4096) collect(lane, 2048);
  }

  /// A device's streams share the marker that ties its clock to the host's.
  void start(Timeline& lane, StreamOrder& device) {
    auto& [marker, time] = clocks_[&device];
    if (!marker) {
      marker = device.driver().mark(true);
      marker->wait();
      time = now();
    }
    lane = {track_of(text_of(device.device(), " stream ", device.lane())), {}, marker, time};
  }

  void collect(Timeline& lane, size_t kept) {
    const auto reach = [&](const std::shared_ptr<Marker>& marker) {
      marker->wait();
      lane.time += marker->seconds_since(*std::exchange(lane.marker, marker));
      return lane.time;
    };
    for (; lane.pending.size() > kept; lane.pending.pop_front()) {
      const Timed& it = lane.pending.front();
      const double start = it.start ? reach(it.start) : lane.time;
      add({it.row, lane.track, start, reach(it.end) - start});
    }
  }

  const std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::vector<Row> rows_;
  std::unordered_map<std::string, int> numbers_;
  std::vector<std::string> tracks_;
  std::vector<ProfileData::Event> events_;
  std::map<std::pair<const StreamOrder*, uint64_t>, Timeline> lanes_;
  std::map<const StreamOrder*, std::pair<std::shared_ptr<Marker>, double>> clocks_;
  const Timeline* last_lane_ = nullptr;
};

Profile::Profile() : log_(std::make_shared<Log>()) {
  synchronize();
  add_observer(log_);
}

Profile::~Profile() { remove_observer(log_.get()); }

void Profile::stop() {
  if (log_->data) return;
  {
    const Owned ending(nullptr, [&](void*) { remove_observer(log_.get()); });
    flush_all();
  }
  log_->data = log_->finish();
}

std::vector<ProfileRow> Profile::rows() {
  stop();
  std::vector<ProfileRow> sorted = log_->data->rows;
  std::ranges::stable_sort(sorted, std::greater{}, &ProfileRow::seconds);
  return sorted;
}

std::string Profile::table() { return table_of(rows()); }

void Profile::save_trace(const std::string& path) {
  stop();
  write_file("save_trace", path, {trace_of(*log_->data)});
}

}  // namespace ndgpu

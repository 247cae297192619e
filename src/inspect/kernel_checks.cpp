// Runs a user's kernel on copies, and looks for each kind of fault in turn.
#include "inspect/kernel_checks.hpp"

#include <format>

#include "core/error.hpp"

namespace ndgpu {
namespace {

using Finding = std::optional<std::string>;
using View = HostLaunch::View;

class KernelCheck {
 public:
  KernelCheck(KernelDefinition& kernel, HostLaunch& launch, Device device,
              const CheckOptions& options)
      : kernel_(kernel), launch_(launch), device_(device), options_(options) {}

  CheckedLaunch run() {
    // A mistake in the source or the shape is the call's own error, and no finding.
    try {
      first_ = launch_.run(kernel_, device_, {.loop_limit = options_.loop_limit});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::device ||
          std::string_view(error.what()).starts_with(kernel_.name() + ':'))
        throw;
      return {{}, text_of("failed: ", error.what())};
    }
    if (!first_.shape) return {};
    launch_.how = {
        {}, Dims(first_.shape->groups), Dims(first_.shape->group_size), launch_.how.shared_bytes};
    if (Finding it = reported()) return {{}, it};
    if (Finding it = stray_write()) return {{}, it};
    Finding it = options_.nans ? made_nan() : std::nullopt;
    if (!it && options_.repeat && is_repeatable()) it = changed();
    if (!it && options_.cross_check && is_repeatable() && kernel_.is_portable())
      it = differs_elsewhere();
    return {std::move(first_.bytes), it, list_omissions()};
  }

 private:
  /// Calls `visit` with each array's parameter and view, until one gives a finding.
  template <class Visit>
  Finding for_each_array(const Visit& visit) const {
    for (size_t i = 0; i < launch_.arguments.size(); ++i) {
      const auto* view = std::get_if<View>(&launch_.arguments[i]);
      if (Finding it = view != nullptr ? visit(kernel_.parameters()[i], *view) : Finding())
        return it;
    }
    return {};
  }
  static HostView in(const std::string& bytes, const View& view) {
    return {bytes, view.dtype, view.layout};
  }
  HostView before(const View& view) const { return in(launch_.memories[view.memory].bytes, view); }
  HostView after(const View& view) const { return in(first_.bytes[view.memory], view); }

  /// Atomic operations may take any order, and only a watched kernel can be kept from printing.
  bool is_repeatable() const {
    const gpu::Tokenized words = gpu::tokenize(kernel_.source());
    const auto is_atomic = [](std::string_view it) {
      return it.starts_with("ATOMIC_") || it.starts_with("atom") || it == "red";
    };
    return std::ranges::none_of(words.code, is_atomic) &&
           std::ranges::none_of(words.directives, is_atomic) &&
           (kernel_.is_portable() || !(words.mentions("printf") || words.mentions("vprintf")));
  }

  gpu::WatchSummary summarize_watch() const {
    return gpu::summarize_watch(
        kernel_.source(), gpu::find_kernels(kernel_.source(), kernel_.language(), kernel_.name()));
  }

  std::vector<std::string> list_omissions() const {
    std::vector<std::string> omissions;
    if (!kernel_.is_portable()) {
      omissions.emplace_back("indices, assertions and loops, which need the portable dialect");
    } else if (const auto lines = summarize_watch().unchecked_lines; !lines.empty()) {
      std::string list;
      for (const int64_t line : lines) list += std::format("{}{}", list.empty() ? "" : ", ", line);
      omissions.push_back(
          std::format("the bounds of an access on line{} {}", lines.size() > 1 ? "s" : "", list));
    }
    if (!is_repeatable())
      omissions.emplace_back("races, since its atomic operations or printing prevent a second run");
    else if (options_.cross_check && !has_compared_devices_)
      omissions.emplace_back("its results, which no second device could compute");
    return omissions;
  }

  std::string describe_access(const gpu::Report& report) const {
    const std::string name = summarize_watch().names.at(report.parameter);
    if (report.fault == gpu::Report::out_of_bounds) {
      return std::format("uses index {}{} of {}, which has size {}", report.index,
                         report.axis < 0 ? "" : std::format(" on axis {}", report.axis), name,
                         report.size);
    }
    return std::format("{} {} of {}, at index {} of {}",
                       report.fault == gpu::Report::stray_write ? "writes" : "reads",
                       report.index < 0 ? "before the start" : "past the end", name, report.index,
                       report.size);
  }

  Finding reported() const {
    const gpu::Report& it = first_.report;
    if (it.fault == 0) return {};
    const bool flat = std::ranges::count(first_.shape->groups, 1) +
                              std::ranges::count(first_.shape->group_size, 1) >=
                          4 &&
                      it.item[1] + it.item[2] == 0;
    const std::string item = flat ? text_of(it.item[0]) : text_of(Dims(it.item));
    const std::string what = it.fault == gpu::Report::assertion ? "fails an assertion"
                             : it.fault == gpu::Report::runaway
                                 ? text_of("was stopped after ", options_.loop_limit,
                                           " turns of its loops, which is the loop_limit")
                                 : describe_access(it);
    return text_of("work item ", item, ' ', what, ops::quoted_line(kernel_.source(), it.line));
  }

  Finding stray_write() const {
    // Undoing the writes that are allowed leaves those that are not.
    std::vector<std::string> undone = first_.bytes;
    for_each_array([&](const gpu::Parameter& it, const View& view) {
      const HostView old = before(view);
      const int size = itemsize(view.dtype);
      for (int64_t element = view.layout.size() - 1; !it.constant && view.writable && element >= 0;
           --element)
        old.bytes.copy(&undone[view.memory][old.offset_of(element) * size], size,
                       old.offset_of(element) * size);
      return Finding();
    });
    return for_each_array([&](const gpu::Parameter& it, const View& view) -> Finding {
      const auto [front, back] = first_.guards[view.memory];
      if (!front || !back)
        return text_of("writes ", front ? "past the end" : "before the start", " of ", it.name);
      if (undone[view.memory] == launch_.memories[view.memory].bytes) return {};
      return text_of(
          "writes to the memory of ", it.name,
          it.constant || !view.writable ? ", which it may only read" : " outside its elements");
    });
  }

  Finding made_nan() const {
    Finiteness given = Finiteness::finite;
    bool poisoned = false;
    for (const HostLaunch::Argument& argument : launch_.arguments) {
      if (const auto* it = std::get_if<Scalar>(&argument))
        given = std::max(given, finiteness_of(*it));
      const auto* view = std::get_if<View>(&argument);
      if (view == nullptr || !is_inexact(view->dtype)) continue;
      const HostView old = before(*view);
      given = std::max(given, finiteness_of(old));
      for (int64_t element = view->layout.size() - 1; element >= 0 && !poisoned; --element)
        poisoned = old.is_poison(element);
    }
    return for_each_array([&](const gpu::Parameter& it, const View& view) -> Finding {
      const HostView old = before(view);
      const HostView now = after(view);
      for (int64_t element = 0, count = view.layout.size();
           is_inexact(view.dtype) && element < count; ++element) {
        const Finiteness made = finiteness_of(now.at(element));
        if (made <= given || (now.is_poison(element) && old.is_poison(element))) continue;
        return text_of("makes ", made == Finiteness::nan ? "a NaN" : "an infinity", " at ", it.name,
                       now.place_of(element),
                       poisoned && made == Finiteness::nan
                           ? ", perhaps by reading memory that nothing has written"
                           : "");
      }
      return {};
    });
  }

  Finding compare(Device device, bool exactly, const std::string& first,
                  const std::string& second) const {
    const auto other =
        launch_.run(kernel_, device, {.quiet = 1, .loop_limit = options_.loop_limit});
    return for_each_array([&](const gpu::Parameter& it, const View& view) -> Finding {
      const HostView ours = after(view);
      const HostView theirs = in(other.bytes[view.memory], view);
      const auto element = first_difference(
          ours, theirs,
          exactly || ours.bytes == theirs.bytes ? std::nullopt : std::optional(ours.largest()));
      if (!element) return {};
      return text_of("gives ", words_for(ours.at(*element)), " at ", it.name,
                     ours.place_of(*element), first, " and ", words_for(theirs.at(*element)),
                     second);
    });
  }

  Finding changed() const {
    Finding it;
    for (int run = 0; run < 2 && !it; ++run)
      it = compare(device_, true, " at first", " when it is run again, so it has a race");
    return it;
  }

  Finding differs_elsewhere() {
    for (const Device other : devices()) {
      if (other == device_ || other.engine().is_cpu()) continue;
      try {
        Finding it = compare(other, false, " on " + device_.name(), " on " + other.name());
        has_compared_devices_ = true;
        return it;
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it lacks the room, or a dtype.
      }
    }
    return {};
  }

  KernelDefinition& kernel_;
  HostLaunch& launch_;
  Device device_;
  const CheckOptions& options_;
  HostLaunch::Outcome first_;
  bool has_compared_devices_ = false;
};

}  // namespace

CheckedLaunch check_launch(KernelDefinition& kernel, HostLaunch& launch, Device device,
                           const CheckOptions& options) {
  return KernelCheck(kernel, launch, device, options).run();
}

}  // namespace ndgpu

// Checking mode: turning it on and off, its log, and its findings.
#include <fstream>
#include <set>

#include "core/error.hpp"
#include "core/file.hpp"
#include "inspect/kernel_checks.hpp"
#include "inspect/tape_checks.hpp"
#include "runtime/checker.hpp"

namespace ndgpu {
namespace {

std::mutex findings_mutex;
std::vector<std::string> findings;
std::vector<std::string> omissions;

void note_omission(std::string_view kernel, std::string_view omission) {
  std::string text = text_of(kernel, ": ", omission);
  const std::lock_guard lock(findings_mutex);
  if (omissions.size() < 1000 && !std::ranges::contains(omissions, text))
    omissions.push_back(std::move(text));
}

[[noreturn]] void report(const std::string& finding) {
  const std::lock_guard lock(findings_mutex);
  if (findings.size() < 1000) findings.push_back(finding);
  fail(ErrorKind::check, "check: ", finding);
}

bool uses_group_memory(const KernelDefinition& kernel) {
  const gpu::Tokenized tokens = gpu::tokenize(kernel.source());
  return std::ranges::any_of(std::array{"GROUP_MEMORY", "LOCAL", "__local", "local"},
                             [&](const char* word) { return tokens.mentions(word); });
}

class Checks final : public Checker, public Observer {
 public:
  explicit Checks(CheckOptions options) : options_(std::move(options)) {
    if (options_.loop_limit < 1)
      fail(ErrorKind::value, "check: the loop_limit must be positive, not ", options_.loop_limit);
    for (const std::string& path : {options_.log, options_.save}) check_path("check", path);
    if (!options_.log.empty()) log_.open(options_.log, std::ios::app);
    if (const std::error_code code(errno, std::generic_category()); !log_)
      throw FileError(text_of("check: cannot write '", options_.log, "': ", code.message()), code);
  }
  /// For settings from the environment that are wrong, which the first launch raises.
  explicit Checks(std::exception_ptr error) : error_(std::move(error)) {}

  const CheckOptions& options() const { return options_; }

  void around(StreamOrder& device, const Activity& activity,
              const std::function<void()>& work) override {
    if (activity.kind != Activity::Kind::kernel) return work();
    if (log_.is_open())
      log(device.device(), activity.name, activity.arguments(), "", lines_at(activity.sites));
    work();
    try {
      device.driver().synchronize();
    } catch (const Error& error) {
      report(text_of(activity.name, " failed: ", error.what(), "\n  recorded at ",
                     lines_at(activity.sites)));
    }
  }

  void run(Engine& engine, const Batch& batch, const std::function<void()>& launch) override {
    if (error_) std::rethrow_exception(error_);
    for (const SnippetCall& it : batch.tape.calls)
      note_omission(it.snippet->name, "a snippet's indices and loops, and its results on the CPU");
    if (const auto finding = check_tape(engine, batch, options_, launch)) report(*finding);
  }

  void launch(KernelDefinition& kernel, std::span<const KernelArgument> arguments,
              const Launch& how) override {
    if (error_) std::rethrow_exception(error_);
    const Device device(check_arguments(kernel, arguments));
    const SiteScope site;
    std::vector<const Array*> arrays;
    for (const KernelArgument& it : arguments) {
      if (it.array() != nullptr) arrays.push_back(it.array());
    }
    eval(arrays);
    device.engine().flush();
    const Unobserved hidden;
    Arrays spans;
    HostLaunch launch = copy_launch(arguments, how, spans);
    const auto where = [] { return line_at(last_site()); };
    if (log_.is_open()) {
      const auto extent = [](const char* name, const Dims& it) {
        return it.empty() ? "" : text_of(' ', name, '=', it);
      };
      log(device.name(), kernel.name(), launch.words(kernel),
          extent("size", how.size) + extent("grid", how.grid) + extent("block", how.block),
          where());
    }
    const CheckedLaunch checked = check_launch(kernel, launch, device, options_);
    for (const std::string& it : checked.omissions) note_omission(kernel.name(), it);
    if (!options_.save_all && uses_group_memory(kernel))
      note_omission(kernel.name(), "missing barriers, which `ndgpu check --races` finds");
    for (size_t i = 0; i < checked.bytes.size(); ++i) {
      if (checked.bytes[i] != launch.memories[i].bytes)
        assign(spans[i], asarray(checked.bytes[i].data(), spans[i].shape(), uint8, device));
    }
    if (!checked.bytes.empty()) device.engine().flush();
    for (const KernelArgument& it : arguments) {
      if (it.generator() != nullptr && !checked.bytes.empty()) it.generator()->take_blocks(1);
    }
    const bool saves =
        !options_.save.empty() && (checked.finding || (options_.save_all && is_new(kernel)));
    const std::string saved =
        saves ? "\n  saved in " + save_launch(options_.save, kernel, launch) : "";
    if (checked.finding)
      report(text_of(kernel.name(), ": ", *checked.finding, "\n  launched at ", where(), saved));
  }

 private:
  void log(const std::string& device, const std::string& name, const std::string& arguments,
           const std::string& shape, const std::string& lines) {
    const std::lock_guard lock(mutex_);
    log_ << device << ' ' << name << " (" << arguments << ')' << shape << " at " << lines << '\n'
         << std::flush;
  }

  bool is_new(const KernelDefinition& kernel) {
    const std::lock_guard lock(mutex_);
    return seen_.size() < 1000 && seen_.insert(kernel.name() + '\n' + kernel.source()).second;
  }

  CheckOptions options_;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::ofstream log_;
  std::set<std::string> seen_;
};

std::shared_ptr<Checks> install(const std::shared_ptr<Checks>& next) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto previous = std::static_pointer_cast<Checks>(find_checker());
  remove_observer(previous.get());
  set_checker(next);
  if (next) add_observer(next);
  poisoning += is_poisoning() == (next != nullptr) ? 2 : 1;
  return previous;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it keeps the error for later.
const bool is_on_from_the_start = []() noexcept {
  try {
    if (environment_number("NDGPU_CHECK", 0).value_or(0) == 0) return false;
    install(std::make_shared<Checks>(
        CheckOptions{.log = environment_text("NDGPU_CHECK_LOG").value_or(""),
                     .save = environment_text("NDGPU_CHECK_SAVE").value_or("")}));
  } catch (...) {
    install(std::make_shared<Checks>(std::current_exception()));
  }
  return true;
}();

}  // namespace

std::optional<CheckOptions> set_checking(std::optional<CheckOptions> options) {
  const auto next = options ? std::make_shared<Checks>(std::move(*options)) : nullptr;
  flush_all();
  const auto previous = install(next);
  return previous ? std::optional(previous->options()) : std::nullopt;
}

std::vector<std::string> take_findings() {
  const std::lock_guard lock(findings_mutex);
  return std::exchange(findings, {});
}

std::vector<std::string> take_omissions() {
  const std::lock_guard lock(findings_mutex);
  return std::exchange(omissions, {});
}

Arrays replay(const std::string& folder, MaybeDevice device, const CheckOptions& options) {
  flush_all();
  const Unobserved hidden;
  auto [kernel, launch] = load_launch(folder);
  const CheckedLaunch checked =
      check_launch(kernel.definition(), launch, or_default(device), options);
  for (const std::string& it : checked.omissions) note_omission(kernel.name(), it);
  if (checked.finding)
    report(text_of(kernel.name(), ": ", *checked.finding, "\n  replayed from ", folder));
  Arrays results;
  for (const HostLaunch::Argument& it : launch.arguments) {
    const auto* view = std::get_if<HostLaunch::View>(&it);
    if (view == nullptr) continue;
    const std::string& bytes =
        checked.bytes.empty() ? launch.memories[view->memory].bytes : checked.bytes[view->memory];
    const Array all =
        asarray(bytes.data(), {std::ssize(bytes) / itemsize(view->dtype)}, view->dtype, "cpu");
    results.emplace_back(all, view->layout, Mutability::read_only);
  }
  return results;
}

}  // namespace ndgpu

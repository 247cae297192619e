// Checks of indices, from their recording to their verdict.
#include "runtime/index_checks.hpp"

#include "core/error.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {
namespace {

constexpr int most_checks = 63;
/// The doubt that stays on what a failed check has spoilt.
constexpr Mask spoilt = bit(most_checks);

}  // namespace

std::exception_ptr IndexBounds::error_for(const Range& range) const {
  if (range.high < extent && range.low >= (wraps ? -extent : 0)) return nullptr;
  return std::make_exception_ptr(Error(
      ErrorKind::index, text_of(operation, ": ", range.high >= extent ? range.high : range.low,
                                " is out of bounds for axis ", axis, " with size ", extent)));
}

void IndexChecks::check_at_once(const IndexBounds& bounds, const Array& low, const Array& high) {
  const Array ends = engine_.blank({{2}, {1}}, int64);
  engine_.record_element_copy(low, ends.at(0));
  engine_.record_element_copy(high, ends.at(1));
  engine_.launch(
      "check indices",
      [&driver = engine_.driver(), bounds](std::span<void* const> handles, auto /*scalars*/) {
        std::array<int64_t, 2> found{};
        driver.download(found.data(), handles.front(), 0, sizeof found);
        if (const auto error = bounds.error_for({found[0], found[1]}))
          std::rethrow_exception(error);
      },
      std::array{Use{ends.storage()}});
}

void IndexChecks::add(const Array& indices, const IndexBounds& bounds, const Array& low,
                      const Array& high, const Array& positions) {
  if (turn_on(engine_).capture != nullptr) return check_at_once(bounds, low, high);
  const SiteScope site;
  std::unique_lock lock(mutex_);
  while (checks_.size() == most_checks) {
    lock.unlock();
    settle();
    lock.lock();
  }
  if ((indices.storage()->doubts & spoilt) != 0) {
    // If the indices hold an error, `positions` inherits it, and `ranges_` must not.
    lock.unlock();
    if (!engine_.try_compute(*indices.storage())) return;
    indices.storage()->doubts &= ~spoilt;
    return add(indices, bounds, low, high, positions);
  }
  if (!ranges_) ranges_ = engine_.blank({{2 * most_checks}, {1}}, int64);
  const int check = static_cast<int>(checks_.size());
  engine_.record_element_copy(low, ranges_->at(2 * check));
  engine_.record_element_copy(high, ranges_->at(2 * check + 1));
  checks_.push_back({bounds, get_thread_number()});
  has_pending_checks_ = true;
  const bool whole = indices.dtype() == indices.storage()->dtype &&
                     indices.size() == indices.storage()->size && is_dense(indices.layout());
  recorder_.watch(*positions.storage(), bit(check), whole ? indices.storage() : nullptr, check);
}

void IndexChecks::settle() {
  const SiteScope site;
  std::unique_lock lock(mutex_);
  if (checks_.empty()) return;
  // The flush may be long, so it runs without the lock, where it can be interrupted.
  const Array ranges = *ranges_;
  lock.unlock();
  engine_.try_compute(*ranges.storage());
  lock.lock();
  if (!checks_.empty()) settle_locked();
}

void IndexChecks::settle_locked() {
  std::array<Range, most_checks> ranges{};
  std::array<std::exception_ptr, most_checks> errors;
  Mask failed = 0;
  std::exception_ptr lost;
  try {
    std::array<int64_t, 2 * most_checks> ends{};
    engine_.copy_out(ends.data(), *ranges_->storage(), 0, 2 * std::ssize(checks_));
    for (size_t check = 0; check < checks_.size(); ++check)
      ranges[check] = {ends[2 * check], ends[2 * check + 1]};
  } catch (const Error&) {
    lost = std::current_exception();
  }
  for (int check = 0; check < std::ssize(checks_); ++check) {
    errors[check] = lost ? lost : checks_[check].bounds.error_for(ranges[check]);
    if (!errors[check]) continue;
    failed |= bit(check);
    defer_error(checks_[check].thread, errors[check]);
  }
  const auto launches = engine_.hold_launches();
  recorder_.settle([&](Storage& storage) {
    const Mask doubts = storage.doubts;
    if ((doubts & failed) != 0) storage.set_error(errors[std::countr_zero(doubts & failed)]);
    storage.doubts = (doubts & (failed | spoilt)) != 0 ? spoilt : 0;
    if (storage.measured_by != none && failed == 0) storage.set_range(ranges[storage.measured_by]);
  });
  if (failed != 0) ranges_.reset();
  checks_.clear();
  has_pending_checks_ = false;
}

void IndexChecks::validate_storage(Storage& storage) {
  settle();
  raise_deferred_execution_error();
  if ((storage.doubts & spoilt) == 0) return;
  engine_.flush(std::array{&storage});
  storage.doubts &= ~spoilt;  // It has been overwritten since.
}

}  // namespace ndgpu

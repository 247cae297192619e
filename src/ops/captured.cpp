// Finds the recording that suits a call of a captured function, and fits the arguments to it.
#include "ndgpu/capture.hpp"
#include "ops/compose.hpp"
#include "runtime/capture.hpp"
#include "runtime/checker.hpp"

namespace ndgpu {
namespace {

/// A recording takes each argument as a whole private storage.
bool is_whole(const Array& x) {
  const Storage& storage = *x.storage();
  return x.size() == storage.size && x.dtype() == storage.dtype && !storage.is_shared() &&
         (is_c_layout(x.layout()) || is_dense(x.layout()));
}

Array private_copy(const Array& x) {
  Array copy = ops::record_copy(x, is_whole(x) ? x.layout() : dense_like(x.layout()), x.dtype(),
                                x.mutability());
  if (x.size() != 0) eval(copy);
  return copy;
}

bool meet(const Array& a, const Array& b) {
  if (a.storage() != b.storage()) return a.device().engine().overlap(*a.storage(), *b.storage());
  return a.dtype() != b.dtype() || may_overlap(a.layout(), b.layout());
}

/// Whether the argument's storage reaches the function by another way too. Throws if that could
/// show, which a recording cannot follow.
bool is_repeated(const Capture& capture, const Arrays& arguments, size_t position) {
  const Array& it = arguments[position];
  const std::optional<bool> written_outside = capture.writes(*it.storage());
  bool repeated = written_outside.has_value();
  bool shows = repeated && (*written_outside || capture.writes(position));
  for (size_t other = 0; other < position; ++other) {
    repeated |= arguments[other].storage() == it.storage();
    shows |= (capture.writes(other) || capture.writes(position)) && meet(it, arguments[other]);
  }
  if (shows) {
    fail(ErrorKind::value, "capture: array argument ", position,
         " shares memory with another array that the ",
         "function uses, and one of them is written; pass a copy");
  }
  return repeated;
}

/// The index in the dense `layout` of the element at `offset`.
Dims unravel_offset(const Layout& layout, int64_t offset) {
  Dims index = layout.shape;
  for (int axis = 0; axis < layout.rank(); ++axis)
    index[axis] = offset / layout.strides[axis] % layout.shape[axis];
  return index;
}

/// The layout of the elements of `original` that `view` takes from its dense `copy`. Nothing if no
/// strides express that, as after a reshape that would have copied `original`.
std::optional<Layout> rebase_layout(const Layout& view, const Layout& copy,
                                    const Layout& original) {
  const Dims first = unravel_offset(copy, view.offset);
  Dims lowest = first;
  Dims highest = first;
  Layout rebased{view.shape, Dims::filled(view.rank(), 0), original.offset};
  for (int axis = 0; axis < copy.rank(); ++axis)
    rebased.offset += first[axis] * original.strides[axis];
  for (int view_axis = 0; view_axis < view.rank(); ++view_axis) {
    if (view.shape[view_axis] == 1) continue;
    const Dims second = unravel_offset(copy, view.offset + view.strides[view_axis]);
    for (int axis = 0; axis < copy.rank(); ++axis) {
      const int64_t step = second[axis] - first[axis];
      rebased.strides[view_axis] += step * original.strides[axis];
      (step < 0 ? lowest : highest)[axis] += step * (view.shape[view_axis] - 1);
      if (lowest[axis] < 0 || highest[axis] >= copy.shape[axis]) return {};
    }
  }
  return rebased;
}

/// `result`, a view of `copy`, as the same view of `argument`.
Array rebase_view(const Array& result, const Array& copy, const Array& argument) {
  const auto view_argument = [&](Layout layout) {
    return hold(*argument.storage(), std::move(layout), result.dtype(), result.mutability());
  };
  Layout original = argument.layout();
  const int64_t byte_offset = std::exchange(original.offset, 0) * itemsize(argument.dtype());
  if (same_elements(original, copy.layout()) && byte_offset % itemsize(result.dtype()) == 0) {
    Layout shifted = result.layout();
    shifted.offset += byte_offset / itemsize(result.dtype());
    return view_argument(std::move(shifted));
  }
  if (itemsize(result.dtype()) > itemsize(argument.dtype()))
    return {result, result.layout(), Mutability::read_only};
  // An element is taken as an axis of the result's elements, such as a complex number's parts.
  const int64_t part_count = itemsize(argument.dtype()) / itemsize(result.dtype());
  const auto split_elements = [&](Layout layout) {
    for (int64_t& stride : layout.strides) stride *= part_count;
    layout.offset *= part_count;
    layout.shape.push_back(part_count);
    layout.strides.push_back(1);
    return layout;
  };
  auto rebased = rebase_layout(result.layout(), split_elements(copy.layout()),
                               split_elements(argument.layout()));
  return rebased ? view_argument(std::move(*rebased)) : result;
}

/// Gives the arguments what was written to their copies. A result that is a view of a copy becomes
/// a view of the argument.
void write_back(const Capture& capture, const Arrays& arguments, const Arrays& copies,
                Arrays& results) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (copies[i].storage() == arguments[i].storage()) continue;
    if (capture.writes(i)) assign(arguments[i], copies[i]);
    for (Array& it : results) {
      if (it.storage() == copies[i].storage() && it.size() != 0)
        it = rebase_view(it, copies[i], arguments[i]);
    }
  }
}

}  // namespace

struct Recordings::Cache {
  struct Recording {
    std::shared_ptr<const Capture> capture;
    std::shared_ptr<const void> rest;
  };
  std::mutex mutex;
  LruCache<Recording> recordings{32};
};

Recordings::Recordings() : cache_(std::make_shared<Cache>()) {}

Recordings::Outcome Recordings::call(const Arrays& arguments, std::string_view variant,
                                     const std::function<Outcome(const Arrays&)>& function,
                                     const Guard& guard) const {
  if (chosen_capture() != nullptr || checker()) return function(arguments);
  Arrays fitted;
  fitted.reserve(arguments.size());
  std::string key;
  key.reserve(64 * arguments.size() + variant.size() + 16);
  // New arrays go to the default device.
  append_key(key, std::array{std::bit_cast<size_t>(&default_device().engine()), arguments.size()});
  for (const Array& given : arguments) {
    const Array& it = fitted.emplace_back(is_whole(given) ? given : private_copy(given));
    append_key(key, it.storage()->engine);
    append_key(key, std::array{it.ndim(), static_cast<int>(it.dtype()),
                               static_cast<int>(it.mutability())});
    append_key<int64_t>(key, it.shape());
    append_key<int64_t>(key, it.layout().strides);
  }
  key += variant;
  std::unique_lock lock(cache_->mutex);
  const Cache::Recording* found = cache_->recordings.find(key);
  Cache::Recording recording = found != nullptr ? *found : Cache::Recording{};
  lock.unlock();

  const bool known = recording.capture && (!guard || guard(recording.rest.get())) &&
                     recording.capture->is_current();
  for (size_t i = 0; i < arguments.size(); ++i) {
    // While it is recorded, an argument must not be mistaken for an array from outside.
    const bool copies = !known || is_repeated(*recording.capture, arguments, i);
    if (copies && fitted[i].storage() == arguments[i].storage())
      fitted[i] = private_copy(arguments[i]);
  }
  Arrays results;
  bool is_replayable = true;
  if (known) {
    results = recording.capture->replay(fitted);
  } else {
    const auto record = [&] {
      Outcome outcome = function(fitted);
      recording.rest = std::move(outcome.rest);
      is_replayable = outcome.is_replayable;
      return std::move(outcome.arrays);
    };
    recording.capture = std::make_shared<Capture>(fitted, record, results);
    for (size_t i = 0; i < arguments.size(); ++i) is_repeated(*recording.capture, arguments, i);
    is_replayable &= recording.capture->is_replayable();
    lock.lock();
    // What makes way is let go of outside the lock, since that may call back into Python.
    const auto displaced =
        cache_->recordings.put(std::move(key), is_replayable ? recording : Cache::Recording{});
    lock.unlock();
  }
  write_back(*recording.capture, arguments, fitted, results);
  return {std::move(results), std::move(recording.rest), is_replayable};
}

}  // namespace ndgpu

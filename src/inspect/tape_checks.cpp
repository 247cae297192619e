// Runs a tape aside, and compares what comes of it.
#include "inspect/tape_checks.hpp"

#include <cmath>

#include "core/error.hpp"
#include "inspect/elements.hpp"

namespace ndgpu {
namespace {

using Finding = std::optional<std::string>;
using Contents = std::vector<std::string>;

std::vector<std::string*> pointers_to(Contents& contents) {
  std::vector<std::string*> pointers;
  for (std::string& it : contents) pointers.push_back(&it);
  return pointers;
}

/// The only entry of a tape, with its storages before and after it.
class Operation {
 public:
  Operation(const Tape& tape, Contents before, const std::string& after)
      : tape_(tape),
        entry_(tape.entries.front()),
        before_(std::move(before)),
        out_(entry_.primitive == Primitive::scatter ? HostView::whole(after, entry_.out.dtype)
                                                    : view_of(entry_.out, after)) {
    // Each result of a reduction is looked at once.
    for (int axis = 0; axis < out_.layout.rank(); ++axis) {
      if (out_.layout.strides[axis] == 0) out_.layout.shape[axis] = 1;
    }
  }

  Finding find_nan() const {
    const bool moves =
        entry_.op == Op::where || (entry_.op == Op::copy && entry_.in[0].dtype == entry_.out.dtype);
    if (!is_inexact(entry_.out.dtype) || moves || entry_.primitive == Primitive::sort) return {};
    const bool each = entry_.primitive == Primitive::map;
    std::optional<Finiteness> given;
    for (int64_t element = 0, count = out_.layout.size(); element < count; ++element) {
      const Finiteness made = finiteness_of(out_.at(element));
      if (made == Finiteness::finite) continue;
      if (each || !given) given = worst_input(each ? std::optional(element) : std::nullopt);
      if (made <= *given) continue;
      std::string from;
      bool poisoned = !each && out_.is_poison(element);
      for (const Access& it : tape_.inputs(entry_)) {
        if (each) from += (from.empty() ? " from " : " and ") + words_for(input(it, element));
        for (int64_t at = each ? element : 0;
             is_array_of_floats(it) && at < (each ? element + 1 : view_of(it).layout.size()); ++at)
          poisoned |= view_of(it).is_poison(at);
      }
      return text_of(
          name_of(entry_, tape_),
          poisoned ? " reads memory that nothing has written,"
                   : text_of(" makes ", made == Finiteness::nan ? "a NaN" : "an infinity", from),
          " at element ", out_.place_of(element));
    }
    return {};
  }

  Finding compare_with_cpu(const std::string& device) const {
    // These depend on the last bit of something, or on what C leaves open.
    const bool truncates =
        is_integer(entry_.out.dtype) &&
        (is_inexact(entry_.dtype) || is_inexact(tape_.inputs(entry_)[0].dtype)) &&
        !is_ranking(entry_.op) && entry_.primitive != Primitive::argsort;
    if (entry_.op == Op::snippet || truncates ||
        (row_of(entry_.op).rule == TypeRule::random && is_inexact(entry_.dtype)) ||
        (entry_.primitive == Primitive::scatter && entry_.op == Op::copy)) {
      return {};
    }
    static auto* const cpu = new Engine;
    Contents theirs = before_;
    if (entry_.primitive == Primitive::product && !is_taken_by(*cpu)) return {};
    {
      const auto lock = cpu->hold_launches();
      cpu->run_aside(tape_, pointers_to(theirs));
    }
    const HostView expected{theirs.front(), out_.dtype, out_.layout};
    const auto element =
        expected.bytes == out_.bytes ? std::nullopt : first_difference(out_, expected, scale());
    if (!element) return {};
    return text_of(name_of(entry_, tape_), " gives ", words_for(out_.at(*element)), " on ", device,
                   " and ", words_for(expected.at(*element)), " on the CPU, at element ",
                   out_.place_of(*element));
  }

 private:
  HostView view_of(const Access& access, std::string_view bytes) const {
    return {bytes, access.dtype, tape_.views[access.view]};
  }
  HostView view_of(const Access& access) const { return view_of(access, before_[access.source]); }
  static bool is_array_of_floats(const Access& it) {
    return it.kind == AccessKind::array && is_inexact(it.dtype);
  }

  bool is_taken_by(Engine& cpu) const {
    const library::Blas* blas = cpu.libraries().blas();
    return blas != nullptr && blas->takes(entry_.dtype, false) && blas->takes(entry_.dtype, true);
  }

  Scalar input(const Access& it, int64_t element) const {
    if (it.kind == AccessKind::scalar) return decode(&tape_.scalars[it.source], it.dtype);
    return it.kind == AccessKind::index
               ? HostView{{}, int64, tape_.views[it.view]}.offset_of(element)
               : view_of(it).at(element);
  }

  /// At one element, or among them all.
  Finiteness worst_input(std::optional<int64_t> element) const {
    Finiteness worst = Finiteness::finite;
    if (entry_.primitive == Primitive::scatter)
      worst = finiteness_of(HostView::whole(before_.front(), entry_.out.dtype));
    for (const Access& it : tape_.inputs(entry_)) {
      if (it.kind == AccessKind::array && !element) {
        worst = std::max(worst, finiteness_of(view_of(it)));
      } else if (it.kind != AccessKind::array || !view_of(it).is_poison(*element)) {
        worst = std::max(worst, finiteness_of(input(it, element.value_or(0))));
      }
    }
    return worst;
  }

  /// The size that rounding errors go by, where a result may be far smaller than what it comes
  /// from.
  double scale() const {
    if (entry_.primitive == Primitive::map)
      return row_of(entry_.op).rule == TypeRule::special || is_complex(entry_.dtype) ? 1 : 0;
    double size = std::sqrt(static_cast<double>(tape_.views[entry_.out.view].size()) /
                            static_cast<double>(out_.layout.size()));
    for (const Access& it : entry_.inputs())
      size *= is_array_of_floats(it) ? HostView::whole(before_[it.source], it.dtype).largest() : 1;
    return std::max(size, out_.largest());
  }

  const Tape& tape_;
  const Entry& entry_;
  Contents before_;
  HostView out_;
};

class TapeCheck {
 public:
  TapeCheck(Engine& engine, const Batch& batch, const CheckOptions& options)
      : engine_(engine),
        batch_(batch),
        tape_(batch.tape),
        options_(options),
        loose_(tape_.storages.size()),
        unsteady_(tape_.storages.size()),
        writers_(tape_.storages.size(), none) {}

  Finding run(const std::function<void()>& launch) {
    const bool sound = std::ranges::none_of(batch_.storages, &Storage::has_error);
    Contents start;
    Contents alone;
    {
      const Unobserved hidden;
      check_guards("before");
      if (sound && (options_.nans || options_.cross_check || options_.repeat)) {
        alone = start = download(&TapeStorage::exists);
        run_entry_by_entry(alone);
      }
    }
    launch();
    const Unobserved hidden;
    check_guards("by");
    const Contents fused = start.empty() ? start : download(&TapeStorage::kept);
    if (options_.cross_check) compare(fused, alone, loose_, "fused", "alone");
    if (options_.repeat && !start.empty()) {
      engine_.run_aside(tape_, pointers_to(start));
      compare(fused, start, unsteady_, "at first", "when it is run again");
    }
    if (engine_.pool().poison_freed())
      note("freed memory was written, before the work", tape_.entries.front());
    return finding_;
  }

 private:
  void note(const Finding& text, const Entry& entry) {
    if (text && !finding_) finding_ = text_of(*text, "\n  recorded at ", line_at(entry.site));
  }

  void check_guards(const char* when) {
    for (size_t number = 0; number < batch_.storages.size(); ++number) {
      const Storage& it = *batch_.storages[number];
      if (engine_.pool().is_guard_intact(it.buffer)) continue;
      const auto uses = [&](const Entry& entry) {
        return entry.out.source == number ||
               std::ranges::any_of(tape_.inputs(entry), [&](const Access& in) {
                 return in.kind == AccessKind::array && in.source == number;
               });
      };
      const auto found = std::ranges::find_if(tape_.entries, uses);
      const Entry& entry = found != tape_.entries.end() ? *found : tape_.entries.back();
      note(text_of("memory past the end of an array of ", it.size, ' ', it.dtype, " was written, ",
                   when, ' ', name_of(entry, tape_)),
           entry);
    }
  }

  Contents download(bool TapeStorage::* wanted) const {
    Contents contents(batch_.storages.size());
    for (size_t number = 0; number < contents.size(); ++number) {
      const Storage& it = *batch_.storages[number];
      if (!(tape_.storages[number].*wanted) || it.buffer.handle == nullptr) continue;
      contents[number].resize(it.bytes());
      engine_.pool().order().use(it.buffer.handle, false);
      engine_.driver().download(contents[number].data(), it.buffer.handle, 0, it.bytes());
    }
    return contents;
  }

  void run_entry_by_entry(Contents& contents) {
    const auto [needed, last_use] = find_liveness(tape_);
    std::vector<int> numbers;
    for (int position = 0; position < std::ssize(needed); ++position) {
      if (!needed[position]) continue;
      Tape single = extract_entries(tape_, {&position, 1}, numbers);
      const Entry& entry = tape_.entries[position];
      const int out = entry.out.source;
      const bool in_pieces = contents[out].empty() && !covers_storage(entry, tape_);
      if (in_pieces)
        contents[out].assign(single.storages[0].size * itemsize(single.storages[0].dtype), poison);
      const bool rounds = entry.primitive != Primitive::map &&
                          entry.primitive != Primitive::gather &&
                          (is_inexact(entry.dtype) || entry.op == Op::snippet);
      loose_[out] = loose_[out] || rounds;
      unsteady_[out] = unsteady_[out] ||
                       (entry.primitive == Primitive::scatter && (rounds || entry.op == Op::copy));
      writers_[out] = position;
      Contents own;
      for (const int number : numbers) {
        single.storages[own.size()].exists = !contents[number].empty();
        single.storages[own.size()].kept = true;
        own.push_back(contents[number]);
        loose_[out] = loose_[out] || loose_[number] || unsteady_[number];
        unsteady_[out] = unsteady_[out] || unsteady_[number];
      }
      std::vector<std::string*> pointers = pointers_to(own);
      pointers.front() = &contents[out];
      engine_.run_aside(single, pointers);
      const Operation operation(single, std::move(own), contents[out]);
      if (options_.nans && !finding_) note(operation.find_nan(), entry);
      if (options_.cross_check && !finding_ && !engine_.is_cpu())
        note(operation.compare_with_cpu(engine_.name()), entry);
      for (const int number : numbers) {
        if (last_use[number] == position && !tape_.storages[number].kept)
          contents[number] = std::string();
      }
    }
  }

  void compare(const Contents& a, const Contents& b, const std::vector<bool>& excused,
               const char* first, const char* second) {
    for (size_t number = 0; number < a.size(); ++number) {
      if (writers_[number] == none || excused[number] || a[number].empty()) continue;
      const HostView ours = HostView::whole(a[number], tape_.storages[number].dtype);
      const HostView theirs = HostView::whole(b[number], ours.dtype);
      const auto element = first_difference(ours, theirs, {});
      const Entry& entry = tape_.entries[writers_[number]];
      if (!element) continue;
      note(text_of(name_of(entry, tape_), " gives ", words_for(ours.at(*element)), ' ', first,
                   " and ", words_for(theirs.at(*element)), ' ', second, ", at element ", *element,
                   " of its memory"),
           entry);
    }
  }

  Engine& engine_;
  const Batch& batch_;
  const Tape& tape_;
  const CheckOptions& options_;
  /// For each storage: whether fusion may change its bits, whether timing may, and its last writer.
  std::vector<bool> loose_;
  std::vector<bool> unsteady_;
  std::vector<int> writers_;
  Finding finding_;
};

}  // namespace

std::optional<std::string> check_tape(Engine& engine, const Batch& batch,
                                      const CheckOptions& options,
                                      const std::function<void()>& launch) {
  return TapeCheck(engine, batch, options).run(launch);
}

}  // namespace ndgpu

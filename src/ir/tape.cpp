// Facts derived from a whole tape.
#include "ir/tape.hpp"

#include <unordered_map>

#include "ir/kernel.hpp"

namespace ndgpu {

Tape extract_entries(const Tape& whole, std::span<const int> indices, std::vector<int>& storages) {
  Tape tape;
  storages.clear();
  std::unordered_map<int, int> view_numbers;
  std::unordered_map<int, int> storage_numbers;
  const auto renumber = [&](Access& access) {
    if (access.kind == AccessKind::scalar) {
      tape.scalars.push_back(whole.scalars[access.source]);
      access.source = tape.scalars.size() - 1;
      return;
    }
    const auto [view, is_new_view] = view_numbers.try_emplace(access.view, tape.views.size());
    if (is_new_view) tape.views.push_back(whole.views[access.view]);
    access.view = view->second;
    if (access.kind == AccessKind::index) return;
    const auto [storage, is_new_storage] =
        storage_numbers.try_emplace(access.source, storages.size());
    if (is_new_storage) {
      storages.push_back(access.source);
      tape.storages.push_back(whole.storages[access.source]);
    }
    access.source = storage->second;
  };
  for (const int index : indices) {
    Entry& entry = tape.entries.emplace_back(whole.entries[index]);
    tape.origins.push_back(whole.origins[index]);
    renumber(entry.out);
    for (int i = 0; i < entry.input_count; ++i) renumber(entry.in[i]);
    if (entry.op != Op::snippet) continue;
    const SnippetCall& call = whole.calls[std::exchange(entry.call, tape.calls.size())];
    for (Access& input : tape.calls.emplace_back(call).inputs) renumber(input);
  }
  return tape;
}

std::string name_of(const Entry& entry, const Tape& tape) {
  if (entry.op == Op::snippet) return tape.calls[entry.call].snippet->name;
  const std::string op(row_of(entry.op).name);
  switch (entry.primitive) {
    case Primitive::map:
      return entry.op != Op::copy ? op : entry.in[0].kind == AccessKind::scalar ? "fill" : "copy";
    case Primitive::reduce:
      return is_ranking(entry.op)     ? (entry.op == Op::precedes ? "argmin" : "argmax")
             : entry.op != Op::add    ? op + ".reduce"
             : entry.input_count == 3 ? "contract"
                                      : "sum";
    case Primitive::scan: return op + ".accumulate";
    case Primitive::gather: return "gather";
    case Primitive::scatter: return op + ".at";
    case Primitive::sort: return "sort";
    case Primitive::argsort: return "argsort";
    default: return "matmul";
  }
}

Liveness find_liveness(const Tape& tape) {
  Liveness it{std::vector<bool>(tape.entries.size()), std::vector<int>(tape.storages.size(), none)};
  for (int position = static_cast<int>(tape.entries.size()) - 1; position >= 0; --position) {
    const Entry& entry = tape.entries[position];
    if (!tape.storages[entry.out.source].kept && it.last_use[entry.out.source] == none) continue;
    it.needed[position] = true;
    for (const Access& input : tape.inputs(entry)) {
      if (input.kind != AccessKind::array) continue;
      it.last_use[input.source] = std::max(it.last_use[input.source], position);
    }
  }
  return it;
}

}  // namespace ndgpu

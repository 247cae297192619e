// Writes a profile out.
#include "inspect/profile_text.hpp"

#include <cmath>
#include <iomanip>

#include "core/error.hpp"

namespace ndgpu {
namespace {

/// With three digits, in the largest of these units that leaves one before the point.
std::string in_units(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const int decimals = value >= 99.95 || (unit == units.begin() && **unit == 'B') ? 0
                       : value >= 9.995                                           ? 1
                                                                                  : 2;
  return text_of(std::fixed, std::setprecision(decimals), value, ' ', *unit);
}

std::string percent(std::optional<double> share) {
  return share ? text_of(std::fixed, std::setprecision(0), 100 * *share, '%') : "-";
}

/// "/a/b.py:3, /a/b.py:7" as "b.py:3,7".
std::string shortened(std::string_view lines) {
  std::string text;
  std::string_view file;
  while (!lines.empty()) {
    std::string_view line = lines.substr(0, lines.find(", "));
    lines.remove_prefix(std::min(line.size() + 2, lines.size()));
    line.remove_prefix(line.rfind('/') + 1);
    const size_t colon = line.rfind(':');
    const bool same = colon != std::string_view::npos && line.substr(0, colon) == file;
    text += same ? text_of(',', line.substr(colon + 1)) : text_of(text.empty() ? "" : " ", line);
    file = line.substr(0, colon);
  }
  return text;
}

std::string json_of(std::string_view text) {
  std::string quoted = "\"";
  for (const char it : text) {
    const bool plain = static_cast<unsigned char>(it) >= ' ' && it != '"' && it != '\\';
    quoted += plain ? std::string(1, it)
                    : text_of("\\u", std::hex, std::setw(4), std::setfill('0'), int{it});
  }
  return quoted + '"';
}

}  // namespace

std::string table_of(std::span<const ProfileRow> rows) {
  using Cells = std::array<std::string, 11>;
  constexpr size_t first_text = 8;
  std::vector<Cells> table{{"time", "calls", "each", "bytes", "bandwidth", "registers", "spills",
                            "occupancy", "device", "what", "lines"}};
  const auto time = [](double seconds) { return in_units(1e6 * seconds, {"us", "ms", "s"}); };
  const auto number = [](std::optional<std::int64_t> it) { return it ? text_of(*it) : "-"; };
  for (const ProfileRow& it : rows) {
    const auto calls = static_cast<double>(it.calls);
    table.push_back({time(it.seconds), text_of(it.calls), time(it.seconds / calls),
                     it.bytes != 0
                         ? in_units(static_cast<double>(it.bytes) / calls, {"B", "kB", "MB", "GB"})
                         : "-",
                     percent(it.bandwidth_share), number(it.registers), number(it.spill_bytes),
                     percent(it.occupancy), it.device,
                     it.kind == "kernel" ? it.name : '[' + it.name + ']', shortened(it.lines)});
  }
  std::string text;
  std::array<size_t, std::tuple_size_v<Cells>> widths{};
  for (const Cells& cells : table) {
    for (size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  for (const Cells& cells : table) {
    for (size_t i = 0; i + 1 < cells.size(); ++i)
      text += text_of(i < first_text ? std::right : std::left,
                      std::setw(static_cast<int>(widths[i])), cells[i], "  ");
    text += cells.back() + '\n';
  }
  return text;
}

std::string trace_of(const ProfileData& data) {
  std::string text =
      R"({"traceEvents": [{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "ndgpu"}})";
  for (size_t track = 0; track < data.tracks.size(); ++track) {
    text +=
        text_of(",\n", R"({"ph": "M", "pid": 1, "tid": )", track + 2,
                R"(, "name": "thread_name", "args": {"name": )", json_of(data.tracks[track]), "}}");
  }
  for (const ProfileData::Event& it : data.events) {
    const ProfileRow& row = data.rows[it.row];
    // Slices that touch must not overlap once they are rounded.
    const auto start = static_cast<double>(std::llround(1e9 * std::max(it.start, 0.0)));
    const auto end = static_cast<double>(std::llround(1e9 * std::max(it.start + it.seconds, 0.0)));
    text += text_of(",\n", R"({"ph": "X", "pid": 1, "tid": )", it.track + 2, std::fixed,
                    std::setprecision(3), R"(, "ts": )", start / 1e3, R"(, "dur": )",
                    std::max(end - start - 1, 0.0) / 1e3, R"(, "cat": )", json_of(row.kind),
                    R"(, "name": )", json_of(row.name), R"(, "args": {"lines": )",
                    json_of(row.lines), "}}");
  }
  return text + "]}\n";
}

}  // namespace ndgpu

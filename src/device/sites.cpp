// Numbers the lines of the user's program.
#include "device/sites.hpp"

#include <limits>
#include <map>
#include <mutex>
#include <variant>
#include <vector>

#include "device/observer.hpp"
#include "driver/host/call_stack.hpp"

namespace ndgpu {
namespace {

/// Callers become text only when a report needs that.
using Place = std::variant<std::string, Callers>;

struct Table {
  std::mutex mutex;
  std::function<std::string()> finder;
  std::map<Place, Site> numbers;
  std::vector<Place> places{"an unknown line"};
};

Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

thread_local Site last = 0;
thread_local int scopes = 0;

}  // namespace

void find_site() {
  if (scopes != 0) return;
  Table& it = table();
  const std::string line = it.finder ? it.finder() : "";
  const Place place = line.empty() ? Place(find_callers()) : line;
  const std::lock_guard lock(it.mutex);
  if (const auto found = it.numbers.find(place); found != it.numbers.end()) {
    last = found->second;
  } else if (it.places.size() > std::numeric_limits<Site>::max()) {
    last = 0;
  } else {
    last = it.numbers[place] = static_cast<Site>(it.places.size());
    it.places.push_back(place);
  }
}

Site last_site() { return last; }

std::string line_at(Site site) {
  const std::lock_guard lock(table().mutex);
  Place& place = table().places[site];
  if (const auto* callers = std::get_if<Callers>(&place)) place = line_of(*callers);
  return std::get<std::string>(place);
}

std::string lines_at(std::span<const Site> sites) {
  std::string text;
  for (const Site site : sites) {
    const std::string line = line_at(site) + ", ";
    if (!(", " + text).contains(", " + line)) text += line;
  }
  return text.empty() ? line_at(0) : text.substr(0, text.size() - 2);
}

void set_site_finder(std::function<std::string()> finder) { table().finder = std::move(finder); }

SiteScope::SiteScope() {
  note_site();
  scopes += 1;
}

SiteScope::~SiteScope() { scopes -= 1; }

}  // namespace ndgpu

// The lines of the user's program that work comes from. They are found only while it is observed.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace ndgpu {

/// 0 is none. Lines past the first 65,535 get that too.
using Site = std::uint16_t;

/// Finds where this thread was called from. It may call into Python, so no lock may be held.
void find_site();
/// The site that this thread last found.
Site last_site();
std::string line_at(Site site);
/// Such as "a.py:3, a.py:7".
std::string lines_at(std::span<const Site> sites);
void set_site_finder(std::function<std::string()> finder);

/// Finds the site, then keeps it while a lock is held over calls that would look again.
class SiteScope {
 public:
  SiteScope();
  SiteScope(const SiteScope&) = delete;
  SiteScope& operator=(const SiteScope&) = delete;
  ~SiteScope();
};

}  // namespace ndgpu

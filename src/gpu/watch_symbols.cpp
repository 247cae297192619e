// Reads the declarations of a user's kernel, and follows the assignments to its pointers.
#include "gpu/watch_symbols.hpp"

#include <algorithm>
#include <ranges>

namespace ndgpu::gpu {
namespace {

using Kind = Symbol::Kind;

/// In a set of regions, it stands for memory that the analysis cannot trace.
constexpr int untraced_region = 63;
constexpr Mask untraced = bit(untraced_region);

bool is_one_of(std::string_view token, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, token);
}

}  // namespace

size_t find_expression_end(const PaddedTokens& tokens, size_t first) {
  size_t index = first;
  while (index < tokens.size() && !is_one_of(tokens[index], {",", ";", ")", "]", "}"}))
    index = (is_one_of(tokens[index], {"(", "[", "{"}) ? closing(tokens, index) : index) + 1;
  return std::min(index, tokens.size());
}

bool is_member(const PaddedTokens& tokens, size_t index) {
  if (index == 0) return false;
  return tokens[index - 1] == "." || (index >= 3 && tokens[index - 1] == ">" &&
                                      tokens[index - 2] == "-" && tokens[index - 3] != "-");
}

bool is_statement_keyword(std::string_view token) {
  return is_one_of(token, {"return", "else", "do", "case", "goto", "sizeof"});
}

SymbolTable::SymbolTable(std::string_view source, const Tokenized& tokens, const Signature& kernel)
    : tokens_(tokens), code_(tokens.code, source) {
  read_statements(0, code_.size());
  assign_regions(source, kernel);
  find_targets();
}

const Symbol* SymbolTable::find(size_t index) const {
  if (is_member(code_, index)) return nullptr;
  for (const Symbol& it : symbols_ | std::views::reverse) {
    if (it.name == code_[index] && it.declarator <= index && index < it.scope_end) return &it;
  }
  return nullptr;
}

const Symbol* SymbolTable::find_unique(std::string_view name) const {
  return std::ranges::count(symbols_, name, &Symbol::name) == 1
             ? &*std::ranges::find(symbols_, name, &Symbol::name)
             : nullptr;
}

bool SymbolTable::is_in_function(size_t index) const {
  return std::ranges::any_of(bodies_,
                             [&](auto body) { return body[0] < index && index < body[1]; });
}

void SymbolTable::read_statements(size_t first, size_t end) {
  for (size_t index = first; index < end; ++index) {
    if (index == first || is_one_of(code_[index - 1], {";", "}"}))
      index = read_declaration(index, end, false);
    if (index >= end || !is_one_of(code_[index], {"(", "{"})) continue;
    const size_t close = closing(code_, index);
    if (close + 1 < end && code_[index] == "(") {
      const bool has_block = code_[close + 1] == "{";
      const size_t scope_end =
          has_block ? closing(code_, close + 1) : find_expression_end(code_, close + 1);
      if (is_in_function(index) && code_[index - 1] == "for") {
        read_declaration(index + 1, scope_end, false);
      } else if (has_block && !is_in_function(index)) {
        for (size_t start = index; start < close; start = find_expression_end(code_, start + 1))
          read_declaration(start + 1, scope_end, true);
        bodies_.push_back({close + 1, scope_end});
      }
    } else if (code_[index] == "{") {
      read_statements(index + 1, std::min(close, end));
    }
    index = close;
  }
}

/// Returns the index of the token after the declaration, or `first` if none starts there.
size_t SymbolTable::read_declaration(size_t first, size_t scope_end, bool is_parameter) {
  if (is_statement_keyword(code_[first]) || code_[first] == "typedef" ||
      !is_identifier(code_[first]) || (!is_parameter && find(first) != nullptr))
    return first;
  Symbol symbol{.name = {}, .scope_end = scope_end};
  size_t index = first;
  for (bool has_type = false;; has_type = true) {
    int star_count = 0;
    for (; index + 1 < code_.size() && (code_[index] == "*" || is_identifier(code_[index]));
         ++index) {
      const std::string_view word = code_[index];
      star_count += word == "*" ? 1 : 0;
      if (is_one_of(word, {"GLOBAL", "__global"})) symbol.space = AddressSpace::global;
      if (is_one_of(word, {"LOCAL", "GROUP_MEMORY", "__local", "__shared__"}))
        symbol.space = AddressSpace::local;
      if (is_one_of(word, {"WIDE", "ARRAY", "__attribute__", "__align__"}) &&
          code_[index + 1] == "(")
        index = closing(code_, index + 1);
    }
    if (index >= code_.size() || !is_identifier(code_[index - 1]) ||
        (!has_type && index < first + 2) || !is_one_of(code_[index], {"=", ";", ",", "[", ")"}))
      return has_type ? index - 1 : first;
    symbol.declarator = index - 1;
    index = read_declarator(symbol, star_count, is_parameter);
    if (is_parameter || index >= code_.size() || code_[index] != ",") return index;
    ++index;
  }
}

/// Returns the index of the token after the declarator and its initialiser.
size_t SymbolTable::read_declarator(Symbol symbol, int star_count, bool is_parameter) {
  symbol.name = code_[symbol.declarator];
  size_t index = symbol.declarator + 1;
  for (; index < code_.size() && code_[index] == "["; index = closing(code_, index) + 1)
    symbol.rank += 1;
  const size_t end = find_expression_end(code_, index);
  if (end == code_.size()) return end;
  const bool has_initialiser = code_[index] == "=";
  // A statement that follows a macro, as in `EACH_ROW x[i] = 0`.
  if (symbol.rank > 0 && index != end &&
      (!has_initialiser || code_[index + 1].find_first_of("{\"") != 0))
    return end;
  const bool is_incomplete =
      symbol.rank > 0 && code_[symbol.declarator + 2] == "]" && !has_initialiser;
  if (symbol.rank > 0 && !is_parameter && !is_incomplete) {
    symbol.kind = Kind::array;
    if (star_count > 0) symbol.space = AddressSpace::unqualified;
  } else if (symbol.rank + star_count > 0) {
    symbol.kind = Kind::pointer;
    if (star_count + std::min(symbol.rank, 1) > 1) symbol.space = AddressSpace::unqualified;
    symbol.rank = 0;
    if (is_parameter || is_incomplete) symbol.targets = untraced;
  }
  symbol.declaration_end = end;
  while (code_[symbol.declaration_end] == "," && symbol.declaration_end + 1 < code_.size())
    symbol.declaration_end =
        std::min(find_expression_end(code_, symbol.declaration_end + 1), code_.size() - 1);
  symbols_.push_back(symbol);
  return end;
}

void SymbolTable::assign_regions(std::string_view source, const Signature& kernel) {
  for (Symbol& it : symbols_) {
    const size_t offset = it.name.data() - source.data();
    if (offset < kernel.start || offset >= kernel.end) continue;
    if (offset < kernel.body) {
      const auto parameter = std::ranges::find(kernel.parameters, it.name, &Parameter::name);
      if (parameter == kernel.parameters.end() ||
          (!parameter->takes_array() && parameter->passing != Passing::local))
        continue;
      it.kind = parameter->passing == Passing::strided ? Kind::strided_array : Kind::pointer;
      it.space = parameter->takes_array() ? AddressSpace::global : AddressSpace::local;
      it.declaration_end = 0;
    } else if (it.space != AddressSpace::local || it.kind == Kind::pointer) {
      continue;
    }
    if (region_count_ < untraced_region) it.region = region_count_++;
    it.targets = it.region ? bit(*it.region) : untraced;
  }
}

/// The regions that the expression from `first` on can point into.
Mask SymbolTable::find_expression_targets(size_t first) const {
  Mask targets = 0;
  bool has_source = false;
  for (size_t index = first, end = find_expression_end(code_, first); index < end; ++index) {
    const std::string_view token = code_[index];
    const Symbol* symbol = find(index);
    if (token == "[" || token == "SIZE" || token == "sizeof") {
      if (token == "[" || code_[index + 1] == "(")
        index = closing(code_, token == "[" ? index : index + 1);
    } else if (symbol != nullptr && (symbol->kind != Kind::scalar || symbol->region)) {
      size_t before = index - 1;
      while (code_[before] == "(") --before;
      const bool is_element = code_[index + 1] == "[" && code_[before] != "&" && symbol->rank < 2;
      if (is_element) continue;
      has_source = true;
      targets |= symbol->kind == Kind::array && !symbol->region ? untraced : symbol->targets;
      if (symbol->kind == Kind::strided_array && code_[index + 1] == ".") index += 2;
    } else if (token == "?" || (is_identifier(token) && is_member(code_, index)) ||
               (code_[index + 1] == "(" && std::ranges::contains(tokens_.macros, token))) {
      targets |= untraced;
    }
  }
  return has_source ? targets : untraced;
}

/// Whether this use of a pointer lets other code assign to it: through its address, or in a macro.
bool SymbolTable::is_assigned_indirectly(size_t index) const {
  if (code_[index - 1] == "&" && !is_one_of(code_[index + 1], {"[", "-"})) return true;
  if (!is_one_of(code_[index - 1], {"(", ","}) || !is_one_of(code_[index + 1], {")", ","}))
    return false;
  size_t open = index;
  while (open > 1 && (code_[open] != "(" || closing(code_, open) <= index)) --open;
  return std::ranges::contains(tokens_.macros, code_[open - 1]);
}

void SymbolTable::find_targets() {
  const Tokens& directives = tokens_.directives;
  for (Symbol& it : symbols_) {
    if (it.kind == Kind::pointer &&
        !std::ranges::search(directives, std::array<std::string_view, 2>{it.name, "="}).empty())
      it.targets |= untraced;
  }
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (size_t index = 1; index + 2 < code_.size(); ++index) {
      const Symbol* found = find(index);
      if (found == nullptr || found->kind != Kind::pointer) continue;
      const bool is_assigned = code_[index + 1] == "=" && code_[index + 2] != "=" &&
                               (index == found->declarator || code_[index - 1] != "*");
      const Mask added = is_assigned                     ? find_expression_targets(index + 2)
                         : is_assigned_indirectly(index) ? untraced
                                                         : 0;
      has_changed |= (added & ~found->targets) != 0;
      symbols_[found - symbols_.data()].targets |= added;
    }
  }
  // An untraced pointer can point into any region of its address space, if those are all known.
  const auto get_regions = [&](AddressSpace space) -> Mask {
    const bool hides_group_memory =
        std::ranges::contains(directives, "GROUP_MEMORY") || tokens_.mentions("__shared__");
    if (region_count_ == untraced_region || (space == AddressSpace::local && hides_group_memory))
      return 0;
    Mask regions = 0;
    for (const Symbol& it : symbols_)
      regions |= it.region && it.space == space ? bit(*it.region) : 0;
    return regions;
  };
  for (Symbol& it : symbols_) {
    if ((it.targets & untraced) != 0) it.targets = get_regions(it.space);
  }
}

}  // namespace ndgpu::gpu

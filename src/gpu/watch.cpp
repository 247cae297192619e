// Inserts checks among the tokens of a user's kernel.
#include "gpu/watch.hpp"

#include <algorithm>
#include <format>
#include <map>

#include "gpu/watch_symbols.hpp"

namespace ndgpu::gpu {
namespace {

class Inserter {
 public:
  Inserter(std::string_view source, std::span<const Signature> kernels)
      : source_(source),
        kernels_(kernels),
        all_(tokenize(source)),
        code_(all_.code, source),
        directives_(all_.directives, source),
        symbols_(source, all_, kernels.front()) {
    for (const Parameter& it : kernels.front().parameters) summary_.names.push_back(it.name);
    declare_watches();
    declare_regions();
    for (const PaddedTokens* tokens : {&code_, &directives_}) {
      for (size_t at = 1; at + 2 < tokens->size(); ++at) watch_token(*tokens, at);
    }
  }

  const WatchSummary& get_summary() const { return summary_; }

  std::string write_source() const {
    std::string text;
    size_t done = 0;
    for (const auto& [place, insertion] : insertions_) {
      text.append(source_.substr(done, place - done)) += insertion;
      done = place;
    }
    return text.append(source_.substr(done));
  }

 private:
  size_t place_of(std::string_view token) const { return token.data() - source_.data(); }
  /// Outer constructs are met first, so what opens goes after theirs, and what closes before.
  void before(std::string_view token, const std::string& text) {
    insertions_[place_of(token)] += text;
  }
  void end(std::string_view token, const std::string& text) {
    insertions_[place_of(token) + token.size()].insert(0, text);
  }
  void after(std::string_view token, const std::string& text) {
    insertions_[place_of(token) + token.size()] += text;
  }
  static bool lies_in(const Signature& kernel, size_t place) {
    return place >= kernel.start && place < kernel.end;
  }

  /// Gives each helper a first parameter, where it is defined or declared.
  void declare_watches() {
    const PaddedTokens& code = code_;
    std::vector<size_t> heads;
    for (size_t at = 1; at < code.size(); ++at) {
      if (code[at] != "(" && code[at] != "{") continue;
      const size_t close = closing(code, at);
      const auto holds = [&](const Signature& it) { return lies_in(it, place_of(code[at])); };
      if (code[at] == "(" && close + 1 < code.size() && std::ranges::none_of(kernels_, holds)) {
        heads.push_back(at);
        if (code[close + 1] == "{" && code[at - 1] != "__attribute__")
          helpers_.insert(code[at - 1]);
      }
      at = close;
    }
    for (const size_t at : heads) {
      if (!helpers_.contains(code[at - 1])) continue;
      const bool is_void = code[at + 1] == "void" && code[at + 2] == ")";
      after(code[at], is_void               ? "nd_Watch* nd_watch /*"
                      : code[at + 1] == ")" ? "nd_Watch* nd_watch"
                                            : "nd_Watch* nd_watch, ");
      if (is_void) after(code[at + 1], "*/");
      declared_.insert(place_of(code[at]));
    }
  }

  size_t get_name_index(const Symbol& symbol) {
    std::vector<std::string>& names = summary_.names;
    const size_t index = std::ranges::find(names, symbol.name) - names.begin();
    if (index == names.size()) names.emplace_back(symbol.name);
    return index;
  }

  /// Has each work item note where the array arguments and the group memory lie.
  void declare_regions() {
    const std::string_view brace = source_.substr(kernels_.front().body, 1);
    after(brace, std::format("nd_Region nd_regions[{}] = {{{{0, 0, 0}}}}; "
                             "nd_watch->regions = nd_regions; ",
                             symbols_.region_count() + 1));
    for (const Symbol& it : symbols_.symbols()) {
      if (!it.region) continue;
      const std::string first = std::format("nd_watch, {}, {}", *it.region, get_name_index(it));
      if (it.kind == Symbol::Kind::strided_array) {
        after(brace, std::format("nd_set_strided_region({0}, (u64){1}.data, sizeof *{1}.data, "
                                 "{1}.shape, {1}.strides, sizeof {1}.shape / 8, {1}.size); ",
                                 first, it.name));
      } else if (it.kind == Symbol::Kind::pointer) {
        after(brace, std::format("nd_set_region({0}, (u64){1}, SIZE({1}) * sizeof *{1}); ", first,
                                 it.name));
      } else {
        after(code_[it.declaration_end],
              std::format(" nd_set_region({0}, (u64)&{1}, sizeof {1}); ", first, it.name));
      }
    }
  }

  void watch_token(const PaddedTokens& tokens, size_t at) {
    const std::string_view next = tokens[at + 1];
    if (next == "(" && closing(tokens, at + 1) < tokens.size())
      watch_call(tokens, at, closing(tokens, at + 1));
    const bool is_code = &tokens == &code_;
    if (is_code && !is_reachable(at)) return;
    if (next == "[" && !known_brackets_.contains(place_of(next))) {
      watch_subscripts(tokens, at);
    } else if (next == "-" && is_member(tokens, at + 3)) {
      if (!is_code || !watch_pointer(at, at + 4)) note_unchecked(next);
    } else if (tokens[at] == "*") {
      if (!(is_code && watch_dereference(at)) && is_unary(tokens, at) && next != ")")
        note_unchecked(next);
    } else if (is_code && next == "(") {
      watch_pointer_argument(at);
    }
  }

  /// Whether the code's token lies in the first kernel or in a helper.
  bool is_reachable(size_t at) const {
    return symbols_.is_in_function(at) &&
           std::ranges::none_of(kernels_.subspan(1), [&](const Signature& it) {
             return lies_in(it, place_of(code_[at]));
           });
  }

  /// Whether the operator certainly has no left operand.
  static bool is_unary(const PaddedTokens& tokens, size_t at) {
    const std::string_view previous = tokens[at - 1];
    return is_statement_keyword(previous) || previous.find_first_of("(,;{}=+-/<>?:&|![") == 0;
  }

  void note_unchecked(std::string_view token) {
    summary_.unchecked_lines.insert(1 +
                                    std::ranges::count(source_.substr(0, place_of(token)), '\n'));
  }

  void watch_call(const PaddedTokens& tokens, size_t at, size_t close) {
    const std::string_view name = tokens[at];
    if (name == "printf") {
      before(name, "(nd_watch->report->quiet ? 0 : ");
      end(tokens[close], ")");
    } else if (name == "while") {
      watch_condition(tokens, at + 1, close);
    } else if (name == "for") {
      const auto last = tokens.begin() + static_cast<int64_t>(close);
      const auto first = std::find(tokens.begin() + static_cast<int64_t>(at), last, ";");
      const auto second = first == last ? last : std::find(first + 1, last, ";");
      if (second != last) watch_condition(tokens, first - tokens.begin(), second - tokens.begin());
    } else if (helpers_.contains(name) && !declared_.contains(place_of(tokens[at + 1]))) {
      after(tokens[at + 1], close == at + 2 ? "nd_watch" : "nd_watch, ");
    }
  }

  /// Between the tokens `open` and `close`.
  void watch_condition(const PaddedTokens& tokens, size_t open, size_t close) {
    if (close == open + 1) return after(tokens[open], "nd_goes_on(nd_watch, __LINE__)");
    after(tokens[open], "(");
    end(tokens[close - 1], ") && nd_goes_on(nd_watch, __LINE__)");
  }

  /// The variable that a token names. A macro can name one only if no other has its name.
  const Symbol* find_symbol(const PaddedTokens& tokens, size_t at) const {
    if (&tokens == &code_) return symbols_.find(at);
    if (is_member(tokens, at) || (is_identifier(tokens[at - 1]) && tokens[at - 2] != "define"))
      return nullptr;
    size_t define = at;
    while (define > 0 && tokens[define] != "define") --define;
    const size_t end = tokens[define + 2] == "(" ? closing(tokens, define + 2) : define;
    for (size_t parameter = define; parameter < end && end < at; ++parameter) {
      if (tokens[parameter] == tokens[at]) return nullptr;
    }
    return symbols_.find_unique(tokens[at]);
  }

  /// The text before an index of `pointer`, which "))" follows. Empty if its bounds are unknown.
  std::string open_check(const Symbol* symbol, std::string_view pointer, int64_t fault, int slack,
                         int axis = 0) {
    if (symbol == nullptr || symbol->kind == Symbol::Kind::scalar) return {};
    if (symbol->kind == Symbol::Kind::array) {
      return std::format("ND_ARRAY_INDEX({}, {}, {}, {}, (", pointer, get_name_index(*symbol),
                         symbol->rank > 1 ? axis : -1, slack);
    }
    if (symbol->targets == 0) return {};
    return std::format("ND_POINTER_INDEX({}, {}, {}UL, {}, (", pointer, fault, symbol->targets,
                       slack);
  }

  /// `x[i]`, `x[i][j]` and `x.data[i]`, where `at` is the token before the first bracket.
  void watch_subscripts(const PaddedTokens& tokens, size_t at) {
    const Symbol* owner = at > 2 && tokens[at - 1] == "." ? find_symbol(tokens, at - 2) : nullptr;
    const bool is_strided = owner != nullptr && owner->kind == Symbol::Kind::strided_array;
    if (is_strided && tokens[at] != "data") return;
    const size_t first = is_strided ? at - 2 : at;
    const Symbol* symbol = is_strided ? owner : find_symbol(tokens, at);
    const bool declares = symbol != nullptr && &tokens == &code_ && symbol->declarator == at;
    const bool takes_address =
        first >= 2 && tokens[first - 1] == "&" &&
        (tokens[first - 2] == "=" || tokens[first - 2] == "<" || tokens[first - 2] == "return");
    std::string pointer = std::format("{}{}", tokens[first], is_strided ? ".data" : "");
    size_t open = at + 1;
    for (int axis = 0; axis < (symbol != nullptr ? std::max(symbol->rank, 1) : 1); ++axis) {
      const size_t close = closing(tokens, open);
      if (close == tokens.size() || tokens[open] != "[") return;
      known_brackets_.insert(place_of(tokens[open]));
      if (!declares) {
        const std::string check =
            open_check(symbol, pointer, Report::out_of_bounds, takes_address ? 1 : 0, axis);
        if (check.empty()) return note_unchecked(tokens[open]);
        after(tokens[open], check);
        end(tokens[close - 1], "))");
      }
      pointer += "[0]";
      open = close + 1;
    }
  }

  /// The kind of fault for an access that the code's token `next` follows.
  int64_t get_fault(size_t next) const {
    const PaddedTokens& code = code_;
    if (next + 1 >= code.size()) return Report::stray_read;
    const bool assigns = code[next] == "="
                             ? code[next + 1] != "="
                             : code[next + 1] == "=" && code[next].find_first_of("+-*/%&|^") == 0;
    return assigns ? Report::stray_write : Report::stray_read;
  }

  /// Checks the element that the pointer named by the code's token `at` points to.
  bool watch_pointer(size_t at, size_t next) {
    const std::string_view name = code_[at];
    const std::string check = open_check(symbols_.find(at), name, get_fault(next), 0);
    if (check.empty()) return false;
    before(name, "(");
    end(name, std::format(" + {}0)))", check));
    return true;
  }

  /// Checks `p`, `p + i` or `p - i`, which is the code's tokens from `first` up to `last`.
  bool watch_sum(size_t first, size_t last, int64_t fault) {
    const PaddedTokens& code = code_;
    const std::string check = open_check(symbols_.find(first), code[first], fault, 0);
    const bool adds =
        code[first + 1].find_first_of("+-") == 0 && code[first + 2].find_first_of("+-=>") != 0;
    if (check.empty() || (!adds && last != first + 1)) return false;
    for (size_t at = first + 1; at < last; ++at) {
      const Symbol* other = symbols_.find(at);
      if (code[at] == "?" || code[at] == "," ||
          (other != nullptr && other->kind == Symbol::Kind::pointer && code[at + 1] != "["))
        return false;
      if (code[at] == "(" || code[at] == "[") at = closing(code, at);
    }
    end(code[last - 1], "))");
    end(code[first], std::format(" + {}(i64)0", check));
    return true;
  }

  /// `*p`, `*p++` and `*(p + i)`, where `at` is the star. Returns false if it leaves it unchecked.
  bool watch_dereference(size_t at) {
    const PaddedTokens& code = code_;
    if (code[at + 1] == "(") {
      const size_t close = closing(code, at + 1);
      // After a closing bracket the star may multiply a difference of pointers.
      return close < code.size() && (is_unary(code, at) || code[at + 3] == "+") &&
             watch_sum(at + 2, close, get_fault(close + 1));
    }
    const Symbol* symbol = symbols_.find(at + 1);
    if (symbol == nullptr || symbol->kind == Symbol::Kind::strided_array) return false;
    if (symbol->declarator == at + 1) return true;
    if (code[at + 2] == "[" || is_member(code, std::min(at + 4, code.size() - 1))) return false;
    const bool steps = (code[at + 2] == "+" || code[at + 2] == "-") && code[at + 3] == code[at + 2];
    if (!steps) return watch_pointer(at + 1, at + 2);
    const std::string check = open_check(symbol, symbol->name, get_fault(at + 4), 0);
    if (check.empty()) return false;
    before(code[at + 1], std::format("({} += {}0)), ", symbol->name, check));
    end(code[at + 3], ")");
    return true;
  }

  /// The built-in functions that access memory through an argument.
  void watch_pointer_argument(size_t at) {
    const PaddedTokens& code = code_;
    const auto is_named = [&](std::initializer_list<std::string_view> prefixes) {
      return std::ranges::any_of(prefixes, [&](auto it) { return code[at].starts_with(it); });
    };
    if (helpers_.contains(code[at])) return;
    const bool is_atomic = is_named({"ATOMIC_", "atomic", "atom_"}) && code[at + 2] != "&";
    if (is_atomic ? !watch_sum(at + 2, find_expression_end(code, at + 2), Report::stray_write)
                  : is_named({"vload", "vstore", "async_work_group", "memcpy", "memset", "__ld"}))
      note_unchecked(code[at]);
  }

  std::string_view source_;
  std::span<const Signature> kernels_;
  Tokenized all_;
  PaddedTokens code_;
  PaddedTokens directives_;
  SymbolTable symbols_;
  WatchSummary summary_;
  /// The offsets of the opening brackets of the subscripts that have been handled.
  std::set<size_t> known_brackets_;
  std::set<std::string_view> helpers_;
  /// The places of the brackets that open helpers' parameters.
  std::set<size_t> declared_;
  std::map<size_t, std::string> insertions_;
};

}  // namespace

std::string watched_source(std::string_view source, std::span<const Signature> kernels) {
  return Inserter(source, kernels).write_source();
}

WatchSummary summarize_watch(std::string_view source, std::span<const Signature> kernels) {
  return Inserter(source, kernels).get_summary();
}

}  // namespace ndgpu::gpu

// The variables of a user's kernel, and the memory that each pointer among them can point into: a
// flow-insensitive points-to analysis (Andersen's) over the tokens.
#pragma once

#include "gpu/signature.hpp"

namespace ndgpu::gpu {

/// Tokens that can be indexed past either end, as looking ahead in a malformed source does. The
/// token there is empty, and lies at the source's end.
class PaddedTokens : public std::span<const std::string_view> {
 public:
  PaddedTokens(const Tokens& tokens, std::string_view source)
      : span(tokens), padding_(source.substr(source.size())) {}

  std::string_view operator[](size_t index) const {
    return index < size() ? span::operator[](index) : padding_;
  }

 private:
  std::string_view padding_;
};

enum class AddressSpace : std::uint8_t { unqualified, global, local };

struct Symbol {
  enum class Kind : std::uint8_t { scalar, pointer, array, strided_array };

  std::string_view name;
  /// In the code's tokens: its name in its declaration, and the end of its scope.
  size_t declarator = 0;
  size_t scope_end = 0;
  Kind kind = Kind::scalar;
  AddressSpace space = AddressSpace::unqualified;
  /// An array's count of extents.
  int rank = 0;
  /// The region that it is, if it is an array argument or group memory.
  std::optional<int> region{};
  /// For a region that is not a parameter, the semicolon that ends its declaration.
  size_t declaration_end = 0;
  /// The regions that it can point into. Empty if they are not known.
  Mask targets = 0;
};

class SymbolTable {
 public:
  /// The tokens are views of `source`.
  SymbolTable(std::string_view source, const Tokenized& tokens, const Signature& kernel);

  std::span<const Symbol> symbols() const { return symbols_; }
  int region_count() const { return region_count_; }
  /// The variable that the code's token `index` names, or null.
  const Symbol* find(size_t index) const;
  /// The only variable with this name, or null.
  const Symbol* find_unique(std::string_view name) const;
  bool is_in_function(size_t index) const;

 private:
  void read_statements(size_t first, size_t end);
  size_t read_declaration(size_t first, size_t scope_end, bool is_parameter);
  size_t read_declarator(Symbol symbol, int star_count, bool is_parameter);
  void assign_regions(std::string_view source, const Signature& kernel);
  void find_targets();
  Mask find_expression_targets(size_t first) const;
  bool is_assigned_indirectly(size_t index) const;

  const Tokenized& tokens_;
  PaddedTokens code_;
  std::vector<Symbol> symbols_;
  /// The first and the last token of each function's body.
  std::vector<std::array<size_t, 2>> bodies_;
  int region_count_ = 0;
};

/// The first comma, semicolon or unmatched closing bracket from `first` on, outside other brackets.
size_t find_expression_end(const PaddedTokens& tokens, size_t first);
/// Whether the token follows `.` or `->`.
bool is_member(const PaddedTokens& tokens, size_t index);
/// Whether it is a keyword that an expression or a statement can follow.
bool is_statement_keyword(std::string_view token);

}  // namespace ndgpu::gpu

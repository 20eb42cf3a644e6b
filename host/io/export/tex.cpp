#include "host/io/export/tex.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <vector>

namespace tercet {
namespace {

// A character, or one with the backslash before it.
using Token = std::string_view;
using Replacements = std::map<Token, Token>;

bool is_control(unsigned char c) { return c < ' ' || c == 0x7F; }

// Text and mathematics in turn, starting with text. Only a dollar sign is escaped in text.
std::vector<std::vector<Token>> parts_of_label(std::string_view label) {
  std::vector<std::vector<Token>> parts(1);
  while (!label.empty()) {
    const bool is_math = parts.size() % 2 == 0;
    const Token token = label.substr(0, label.starts_with(is_math ? "\\" : "\\$") ? 2 : 1);
    label.remove_prefix(token.size());
    if (token == "$") {
      parts.emplace_back();
    } else {
      parts.back().push_back(is_math ? token : token.substr(token.size() - 1));
    }
  }
  return parts;
}

std::string replaced(const std::vector<Token>& tokens, const Replacements& replacements) {
  std::string text;
  for (const Token token : tokens) {
    const auto found = replacements.find(token);
    text += found != replacements.end() ? found->second : is_control(token[0]) ? " " : token;
  }
  return text;
}

// pdfLaTeX stops at these characters. In its mathematics they are commands.
std::string with_symbols_spelled(std::string text, char open, char close) {
  static const Replacements symbols = {
      {"α", "\\alpha"},    {"β", "\\beta"},       {"γ", "\\gamma"},
      {"δ", "\\delta"},    {"ε", "\\varepsilon"}, {"ϵ", "\\epsilon"},
      {"ζ", "\\zeta"},     {"η", "\\eta"},        {"θ", "\\theta"},
      {"ϑ", "\\vartheta"}, {"ι", "\\iota"},       {"κ", "\\kappa"},
      {"λ", "\\lambda"},   {"μ", "\\mu"},         {"ν", "\\nu"},
      {"ξ", "\\xi"},       {"π", "\\pi"},         {"ϖ", "\\varpi"},
      {"ρ", "\\rho"},      {"ϱ", "\\varrho"},     {"σ", "\\sigma"},
      {"ς", "\\varsigma"}, {"τ", "\\tau"},        {"υ", "\\upsilon"},
      {"φ", "\\varphi"},   {"ϕ", "\\phi"},        {"χ", "\\chi"},
      {"ψ", "\\psi"},      {"ω", "\\omega"},      {"Γ", "\\Gamma"},
      {"Δ", "\\Delta"},    {"Θ", "\\Theta"},      {"Λ", "\\Lambda"},
      {"Ξ", "\\Xi"},       {"Π", "\\Pi"},         {"Σ", "\\Sigma"},
      {"Υ", "\\Upsilon"},  {"Φ", "\\Phi"},        {"Ψ", "\\Psi"},
      {"Ω", "\\Omega"},    {"⊙", "\\odot"},       {"☉", "\\odot"},
      {"⊕", "\\oplus"},    {"ℓ", "\\ell"},        {"−", "-"}};
  for (const auto& [symbol, command] : symbols) {
    for (std::size_t at = text.find(symbol); at != text.npos; at = text.find(symbol, at))
      text.replace(at, symbol.size(), open + std::string(command) + close);
  }
  return text;
}

template <class Text, class Math>
std::string typeset(std::string_view name, std::string_view label, Text text, Math math) {
  std::vector<std::vector<Token>> parts = parts_of_label(label);
  for (std::size_t k = 0; label.empty() && k < name.size(); ++k)
    parts[0].push_back(name.substr(k, 1));
  std::string whole;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    if (!parts[k].empty()) whole += k % 2 == 0 ? text(parts[k]) : math(parts[k]);
  }
  return whole;
}

// Matplotlib has no form for most of what TeX would act on, which therefore becomes a space.
std::string upright(const std::vector<Token>& tokens) {
  constexpr std::string_view harmless = "[]().,+-/:=<>";
  std::string text = "\\mathrm{";
  for (const Token token : tokens) {
    const char c = token[0];
    const bool is_plain = std::isalnum(static_cast<unsigned char>(c)) != 0 || (c & 0x80) != 0 ||
                          harmless.find(c) != harmless.npos;
    if (!is_plain) text += '\\';
    text += is_plain || c == '_' || c == '%' ? c : ' ';
  }
  return text + '}';
}

}  // namespace

std::string_view label_fault(std::string_view label) {
  if (label.find_first_not_of(" $") == label.npos) return "is empty. Give some text";
  if (std::ranges::any_of(label, is_control)) {
    return "has a line break or another control character. In Python, write it as a raw string";
  }
  const auto parts = parts_of_label(label);
  if (parts.size() % 2 == 0) return "has a $ that is not closed. Write \\$ for the sign itself";
  for (std::size_t k = 1; k < parts.size(); k += 2) {
    int depth = 0;
    for (const Token token : parts[k]) {
      if (depth >= 0) depth += token == "{" ? 1 : token == "}" ? -1 : 0;
    }
    if (depth != 0) return "has braces that do not match. Close each one before the next $";
  }
  return "";
}

std::string as_paramnames_math(std::string_view name, std::string_view label) {
  // GetDist ends a label at #, and reads ! as a backslash.
  static const Replacements math = {
      {"#", "{\\sharp}"}, {"\\#", "{\\sharp}"}, {"\\!", "{}"}, {"!", "\\ "}, {"%", "\\%"}};
  return typeset(name, label, upright, [](const auto& tokens) { return replaced(tokens, math); });
}

std::string as_latex(std::string_view name, std::string_view label) {
  static const Replacements text = {{"\\", "\\textbackslash{}"},
                                    {"~", "\\textasciitilde{}"},
                                    {"^", "\\textasciicircum{}"},
                                    {"<", "\\textless{}"},
                                    {">", "\\textgreater{}"},
                                    {"|", "\\textbar{}"},
                                    {"&", "\\&"},
                                    {"%", "\\%"},
                                    {"$", "\\$"},
                                    {"#", "\\#"},
                                    {"_", "\\_"},
                                    {"{", "\\{"},
                                    {"}", "\\}"}};
  static const Replacements math = {{"&", "\\&"}, {"%", "\\%"}, {"#", "\\#"}};
  const std::string whole = typeset(
      name, label,
      [](const auto& tokens) { return with_symbols_spelled(replaced(tokens, text), '$', '$'); },
      [](const auto& tokens) {
        return '$' + with_symbols_spelled(replaced(tokens, math), '{', '}') + '$';
      });
  // A bracket or a star at the start of a row would be an argument of the line break before it.
  return whole.find_first_of("[*") == 0 ? "{}" + whole : whole;
}

std::string as_markdown(std::string_view name, std::string_view label) {
  static const Replacements text = {{"\\", "\\\\"}, {"`", "\\`"},  {"*", "\\*"},  {"_", "\\_"},
                                    {"[", "\\["},   {"]", "\\]"},  {"|", "\\|"},  {"~", "\\~"},
                                    {"$", "\\$"},   {"<", "&lt;"}, {">", "&gt;"}, {"&", "&amp;"}};
  // A reader that knows no mathematics must find no cell's end, tag or link in it.
  static const Replacements math = {{"|", "\\vert "}, {"\\|", "\\Vert "}, {"<", "\\lt "},
                                    {">", "\\gt "},   {"]", "] "},        {"%", "\\%"}};
  return typeset(
      name, label, [](const auto& tokens) { return replaced(tokens, text); },
      [](const auto& tokens) {
        const std::string inner = replaced(tokens, math);
        return '$' + inner + (inner.ends_with(' ') ? "{}$" : "$");
      });
}

}  // namespace tercet

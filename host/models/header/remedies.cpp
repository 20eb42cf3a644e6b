#include "host/models/header/remedies.hpp"

#include <algorithm>

#include "host/io/table/cell_text.hpp"

namespace tercet {
namespace {

// Each sign is a list of texts between bars, of which one must occur. An empty one always holds.
struct UsualMistake {
  std::string_view in_message;
  std::string_view also_in_message;
  std::string_view in_source;
  std::string_view remedy;
};

constexpr std::string_view undeclared = "not declared|undeclared identifier|a declaration of";
constexpr std::string_view a_vector = "Column|Stored<|Lazy<|Gathered<|Array<|ArrayView<";
constexpr std::string_view no_operator = "no match for 'operator|invalid operands";
constexpr std::string_view no_call = "no matching|too few arguments|too many arguments";

// The first that fits is given.
constexpr UsualMistake usual_mistakes[] = {
    {"static assertion|static_assert", "", "", ""},  // It has its own remedy.
    {"'max(|'min(|'max'|'min'", no_call, "", "Write maximum(a, b) or minimum(a, b)."},
    {"'max'|'min'", undeclared, "", "Write maximum(a, b) or minimum(a, b)."},
    {"'^'|operator^|operator int|invalid operands", "", "^",
     "Write pow(x, p) or square(x) for a power."},
    {"'%'|operator int", "", "%", "Write x - p * floor(x / p) for a remainder."},
    {"?:|conditional expression", "", "", "Write select(condition, a, b)."},
    {"'~'|expected ';'|invalid argument type", "", "~",
     "Write m.observe(y, Normal(mu, sigma)) for data, and give a parameter its prior in "
     "m.parameter()."},
    {"'target'", undeclared, "", "Write m.add(term)."},
    {"_lpdf'|_lpmf'|_lcdf'|_lccdf'|'logpdf'", undeclared, "",
     "Write log_density(Normal(mu, sigma), y), or log_cdf or log_ccdf in the same way."},
    {"'begin'", "", "", "Loop by index: for (int i = 0; i < v.size(); ++i)."},
    {"'mean'|'sum'|'length'|'len'", "not declared|undeclared|a declaration of|no member named", "",
     "A vector has sum(v) and v.size(), so its mean is sum(v) / v.size()."},
    {"'sigmoid'|'expit'|'logistic'", undeclared, "", "Write inv_logit(x)."},
    {"'normal'|'uniform'|'gamma'|'beta'|'poisson'|'bernoulli'|'binomial'|'cauchy'|'exponential'|'"
     "lognormal'",
     undeclared, "(", "Distributions begin with a capital, as in Normal(0, 1)."},
    {"'Real'", "does not name a type|unknown type name|not declared|not been declared", "",
     "Outside TERCET_MODEL there is no Real: write auto for a function's arguments and result."},
    {"no member named", "Context<", "",
     "Declare with m.parameter(), read with m.column(), and give the likelihood with m.observe() "
     "or m.add()."},
    {"not captured|cannot be implicitly captured", "", "", "Begin the function with [&]."},
    {"returning 'void'|should not return a value", "", "",
     "A model returns nothing. Write m.add(log_likelihood)."},
    {"inconsistent types|must match previous return type", "", "",
     "A function of the row must return one kind of distribution. For censored rows write "
     "left_censored() or right_censored(). Otherwise loop, and call observe() for each."},
    {"Array<Real>::|deleted constructor of 'tercet::model::Array", "", "",
     "An array cannot be copied. Pass it as const auto&, or take a snapshot with m.store()."},
    {"operator[]|subscript operator", "model::Matrix'", "", "Write X(i, j) or X.row(i)."},
    {"operator[]", "", "",
     "To index by a column of the data, read it with m.indices(name, 1) or m.categories(name). To "
     "index by a whole-number parameter, write pick(v, k)."},
    {"no match for call|call operator", a_vector, "censored(|truncated(",
     "Your variable hides the function of that name. Rename the variable."},
    {"no match for call|call operator", a_vector, "", "Write v[i] for an element."},
    {no_operator, "model::Indices'", "",
     "Indices only pick elements, as in v[g]. For arithmetic, read the data with m.column()."},
    {"and 'tercet::model::Matrix')", "", "", "Write the matrix first, as in X * v."},
    {"operator=|operator+=|overloaded '|lvalue required|not assignable|copy assignment "
     "operator|discards "
     "qualifiers",
     "", "] =|]=|] +=|] -=", "Only the elements of an m.array(n) can be assigned."},
    {"operator=|overloaded '='|copy assignment operator", "", "",
     "Give a new vector expression a new name."},
    {no_operator, a_vector, "<|>|==|!=",
     "A comparison takes single numbers. Compare v[i], in a loop or a function of the row."},
    {"conversion from|cannot convert", a_vector, "",
     "This is a vector. Declare it with auto, or take an element or its sum(). A Column of your "
     "own "
     "comes from m.precompute()."},
    {"int&, const|operator int|deleted operator '", "", "",
     "A Real cannot become an int. Start a sum as Real total = 0."},
    {"constant expression", "", "m.",
     "Write each name as a string literal. For many, use m.parameters()."},
    {no_call, "::indices(|expected at least 2", "indices(",
     "Say whether the indices count from 1 or from 0, as in m.indices(name, 1)."},
    {no_call, "::parameters(|'parameters'", "",
     "Write m.parameters(\"name\", n, prior), with a string literal for the name."},
    {no_call, "::parameter(|'parameter'", "",
     "Write m.parameter(\"name\", prior), with a string literal and a prior such as Uniform(0, "
     "1)."},
    {no_call, "::observe(|'observe'", "",
     "Write m.observe(data, distribution). A function of the row must return a distribution."},
    {no_call, "::add(|'add'", "",
     "m.add() takes a number or a vector. For a distribution, write m.observe(y, distribution)."},
    {no_call, "'Categorical|'Dirichlet|'Multinomial", "",
     "It takes one vector, such as vector_of(1, 2, 3)."},
    {no_call, "'log_density", "",
     "Write log_density(distribution, y), or log_density(m, distribution, y) for a distribution of "
     "vectors."},
    {"no member named|not a member", "LKJ<", "", "Write m.correlation(\"name\", n, LKJ(eta))."},
    {"no matching|__enable_if", "",
     "std::", "Leave out std::. Tercet's own functions, such as exp(x), take Reals and vectors."},
    {no_call, "", "",
     "Check the number and order of the arguments in the guide to models in headers."},
};

bool shows(std::string_view text, std::string_view signs) {
  return signs.empty() || std::ranges::any_of(table::split_list(signs, "|"), [&](auto sign) {
           return text.find(sign) != text.npos;
         });
}

}  // namespace

std::string remedy_for(std::string_view error) {
  const std::string_view first_line = error.substr(0, error.find('\n'));
  const std::size_t start = first_line.find("error: ");
  if (start == error.npos) return {};
  const std::string_view message = first_line.substr(start);
  const std::string_view source = error.substr(first_line.size());
  for (const auto& [in_message, also_in_message, in_source, remedy] : usual_mistakes) {
    if (shows(message, in_message) && shows(message, also_in_message) && shows(source, in_source))
      return remedy.empty() ? "" : std::string(remedy) + '\n';
  }
  return {};
}

}  // namespace tercet

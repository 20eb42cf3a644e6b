#include "host/models/header/gpu_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

namespace tercet {
namespace {

// A chain's state takes 12 registers for each parameter, of the 255 that a thread has.
constexpr int most_fused_latents = 12;
constexpr int most_fused_cells = 32;
// One thread does so many in about the time that separate kernels take to launch. Beyond that,
// shards are the faster.
constexpr double most_fused_row_operations = 5000;
// A loop of up to this length is unrolled in a fused kernel.
constexpr int longest_fixed_size = 16;

// Eight sizes in each doubling.
i64 capacity_for(i64 count) {
  const auto unit = static_cast<i64>(std::max<u64>(8, std::bit_floor<u64>(count) / 8));
  return (count + unit - 1) / unit * unit;
}

std::string prior_source(const Prior& prior) {
  const auto& [kind, logarithmic, periodic, low, high, center, scale, shape, second_shape, log_norm,
               log_scale, cdf_start, cdf_span, cdf_scale] = prior;
  std::string text =
      fmt::format("{{PriorKind({}), {}, {}", static_cast<int>(kind), logarithmic, periodic);
  for (const double number : {low, high, center, scale, shape, second_shape, log_norm, log_scale,
                              cdf_start, cdf_span, cdf_scale})
    text += fmt::format(", __builtin_bit_cast(double, {:#x}ULL)", std::bit_cast<u64>(number));
  return text + "}";
}

std::string priors_source(std::string_view name, std::span<const Prior> priors) {
  std::string list;
  for (const Prior& prior : priors) list += "      " + prior_source(prior) + ",\n";
  return fmt::format(
      "  TERCET_HD static const Prior* {}() {{\n"
      "    static constexpr Prior all[] = {{\n{}    }};\n"
      "    return all;\n  }}\n",
      name, list);
}

std::string extent_source(const model::SlotRecord& record, int index) {
  const auto field = [&](std::string_view name, i64 value, bool is_fixed) {
    return is_fixed ? std::to_string(value) : fmt::format("records[{}].extent().{}", index, name);
  };
  const auto [offset, height, width] = record.extent();
  return fmt::format("    if (key == {:.1f}) return {{{}, {}, {}}};\n", record.key,
                     field("offset", offset, model::Key::is_for_parameter(record.key)),
                     field("height", height, height <= longest_fixed_size),
                     field("width", width, std::abs(width) <= longest_fixed_size));
}

}  // namespace

// Only a model that branches can need more tape at another point.
GpuProgram::GpuProgram(const ModelCompiler& compiler, const Declaration& declared,
                       std::span<const Prior> priors, bool is_straight, int tape_nodes)
    : compiler_(compiler),
      declared_(declared),
      priors_(priors.begin(), priors.end()),
      is_straight_(is_straight),
      tape_nodes_(capacity_for(is_straight ? tape_nodes + 8 : 4 * i64{tape_nodes} + 64)) {}

std::span<const LargeProduct> GpuProgram::products() const {
  if (!is_straight_) return {};
  return declared_.products;
}

i64 GpuProgram::local_bytes() const {
  const model::Layout& layout = declared_.layout;
  return model::Tape<double>::bytes_for(tape_nodes_) +
         i64{sizeof(double)} * (2 * i64{layout.cells} + layout.latents);
}

bool GpuProgram::has(GpuKernel kernel) const {
  const model::Layout& layout = declared_.layout;
  if (kernel == GpuKernel::collapsed) return layout.coefficients > 0;
  if (kernel == GpuKernel::outputs) return layout.outputs > 0;
  return kernel != GpuKernel::fused_hmc ||
         (is_straight_ && layout.latents <= most_fused_latents &&
          layout.cells <= most_fused_cells && declared_.products.empty() &&
          declared_.row_operations <= most_fused_row_operations &&
          std::ranges::any_of(priors_, &Prior::is_free));
}

KernelSource GpuProgram::source(GpuKernel kernel) const {
  constexpr std::string_view types[] = {"EvaluateProgram<TercetModel, Shape, Need::value>",
                                        "EvaluateProgram<TercetModel, Shape, Need::gradient>",
                                        "EvaluateProgram<TercetModel, Shape, Need::collapsed>",
                                        "FillOutputs<TercetModel, Shape>",
                                        "FusedHmc<TercetModel, Shape>"};
  const model::Layout& layout = declared_.layout;
  const bool is_fused = kernel == GpuKernel::fused_hmc;
  const std::string rest =
      is_fused ? fixed_shape()
               : fmt::format("  static constexpr int products = {}, tape_nodes = {};\n",
                             products().size(), kernel == GpuKernel::gradient ? tape_nodes_ : 0);
  return {fmt::format(R"(#include "cuda/entry_point.hpp"
#include "kernels/stepping/{}.hpp"
namespace tercet::model {{
struct Shape : AnyShape {{
  static constexpr bool is_straight = {};
  static constexpr int latents = {}, coefficients = {}, cells = {}, stores = {};
{}}};
using Kernel = {};
}}
TERCET_ENTRY_POINT(tercet::model::Kernel)
)",
                      is_fused ? "fused_hmc" : "program_kernels", is_straight_, layout.latents,
                      layout.coefficients, capacity_for(layout.cells), capacity_for(layout.stores),
                      rest, types[static_cast<int>(kernel)]),
          is_fused};
}

// What FusedHmc asks of its Shape.
std::string GpuProgram::fixed_shape() const {
  const model::Layout& layout = declared_.layout;
  std::vector<Prior> free = priors_;
  std::erase_if(free, [](const Prior& prior) { return !prior.is_free(); });
  std::vector<int> axes(std::max(1, layout.latents - layout.coefficients));
  std::iota(axes.begin(), axes.end(), 0);
  std::vector<model::SlotRecord> records(layout.named);
  std::memcpy(records.data(), declared_.table.data(), records.size() * sizeof(model::SlotRecord));
  std::string extents;
  for (int k = 0; k < layout.named; ++k) extents += extent_source(records[k], k);
  return fmt::format(R"(  static constexpr bool has_records = true;
  static constexpr int dim = {};
  using Track = SparseForward<{}>;
  TERCET_HD static Layout layout(const double* table) {{
    return {{.table = table, .named = {}, .computed = {}, .normalizers = {}, .latents = latents,
            .first_coefficient = {}, .coefficients = coefficients}};
  }}
  TERCET_HD static Extent find(double key, const SlotRecord* records) {{
{}    return {{}};
  }}
{}{})",
                     free.size(), fmt::join(axes, ", "), layout.named, layout.computed,
                     layout.normalizers, layout.first_coefficient, extents,
                     priors_source("priors", priors_), priors_source("free_priors", free));
}

}  // namespace tercet

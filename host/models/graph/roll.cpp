#include "host/models/graph/roll.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "host/models/graph/regions.hpp"

namespace tercet::graph {
namespace {

constexpr std::size_t fewest_rows = 6;

// The regions of one block.
struct Group {
  std::vector<int> regions;
  bool is_rolled;
};

class Roller {
 public:
  Roller(const Graph& graph, int top, int differentiated, double least_separate, Program& program)
      : graph_(graph),
        regions_(graph, top, differentiated, least_separate),
        differentiated_(differentiated),
        program_(program),
        slots_(graph.size(), -1),
        local_(graph.size()) {}

  Rolled run(int top) {
    const std::vector<Group> groups = form_groups();
    assign_slots(groups);
    program_.first_output = slots_[top];
    program_.outputs = graph_[top].fields[1];
    Rolled rolled = {{}, differentiated_ >= 0 ? slots_[differentiated_] : -1};
    for (const Group& group : groups) {
      block_ = &rolled.blocks.emplace_back(
          Block{group.is_rolled ? static_cast<int>(group.regions.size()) : 1});
      known_sources_ = {};
      if (group.is_rolled) {
        block_->is_final = is_final(regions_.all[group.regions[0]]);
        add_regions(group.regions, true);
      }
      for (std::size_t k = 0; !group.is_rolled && k < group.regions.size(); ++k)
        add_regions({&group.regions[k], 1}, false);
    }
    return rolled;
  }

 private:
  bool is_final(const Region& region) const {
    return region.collector >= 0 && region.collector == differentiated_;
  }

  // Of the value that it hands on.
  Flow flow_of(const Region& region) const {
    Flow flow = regions_.flows[region.collector >= 0 ? region.collector : region.node];
    flow.matters &= regions_.flows[region.node].varies;
    return flow;
  }

  // Calls visit(node, user) for each use of a node from outside it. A term's own has no user.
  template <class Visit>
  void for_each_leaf(int region, const Visit& visit) const {
    for (const int member : regions_.members(region)) {
      for (const int argument : graph_.arguments(member)) {
        if (regions_.owners[argument] != region) visit(argument, member);
      }
    }
    if (regions_.members(region).empty()) visit(regions_.all[region].node, -1);
  }

  u64 shape_of(int region) {
    const Region& own = regions_.all[region];
    const Flow flow = flow_of(own);
    u64 hash = (own.collector >= 0) + 2 * is_final(own) + 4 * flow.matters + 8 * flow.may_vanish;
    const auto add_use = [&](int node) {
      hash = mix(hash, regions_.owners[node] == region ? 3 + local_[node]
                       : graph_.is_constant(node)      ? 2
                                                       : regions_.flows[node].varies);
    };
    for (int count = 0; const int member : regions_.members(region)) {
      const auto& [op, fields] = graph_[member];
      hash = mix(hash, static_cast<u64>(op) << 32);
      if (op == Op::product_row) hash = mix(hash, fields[0]);
      if (op == Op::dot || op == Op::look_up || op == Op::search) hash = mix(hash, fields[1]);
      for (int k = 0; k < arity_of(op); ++k) add_use(fields[k]);
      local_[member] = count++;
    }
    add_use(own.node);
    return hash;
  }

  // Regions of one level do not use each other. Terms wait for the last of their sum.
  std::vector<int> levels() const {
    std::vector<int> of_nodes(graph_.size());
    const std::vector<Region>& all = regions_.all;
    for (int region = static_cast<int>(all.size()) - 1; region >= 0; --region) {
      int& level = of_nodes[all[region].collector >= 0 ? all[region].collector : all[region].node];
      for_each_leaf(region,
                    [&](int node, int /*user*/) { level = std::max(level, of_nodes[node] + 1); });
    }
    std::vector<int> of_regions(all.size());
    std::ranges::transform(all, of_regions.begin(), [&](const Region& each) {
      return of_nodes[each.collector >= 0 ? each.collector : each.node];
    });
    return of_regions;
  }

  std::vector<Group> form_groups() {
    const std::vector<int> level_of = levels();
    std::unordered_map<u64, std::size_t> known;
    std::vector<std::vector<int>> alike;
    for (int region = 0; region < std::ssize(level_of); ++region) {
      const auto [place, is_new] =
          known.try_emplace(mix(shape_of(region), level_of[region]), alike.size());
      if (is_new) alike.emplace_back();
      alike[place->second].push_back(region);
    }
    std::ranges::stable_sort(alike, {}, [&](const std::vector<int>& each) {
      return std::pair(level_of[each[0]], each.size() >= fewest_rows);
    });
    std::vector<Group> groups;
    for (const std::vector<int>& each : alike) {
      const bool is_rolled = each.size() >= fewest_rows;
      if (is_rolled || groups.empty() || groups.back().is_rolled) groups.push_back({{}, is_rolled});
      groups.back().regions.insert(groups.back().regions.end(), each.begin(), each.end());
    }
    for (Group& group : groups) {
      std::ranges::sort(group.regions, {}, [&](int region) {
        const Region& own = regions_.all[region];
        return std::tuple(group.is_rolled ? own.collector : 0, group.is_rolled ? own.position : 0,
                          own.node, own.collector, region);
      });
    }
    return groups;
  }

  void assign_slots(std::span<const Group> groups) {
    int next = program_.inputs = graph_.inputs();
    for (int id = 0; id < graph_.size(); ++id) {
      const auto& [op, fields] = graph_[id];
      if (op == Op::input) slots_[id] = fields[0];
      if (regions_.is_collector(id))
        slots_[id] = std::exchange(next, next + (op == Op::vector ? fields[1] : 1));
    }
    program_.sums_end = next;
    group_of_.resize(regions_.all.size());
    for (int k = 0; k < std::ssize(groups); ++k) {
      for (const int region : groups[k].regions) group_of_[region] = k;
    }
    // Straight code keeps the others in registers.
    std::vector<bool> is_stored(graph_.size());
    if (differentiated_ >= 0) is_stored[differentiated_] = true;
    for (int region = 0; region < std::ssize(group_of_); ++region) {
      for_each_leaf(region, [&](int node, int user) {
        if (!is_in_same_block(node, region) || (user >= 0 && graph_[user].op == Op::dot))
          is_stored[node] = true;
      });
    }
    for (const Group& group : groups) {
      for (const int region : group.regions) {
        const Region& own = regions_.all[region];
        if (own.collector < 0 && (group.is_rolled || is_stored[own.node]))
          slots_[own.node] = next++;
      }
    }
    program_.adjoints = next;
  }

  bool is_in_same_block(int node, int region) const {
    return regions_.owners[node] >= 0 && group_of_[regions_.owners[node]] == group_of_[region];
  }

  template <class T>
  static int append(std::vector<T>& table, std::span<const T> values) {
    table.insert(table.end(), values.begin(), values.end());
    return static_cast<int>(table.size() - values.size());
  }

  Operand operand_for(std::span<const int> slots) {
    const int stride = slots.size() > 1 ? slots[1] - slots[0] : 0;
    if (std::ranges::adjacent_find(slots, [&](int a, int b) { return b - a != stride; }) ==
        slots.end())
      return {Place::slot, slots[0], stride};
    return {Place::index, append(program_.indices, slots), 1};
  }

  template <class Make>
  int read_once(u64 key, const Make& make) {
    const auto [known, is_new] = known_sources_.try_emplace(key);
    if (is_new) known->second = block_->read(make());
    return known->second;
  }

  int read_constants(std::span<const double> values) {
    if (std::ranges::count(values.subspan(1), values[0]) + 1 == std::ssize(values))
      return block_->body.constant(values[0]);
    return read_once(~hash_bytes(values), [&] {
      return source_at({Place::constant, append(program_.constants, values), 1}, false);
    });
  }

  // The body's node for a node of each row.
  int read_nodes(std::span<const int> nodes, int first_region) {
    if (is_in_same_block(nodes[0], first_region)) return local_[nodes[0]];
    if (graph_.is_constant(nodes[0])) {
      std::vector<double> values(nodes.size());
      std::ranges::transform(nodes, values.begin(), [&](int id) { return graph_.value_of(id); });
      return read_constants(values);
    }
    return read_once(hash_bytes(nodes), [&] {
      std::vector<int> slots(nodes.size());
      std::ranges::transform(nodes, slots.begin(), [&](int id) { return slots_[id]; });
      return source_at(operand_for(slots), regions_.flows[nodes[0]].varies);
    });
  }

  int read_lists(std::span<const int> nodes) {
    const auto& [op, fields] = graph_[nodes[0]];
    Instruction load = {op};
    if (op == Op::dot) {
      load.length = fields[1];
      load.in[0] = {Place::index, static_cast<int>(program_.indices.size()), 2 * load.length};
      for (const int id : nodes) {
        for (const int factor : graph_.arguments(id)) program_.indices.push_back(slots_[factor]);
      }
    } else {
      load.length = graph_[fields[0]].fields[1];
      load.in = {Operand{Place::constant, static_cast<int>(program_.constants.size()), load.length},
                 Operand{Place::slot, slots_[fields[0]]}};
      for (const int id : nodes) append(program_.constants, graph_.numbers(id));
    }
    return block_->read({load, regions_.flows[nodes[0]].varies});
  }

  // The same member of each row.
  int add_member(std::span<const int> nodes, int first_region) {
    const auto& [op, fields] = graph_[nodes[0]];
    if (!is_elementwise(op)) return read_lists(nodes);
    int arguments[] = {-1, -1, -1};
    std::vector<int> column(nodes.size());
    for (int k = 0; k < arity_of(op); ++k) {
      std::ranges::transform(nodes, column.begin(), [&](int id) { return graph_[id].fields[k]; });
      arguments[k] = read_nodes(column, first_region);
    }
    if (op != Op::look_up && op != Op::search)
      return block_->body.apply(op, arguments[0], arguments[1], arguments[2]);
    const auto [table, is_new] = tables_.try_emplace(fields[1]);
    if (is_new) table->second = append(program_.constants, graph_.numbers(nodes[0]));
    return block_->body.read_table(op, arguments[0], table->second, fields[2]);
  }

  // One region for each row of the block.
  void add_regions(std::span<const int> rows, bool is_rolled) {
    const auto each_row = [&](const auto& get) {
      std::vector<decltype(get(regions_.all[0], 0))> column;
      column.reserve(rows.size());
      for (const int row : rows) column.push_back(get(regions_.all[row], row));
      return column;
    };
    for (std::size_t k = 0; const int member : regions_.members(rows[0])) {
      local_[member] = add_member(
          each_row([&](const Region& /*own*/, int row) { return regions_.members(row)[k]; }),
          rows[0]);
      ++k;
    }
    const Region& first = regions_.all[rows[0]];
    int node =
        read_nodes(each_row([](const Region& own, int /*row*/) { return own.node; }), rows[0]);
    Instruction write = {Op::copy, {Place::slot, slots_[first.node], is_rolled ? 1 : 0}};
    if (first.collector >= 0) {
      node = block_->body.apply(
          Op::multiply, node,
          read_constants(each_row([](const Region& own, int /*row*/) { return own.coefficient; })));
      write = addition_to(operand_for(each_row(
          [&](const Region& own, int /*row*/) { return slots_[own.collector] + own.position; })));
    }
    const Flow flow = flow_of(first);
    if (first.collector >= 0 || slots_[first.node] >= 0)
      block_->sinks.push_back({write, node, block_->body.size(), flow.matters, flow.may_vanish});
  }

  const Graph& graph_;
  const Regions regions_;
  int differentiated_;
  Program& program_;
  std::vector<int> slots_;  // Of nodes.
  std::vector<int> local_;  // A node's number in its region, or in its block's body.
  std::vector<int> group_of_;
  std::unordered_map<int, int> tables_;
  Block* block_ = nullptr;
  std::unordered_map<u64, int> known_sources_;
};

}  // namespace

Rolled roll(const Graph& graph, int top, int differentiated, double least_separate,
            Program& program) {
  return Roller(graph, top, differentiated, least_separate, program).run(top);
}

}  // namespace tercet::graph

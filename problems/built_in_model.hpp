// A built-in problem on its data. Faults throw InputError.
#pragma once

#include "host/models/setup.hpp"
#include "problems/problem.hpp"

namespace tercet {

const Problem& find_problem(const std::string& name);

// The given names once checked, or all models if none is given.
std::vector<std::string> models_or_all(const std::vector<std::string>& names);

// The names of its roles, which tell a table's header from titles. None for other models.
table::Wanted role_names(const std::string& model);

// The kept rows' part of the request's covariance or systematics. Empty if it names neither.
std::vector<double> read_covariance(const ModelRequest& request, std::size_t total_rows,
                                    std::span<const std::size_t> kept_rows);

Setup set_up_built_in(const ModelRequest& request);
// The same for data in memory.
Setup set_up(const ModelRequest& request, Data data);

// The kernel and its table, for a built-in model's set-up.
PreparedModel prepare(const Setup& setup);

}  // namespace tercet

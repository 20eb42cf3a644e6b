// The files that are made from a result, and so must not outlive it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tercet {

// The names that tercet plot and tercet export write, as in a shell.
using FilePatterns = std::vector<std::string>;
inline const FilePatterns figure_patterns = {
    "report.html", "@(corner|corner-mode|fit|intervals|modes|traces|nested|predictive).png",
    "@(@(posterior|modes)-@(lcdm|wcdm|sinusoid)|evidence|cost).png"};
inline const FilePatterns getdist_patterns = {"run?(_+([0-9])).txt", "run.paramnames",
                                              "run.ranges"};
inline const FilePatterns anesthetic_patterns = {"run_dead-birth.txt", "run.paramnames"};
inline const FilePatterns stan_patterns = {"run_+([0-9])@(.csv|_config.json)"};

std::vector<std::filesystem::path> files_matching(const std::filesystem::path& folder,
                                                  const FilePatterns& patterns);

// The files that Tercet put in this result's figures/ and export/, and none of the user's.
std::vector<std::filesystem::path> derived_files(const std::filesystem::path& folder);

// The folders that --save-draws made for the data sets of this result.
std::vector<std::filesystem::path> saved_data_sets(const std::filesystem::path& folder);

// Removes the files, and each folder below `root` that this leaves empty.
void remove_files(const std::vector<std::filesystem::path>& files,
                  const std::filesystem::path& root);

}  // namespace tercet

#include <sys/resource.h>

#include "tests/app/cli/program.hpp"

namespace tercet {
namespace {

TEST_F(Program, BadInputNamesItsPlaceAndExitsWithTwo) {
  write("sn.csv", "z,mu,mu_err\n0.1,38.3,0.1\n0.5,42.3,0.1\n");
  write("typo.csv", "z,mu,mu_err\n0.1,38.3,0.1\n0.5,4x.3,0.1\n");
  write("zero.csv", "z,mu,mu_err\n0.1,38.3,0\n");
  write("once.csv", "t,y,y_err\n1,2,1\n1,3,1\n");
  write("singular.txt", "2\n1 1\n1 1\n");
  write("three.txt", "3\n1 0 0\n0 1 0\n0 0 1\n");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"run", "MODEL"},
      {"run lcmd", "lcdm, wcdm, sinusoid"},
      {"compare lcmd", "lcdm, wcdm, sinusoid"},
      {"run lcdm --fast", "--fast"},
      {"run lcdm --sampler metropolis", "auto, nuts, ensemble"},
      {"run lcdm --ess nan", "--ess nan"},
      {"run lcdm --seed -1", "--seed -1"},
      {"run lcdm --chains 2.5", "whole number"},
      {"run lcdm --threads 0", "--threads 0"},
      {"run lcdm --walkers 33", "even number"},
      {"run lcdm --sampler nuts --walkers 32", "--sampler ensemble"},
      {"run lcdm --sampler grid --classic", "--classic"},
      {"run lcdm --ess 100 --draws 100", "one of them"},
      {"run lcdm --chains 1000000 --draws 1000000", "limit"},
      {"run lcdm --data ''", "--data is empty"},
      {"run lcdm --data absent.csv", "absent.csv"},
      {"run lcdm --data typo.csv", "line 3"},
      {"run lcdm --data zero.csv", "line 2"},
      {"run lcdm --data sn.csv --columns z=redshift", "redshift"},
      {"run lcdm --data sn.csv --where 'z>5'", "--where keeps none"},
      {"run lcdm --columns z=1", "--data"},
      {"run lcdm --data sn.csv --covariance singular.txt", "--systematics"},
      {"run lcdm --data sn.csv --systematics three.txt", "three.txt"},
      {"run lcdm --harmonics 2", "--harmonics"},
      {"run sinusoid --data once.csv", "same time"},
      {"run lcdm --prior Omega=0.3", "Om, H0, M"},
      {"run lcdm --prior Om", "NAME=PRIOR"},
      {"run lcdm --prior 'Om=uniform(0.5,0.1)'", "lower bound"},
      {"run lcdm --prior 'Om=uniform(0.1)'", "uniform(a,b)"},
      {"run lcdm --prior 'Om=uniform(-1,1)'", "defined only from 0"},
      {"run lcdm --prior 'Om=normal(0.3,0)'", "sd must be positive"},
      {"run lcdm --prior 'Om=gumbel(1,1)'", "not a known prior"},
      {"run lcdm --prior Om=0.3 --prior Om=0.4", "already"},
      {"run lcdm --prior Om=0.3 --prior H0=70", "every parameter"},
      {"run lcdm --prior M=flat --sampler nested", "proper priors"},
      {"run wcdm --prior w=flat", "no posterior"},
      {"run sinusoid --prior offset=flat", "that of offset is flat"},
      {"run lcdm --sampler nuts --log-z-err 0.01", "no evidence"},
      {"run wcdm --sampler grid --prior 'H0=uniform(60,80)' --prior 'M=uniform(-1,1)'",
       "--sampler nested"},
      {"run sinusoid --sampler grid --prior 'f=uniform(0,1e9)'", "prior of f"},
      {"run lcdm --mode 2", "--start-from"},
      {"run lcdm --out sn.csv", "--out sn.csv"},
      {"diagnose sn.csv", "chain"},
      {"bayes here there", "here/summary.json"},
  };
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = tercet(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_TRUE(contains(outcome.err, message)) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
  }
}

TEST_F(Program, WhatCannotFitInMemoryIsRefusedBeforehand) {
  rlimit before = {};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  const rlimit gibibyte = {1 << 30, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &gibibyte), 0);
  for (const auto& [arguments, message] :
       {std::pair("lcdm --ess 1e7", "the draws would need"),
        {"lcdm --classic --warmup 1e7 --chains 10 --draws 10", "the warm-up would need"},
        {"linear --chains 1e6 --data " TERCET_SOURCE_DIR "/tests/data/format-1-gibbs/data.csv",
         "the chains would need"},
        {"lcdm --live-points 200000", "nested sampling would need"},
        {"sinusoid --sampler grid --prior 'f=uniform(0,20000)'", "a grid would need"}}) {
    const Outcome outcome = tercet(std::string("run --device cpu --threads 1 ") + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_TRUE(contains(outcome.err, message)) << arguments;
  }
  setrlimit(RLIMIT_AS, &before);
}

TEST_F(Program, AskingForAnAbsentGpuIsBadInput) {
  if (!tercet("devices --json").json()["cuda"]["devices"].empty()) GTEST_SKIP() << "there is a GPU";
  const Outcome outcome = tercet("run lcdm --device cuda");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(contains(outcome.err, "--device cpu"));
}

}  // namespace
}  // namespace tercet

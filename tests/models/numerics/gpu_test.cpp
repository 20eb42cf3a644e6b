// The examples of the top folder, which tests/models/gpu_test.cpp runs, cover radial velocities.
#include "host/app/run/set_up.hpp"
#include "host/base/evaluations.hpp"
#include "host/models/header/setup.hpp"
#include "host/models/model.hpp"
#include "tests/models/headers.hpp"
#include "tests/support/backends.hpp"

namespace tercet {
namespace {

// The ODE's steps differ from point to point, and the tape on a GPU must still suffice.
TEST_F(Headers, EveryMethodRunsInLanesAndOnTheSimulatedGpuAndCompilesForACard) {
  write("data.json", R"({"t": [0, 0.4, 1.1, 2, 3], "y": [0.3, -1, 0.2, 0.8, 0]})");
  const ModelRequest request = {
      .model = TERCET_SOURCE_DIR "/tests/models/numerics/every_method.hpp",
      .data_file = folder / "data.json"};
  table::Reading reading;
  const auto model = load_header(request, reading);
  const auto setup = set_up(request, model);
  EXPECT_EQ(model->fitness(), Fitness::lanes);

  const auto answers_on = [&](const std::unique_ptr<Backend>& backend) {
    Evaluations at(setup.target, Space::unconstrained, 40);
    for (int k = 0; k < at.count; ++k)
      at.draw_from_prior(setup.target, k, Random(1, Purpose::start, k, 0));
    at.run_on(*backend);
    std::vector<double> answers = at.extras;
    for (int k = 0; k < at.count; ++k) answers.push_back(at.log_density(k));
    return answers;
  };
  ThreadPool pool(1);
  const auto trusted =
      answers_on(setup.model->cpu_backend(setup, pool));  // It checks the gradient.
  const auto found = answers_on(setup.model->gpu_backend(setup, simulated_gpu()));
  for (std::size_t k = 0; k < trusted.size(); ++k)
    ASSERT_NEAR(found[k], trusted[k], 1e-8 * (1 + std::abs(trusted[k]))) << k;

  if (!find_cards().compiled) return;
  const GpuProgram program = model->gpu_program(setup.priors());
  const GpuCode compiled = program.compiler().for_card(program.source(GpuKernel::gradient), 90);
  EXPECT_TRUE(compiled.code.starts_with("\177ELF"));
}

}  // namespace
}  // namespace tercet

// What makes a model compile again, and what a damaged cache or a failing compiler does.
#include <csignal>
#include <future>

#include "host/base/format_1_hashes.hpp"
#include "host/base/process.hpp"
#include "host/models/header/build_inputs.hpp"
#include "tests/models/headers.hpp"

namespace tercet {
namespace {

class Cache : public Headers {
 protected:
  void TearDown() override {
    for (const auto& [name, value] : earlier_) {
      if (value) {
        setenv(name.c_str(), value->c_str(), 1);
      } else {
        unsetenv(name.c_str());
      }
    }
    Headers::TearDown();
  }

  void set(const std::string& name, const std::string& value) {
    const char* now = std::getenv(name.c_str());
    earlier_.emplace(name, now != nullptr ? std::optional<std::string>(now) : std::nullopt);
    setenv(name.c_str(), value.c_str(), 1);
  }

  std::string path(const std::string& name) const { return folder / name; }

  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder / name).parent_path());
    write(name, text);
  }

  void use_compiler(const std::string& script) {
    write("wrapper", "#!/bin/sh\n" + script + "\n");
    std::filesystem::permissions(folder / "wrapper", std::filesystem::perms::owner_all);
    set("CXX", path("wrapper"));
  }

  // What has changed since the last call: "nothing", only the "build", or the "model" too.
  std::string change(const std::string& flags = "") {
    const BuildInputs now = find_build_inputs(Toolchain(path("model.hpp"), flags));
    const BuildInputs last = std::exchange(last_, now);
    if (now.key == last.key) return "nothing";
    return now.source_hash.text() == last.source_hash.text() ? "build" : "model";
  }

  const std::string one_datum = R"(m.observe(2.0, Normal(m.parameter("x", Normal(0, 1)), 1));)";

 private:
  Environment earlier_;
  BuildInputs last_;
};

TEST_F(Cache, FollowsEveryWayToFindAHeader) {
  write_model(
      "model.hpp", one_datum,
      "#include \"sub/k.hpp\"\n#if __has_include(<local.hpp>)\n#include <local.hpp>\n#endif\n"
      "#ifdef __CUDA_ARCH__\n#include \"card.hpp\"\n#endif\n");
  put("late/sub/k.hpp", "int k = 1;");
  set("CPLUS_INCLUDE_PATH", path("absent") + ":" + path("late"));
  change();
  EXPECT_EQ(change(), "nothing");
  put("results.csv", "");
  put("late/sub/k.hpp", "int k = 1;");
  EXPECT_EQ(change(), "nothing");

  const auto time = std::filesystem::last_write_time(folder / "late/sub/k.hpp");
  put("late/sub/k.hpp", "int k = 2;");
  std::filesystem::last_write_time(folder / "late/sub/k.hpp", time);
  EXPECT_EQ(change(), "model");
  put("absent/sub/k.hpp", "int k = 3;");
  EXPECT_EQ(change(), "model");
  put("late/local.hpp", "int local;");
  EXPECT_EQ(change(), "model");
  put("early/sub/k.hpp", "int k = 4;");
  set("CPATH", path("early"));
  EXPECT_EQ(change(), "model");
  put("sub/k.hpp", "int k = 5;");
  EXPECT_EQ(change(), "model");
  put("card.hpp", "");
  EXPECT_EQ(change(), "build");
}

TEST_F(Cache, FollowsWhatIsLinked) {
  write_model("model.hpp", one_datum);
  put("late/libown.a", "!<arch>\n1");
  put("outside.cpp", "#include \"outside.hpp\"\n");
  put("outside.hpp", "int k = 1;");
  put("options", "-L " + path("early") + " -l own");
  set("LIBRARY_PATH", path("late"));
  const std::string flags = path("outside.cpp") + " @" + path("options");
  change(flags);
  put("late/libown.a", "!<arch>\n2");
  EXPECT_EQ(change(flags), "model");
  put("early/libown.a", "!<arch>\n3");
  EXPECT_EQ(change(flags), "model");
  put("outside.cpp", "#include \"outside.hpp\"\nint more;");
  EXPECT_EQ(change(flags), "model");
}

TEST_F(Cache, ANewCompilerOrSystemHeaderIsTheSameModel) {
  write_model("model.hpp", one_datum, "#include <vendor.h>\n");
  put("system/vendor.h", "int k = 1;");
  const std::string script =
      "echo Welcome >&2; exec c++ -isystem " + path("system") + " $SITE_FLAGS \"$@\" 2>&1";
  use_compiler(script);
  change();
  EXPECT_EQ(change(), "nothing");
  put("system/vendor.h", "int k = 2;");
  EXPECT_EQ(change(), "build");
  set("SITE_FLAGS", "-DFAST");
  EXPECT_EQ(change(), "build");
  use_compiler(script + " # Another release.");
  EXPECT_EQ(change(), "build");
}

TEST_F(Cache, DamagedEntriesHealWhileProcessesRace) {
  write_model("model.hpp", one_datum);
  const auto first = summary("model.hpp");
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "cache")) {
    if (entry.is_regular_file()) files.push_back(entry);
  }
  for (const auto& file : files) {
    if (file.string().ends_with("-scalar") || file.filename() == "context.hpp") {
      std::filesystem::remove(file);
      std::filesystem::create_directory(file);
    } else {
      std::filesystem::resize_file(file, std::filesystem::file_size(file) / 2);
    }
  }
  const auto run = [&] {
    return run_process({TERCET_PROGRAM, "run", path("model.hpp"), "--seed", "1", "--json"},
                       {.captures = true});
  };
  auto other = std::async(std::launch::async, run);
  for (const ProcessResult& result : {run(), other.get()}) {
    ASSERT_TRUE(result.succeeded) << result.errors;
    EXPECT_EQ(nlohmann::json::parse(result.output)["parameters"], first["parameters"]);
  }
  EXPECT_EQ(summary("model.hpp")["seconds"]["compile"], 0);
}

TEST_F(Cache, AFailureOfTheCompilerIsNotKept) {
  write_model("model.hpp", one_datum);
  use_compiler(R"(case "$FAULT $*" in
full*-funroll-loops*) echo "$PWD/model.hpp:3:1: fatal error: No space left on device" >&2; exit 1;;
silent*-funroll-loops*) exit 0;;
esac
exec c++ "$@")");
  for (const auto& [fault, message] :
       {std::pair("full", "No space left"), {"silent", "no whole"}}) {
    set("FAULT", fault);
    EXPECT_TRUE(contains(tercet("run model.hpp").err, message));
  }
  set("FAULT", "");
  EXPECT_FALSE(contains(summary("model.hpp")["notes"].dump(), "one point at a time"));
}

TEST_F(Cache, ABranchIsFoundInAnyLanguage) {
  write_model("model.hpp", R"(Real x = m.parameter("x", Uniform(-20, 40));
if (x > 0) m.add(-x / 2); else m.add(x);)");
  use_compiler(R"(log=$(mktemp); c++ "$@" 2>$log; status=$?
sed 's/ error: / Fehler: /' $log >&2; rm $log; exit $status)");
  const auto json = summary("model.hpp");
  expect_mean(json, "x", 1);
  EXPECT_TRUE(contains(json["notes"].dump(), "model.hpp:4 does not work in SIMD lanes"));
}

TEST(Processes, AFailureShowsEvenIfSigchldIsIgnored) {
  const auto earlier = std::signal(SIGCHLD, SIG_IGN);
  const ProcessResult result = run_process({"sh", "-c", "echo $WORD; echo no >&2; exit 1"},
                                           {.environment = {{"WORD", "yes"}}, .captures = true});
  EXPECT_EQ(std::signal(SIGCHLD, earlier), SIG_IGN);
  EXPECT_FALSE(result.succeeded);
  EXPECT_EQ(result.output + result.errors, "yes\nno\n");
}

#ifdef __GLIBCXX__
TEST(Hashes, ThatOfASourceIsTheOneThatEarlyRunsTookFromTheLibrary) {
  for (std::string text; text.size() < 20; text += static_cast<char>(13 * text.size()))
    EXPECT_EQ(murmur_hash(text), std::hash<std::string>()(text));
}
#endif

}  // namespace
}  // namespace tercet

// The module tercet._core, which only loads the widest engine that this CPU can run.
// It is compiled for any CPU, so that a machine that can run none gets a message, and no crash.
#include <Python.h>
#include <dlfcn.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace {

// A build for any other -march value is trusted to suit the machine.
bool cpu_runs([[maybe_unused]] std::string_view arch) {
#ifdef __x86_64__
  const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  if (arch == "x86-64-v3") return v3;
  if (arch == "x86-64-v4") {
    return v3 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
  }
#endif
  return true;
}

PyObject* start_engine(const std::string& arch) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(start_engine), &self);
  const std::filesystem::path file =
      std::filesystem::path(self.dli_fname).parent_path() / "lib" / ("engine-" + arch + ".so");
  void* engine = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* start = engine != nullptr ? dlsym(engine, "PyInit__core") : nullptr;
  if (start == nullptr) return PyErr_Format(PyExc_ImportError, "%s", dlerror());
  return reinterpret_cast<PyObject* (*)()>(start)();
}

}  // namespace

PyMODINIT_FUNC PyInit__core() {  // NOLINT: Python chooses the name.
  for (const char* arch : {TERCET_ENGINES})
    if (cpu_runs(arch)) return start_engine(arch);
  return PyErr_Format(PyExc_ImportError,
                      "This Tercet was built for a CPU with instructions that this one lacks. For "
                      "a build that runs on both, use: TERCET_PORTABLE=ON pip install .");
}

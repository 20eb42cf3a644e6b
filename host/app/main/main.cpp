#include "host/app/cli/cli.hpp"

int main(int argc, char** argv) { return tercet::run_cli({argv + 1, argv + argc}); }

#include "cli/command.hpp"

#include <cstdio>

#include "io/files.hpp"

namespace biokern::cli {

OptionList describe(Resources& resources) {
  return {text_option(
              "device", "auto, cpu, cuda, cuda:N or reference",
              [&](std::string_view text) {
                resources.device = parse_device(text);
                resources.names_gpu = text.starts_with("cuda:");
              },
              [&] { return to_string(resources.device); }),
          option("threads", resources.threads, "CPU threads; 0 takes every granted core", between(0, 1024))};
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    io::fail_writing("standard output");
  }
}

}  // namespace biokern::cli

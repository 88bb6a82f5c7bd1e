#include "io/input_watch.hpp"

#include <utility>

namespace biokern::io {
namespace {

thread_local const InputWatch* innermost = nullptr;

}  // namespace

InputWatch::InputWatch(std::function<void(const Path&)> callback)
    : callback_(std::move(callback)), outer_(std::exchange(innermost, this)) {}

InputWatch::~InputWatch() { innermost = outer_; }

void note_input(const Path& path) {
  for (const InputWatch* watch = innermost; watch != nullptr; watch = watch->outer_) watch->callback_(path);
}

}  // namespace biokern::io

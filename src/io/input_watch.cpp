#include "io/input_watch.hpp"

#include <utility>

namespace biokern::io {
namespace {

thread_local const std::function<void(const Path&)>* watcher = nullptr;

}  // namespace

InputWatch::InputWatch(std::function<void(const Path&)> callback) : callback_(std::move(callback)) {
  watcher = &callback_;
}

InputWatch::~InputWatch() { watcher = nullptr; }

void note_input(const Path& path) {
  if (watcher) (*watcher)(path);
}

}  // namespace biokern::io

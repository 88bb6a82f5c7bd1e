// The exceptions that the library throws. A message says what arrived and what would work.
#pragma once

#include <stdexcept>

namespace biokern {

/// A failure that is not the caller's fault, and the base of the others.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument, an option or a file cannot be used as given.
class InvalidInput : public Error {
 public:
  using Error::Error;
};

/// The GPU cannot hold the problem. With an automatic device the work moves to the CPU instead.
class GpuOutOfMemory : public Error {
 public:
  using Error::Error;
};

/// `Context::cancel` was called.
class Cancelled : public Error {
 public:
  Cancelled() : Error("interrupted") {}
};

}  // namespace biokern

// The exceptions and warnings of the library. A message says what arrived and what would work.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace biokern {

/// A text for the user, in both spellings of the options that it names.
struct Message {
  Message(const std::string& text) : with_flags(text), with_keywords(text) {}
  Message(const char* text) : Message(std::string(text)) {}
  Message(std::string flags, std::string keywords) : with_flags(std::move(flags)), with_keywords(std::move(keywords)) {}

  /// "give --frame-pitch", for the command line and for stored results.
  std::string with_flags;
  /// "give frame_pitch", for Python.
  std::string with_keywords;

  friend bool operator==(const Message&, const Message&) = default;
};

/// Something that the user should know about a result.
struct Warning {
  /// Its kind, such as "unknown_spacing". The wording may change between releases, but this does not.
  std::string code;
  /// The option that would settle it, such as "spacing"; empty if there is none.
  std::string option;
  Message message;

  friend bool operator==(const Warning&, const Warning&) = default;
};

/// A failure that is not the caller's fault, and the base of the others. `what()` spells options as flags.
class Error : public std::runtime_error {
 public:
  explicit Error(const Message& message) : runtime_error(message.with_flags), with_keywords_(message.with_keywords) {}

  [[nodiscard]] Message message() const { return {what(), with_keywords_.what()}; }

 private:
  /// Unlike a string, this is copied without throwing.
  std::runtime_error with_keywords_;
};

/// An argument, an option or a file cannot be used as given.
class InvalidInput : public Error {
 public:
  using Error::Error;
};

/// A file that was named does not exist.
class MissingFile : public InvalidInput {
 public:
  using InvalidInput::InvalidInput;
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

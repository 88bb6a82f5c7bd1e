#include "io/dicom/guard.hpp"

#include <gdcmException.h>
#include <gdcmTrace.h>

#include <csetjmp>
#include <csignal>
#include <mutex>
#include <utility>

namespace biokern::io::dicom {
namespace {

thread_local sigjmp_buf* way_out = nullptr;
struct sigaction earlier_action{};

/// Where this thread lands on an abort, for as long as this lives. Guards may nest.
struct Landing {
  Landing() = default;
  Landing(const Landing&) = delete;
  Landing& operator=(const Landing&) = delete;
  ~Landing() { way_out = outer; }

  sigjmp_buf here{};
  sigjmp_buf* outer = std::exchange(way_out, &here);
};

void on_abort(int signal) {
  if (way_out != nullptr) siglongjmp(*way_out, 1);
  sigaction(signal, &earlier_action, nullptr);
  std::raise(signal);
}

void prepare_gdcm() {
  gdcm::Trace::WarningOff();
  gdcm::Trace::ErrorOff();
  struct sigaction action{};
  action.sa_handler = on_abort;
  action.sa_flags = SA_NODEFER;  // The jump then needs no saved signal mask.
  sigaction(SIGABRT, &action, &earlier_action);
}

}  // namespace

void guarded(const Path& path, FunctionRef<void()> work) {
  static std::once_flag once;
  std::call_once(once, prepare_gdcm);
  Landing landing;
  try {
    if (sigsetjmp(landing.here, 0) == 0) return work();
  } catch (const gdcm::Exception&) {  // NOLINT(bugprone-empty-catch): refused below.
  }
  refuse_file(path, "its DICOM data is damaged; copy or export it again");
}

}  // namespace biokern::io::dicom

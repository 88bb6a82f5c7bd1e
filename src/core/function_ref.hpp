// A callable passed down the stack without a copy or an allocation.
#pragma once

#include <type_traits>
#include <utility>

namespace biokern {

template <class Signature>
class FunctionRef;

/// Refers to a callable, which must outlive it: use it for parameters only.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Function>
    requires(std::is_invocable_r_v<Result, const Function&, Arguments...>)
  FunctionRef(const Function& function)
      : target_(&function), call_([](const void* target, Arguments... arguments) -> Result {
          return (*static_cast<const Function*>(target))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const { return call_(target_, std::forward<Arguments>(arguments)...); }

 private:
  const void* target_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace biokern

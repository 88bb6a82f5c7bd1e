# Precompiled headers. They hold foreign headers alone, so no edit of ours rebuilds them.
set(common_headers
    <algorithm> <array> <atomic> <bit> <chrono> <cmath> <complex> <cstring> <filesystem> <fstream> <functional> <map>
    <memory> <mutex> <numeric> <optional> <set> <span> <sstream> <string> <unordered_map> <variant> <vector>
    <fmt/format.h>)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")

# biokern_headers(NAME HEADERS... LIBRARIES... [OPTIONS...]): precompiles the common headers and these.
function(biokern_headers name)
  cmake_parse_arguments(PARSE_ARGV 1 with "" "" "HEADERS;LIBRARIES;OPTIONS")
  add_library(headers_${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
  # Not biokern::compute: BIOKERN_WITH_CUDA must stay out of a header that builds without CUDA share.
  target_link_libraries(headers_${name} PRIVATE fmt::fmt ${with_LIBRARIES})
  target_precompile_headers(headers_${name} PRIVATE ${common_headers} ${with_HEADERS})
  # A program would get -fPIE, which does not match. The last two let ccache keep the header and its users.
  set(options -fPIC ${with_OPTIONS} $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
              "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  target_compile_options(headers_${name} PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:${options}>")
endfunction()

# biokern_use_headers(TARGET NAME): the target's C++ sources start from those headers, and take their options.
# REUSE_FROM would put the header after with_cuda.h, and GCC silently passes over one that does not come first.
function(biokern_use_headers target name)
  get_target_property(folder headers_${name} BINARY_DIR)
  set(header ${folder}/CMakeFiles/headers_${name}.dir/cmake_pch.hxx)
  target_compile_options(${target} PRIVATE $<TARGET_PROPERTY:headers_${name},INTERFACE_COMPILE_OPTIONS>
                                           "$<$<COMPILE_LANGUAGE:CXX>:-Winvalid-pch;SHELL:-include \"${header}\">")
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  set_property(SOURCE ${sources} APPEND PROPERTY OBJECT_DEPENDS ${header}${CMAKE_PCH_EXTENSION})
endfunction()

biokern_headers(library HEADERS <nlohmann/json.hpp> LIBRARIES nlohmann_json::nlohmann_json)

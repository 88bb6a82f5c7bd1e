find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_library(biokern_test_support STATIC support/backends.cpp)
target_include_directories(biokern_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(biokern_test_support PUBLIC biokern::compute GTest::gtest_main GTest::gmock rapidcheck)
# Tests spend their time in the library, so they are optimised less.
biokern_headers(tests HEADERS <gmock/gmock.h> <gtest/gtest.h> LIBRARIES GTest::gtest GTest::gmock
                OPTIONS $<IF:$<BOOL:${BIOKERN_SANITIZE}>,-O0,-O1>)
biokern_use_headers(biokern_test_support tests)

# Each folder of C++ tests becomes one executable, test-FOLDER.
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  biokern_sources(sources ${folder})
  add_executable(test-${folder} ${sources})
  target_link_libraries(test-${folder} PRIVATE biokern_test_support biokern::io)
  biokern_use_headers(test-${folder} tests)
  gtest_discover_tests(test-${folder} TEST_PREFIX ${folder}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endforeach()

target_compile_definitions(test-fuzz PRIVATE BIOKERN_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus")

add_library(biokern_fuzz_entry OBJECT libfuzzer/entry.cpp)
target_link_libraries(biokern_fuzz_entry PRIVATE biokern::compute)
# libFuzzer comes with Clang. Only the code that meets a file's bytes reports its coverage.
if(BIOKERN_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(root ${PROJECT_SOURCE_DIR})
  biokern_sources(parsers ${root}/src/io ${root}/src/cgra)
  set_property(SOURCE ${parsers} ${root}/src/core/geometry.cpp ${root}/src/core/options.cpp ${root}/src/core/text.cpp
                      ${root}/src/align/matrix.cpp ${root}/src/tumor/prompt.cpp ${root}/src/tasks/tumor/placed.cpp
               DIRECTORY ${root} APPEND PROPERTY COMPILE_OPTIONS
               # What -fsanitize=fuzzer-no-link means, which itself would not match the precompiled headers.
               -fsanitize-coverage=inline-8bit-counters,indirect-calls,trace-cmp,pc-table)
  add_executable(fuzz fuzz/parsers.cpp)
  target_link_libraries(fuzz PRIVATE biokern_fuzz_entry biokern::io)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_library(biokern_test_support STATIC support/backends.cpp)
target_include_directories(biokern_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(biokern_test_support PUBLIC biokern::compute GTest::gtest_main GTest::gmock rapidcheck)
# Tests spend their time in the library, and compile twice as fast this way.
target_compile_options(biokern_test_support PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O1>)

# Each folder of C++ tests becomes one executable, test-FOLDER.
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  biokern_sources(sources ${folder})
  add_executable(test-${folder} ${sources})
  target_link_libraries(test-${folder} PRIVATE biokern_test_support biokern::io)
  gtest_discover_tests(test-${folder} TEST_PREFIX ${folder}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endforeach()

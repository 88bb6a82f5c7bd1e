# biokern_sources(VARIABLE FOLDER...): every source below the folders.
# Without CUDA, *.cu and whatever lies in a folder named cuda are left out.
function(biokern_sources variable)
  set(sources)
  foreach(folder IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.cpp ${folder}/*.cu)
    if(NOT CMAKE_CUDA_COMPILER)
      list(FILTER found EXCLUDE REGEX "(^|/)cuda/|\\.cu$")
    endif()
    list(TRANSFORM found PREPEND ${folder}/)
    list(APPEND sources ${found})
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# biokern_embed(TARGET NAME FILE): defines `std::string_view biokern::embedded::NAME()` as the file's bytes.
function(biokern_embed target name file)
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.cpp)
  file(SHA256 ${file} digest)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()

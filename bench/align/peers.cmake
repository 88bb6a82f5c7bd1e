# add_peer(NAME HEADER LIBRARY...): compiles peers/NAME.cpp if its package is installed.
function(add_peer name header library)
  find_path(${name}_include ${header} PATH_SUFFIXES wfa2lib)
  find_library(${name}_library ${library})
  if(${name}_include AND ${name}_library)
    target_sources(${benchmark} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/peers/${name}.cpp)
    target_include_directories(${benchmark} SYSTEM PRIVATE ${${name}_include})
    target_link_libraries(${benchmark} PRIVATE ${${name}_library} ${ARGN})
  endif()
endfunction()

add_peer(edlib edlib.h edlib)
add_peer(ksw2 ksw2.h minimap2)
add_peer(parasail parasail.h parasail)
add_peer(wfa2 wavefront/wavefront_align.h wfa2)

# SeqAn3 is all headers, and chooses its vectors when it is compiled.
find_path(seqan3_include seqan3/version.hpp)
if(seqan3_include)
  set(seqan3_peer ${CMAKE_CURRENT_LIST_DIR}/peers/seqan3.cpp)
  target_sources(${benchmark} PRIVATE ${seqan3_peer})
  target_include_directories(${benchmark} SYSTEM PRIVATE ${seqan3_include}/seqan3/submodules/sdsl-lite/include)
  set_source_files_properties(${seqan3_peer} PROPERTIES COMPILE_OPTIONS "-march=native;-w")
endif()

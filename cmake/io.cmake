# The library that reads files and writes results and reports.
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(formats REQUIRED IMPORTED_TARGET libtiff-4>=4.5 libpng libjpeg libexif matio hdf5 htslib zlib
                  libdeflate libisal libutf8proc stb)

# These are found by name: their own packages pull in far more than the parts that we use, or add flags to every source.
set(itk_versions 5.4 5.3 5.2)
list(TRANSFORM itk_versions PREPEND ITK- OUTPUT_VARIABLE itk_folders)
find_path(ITK_INCLUDE metaImage.h PATH_SUFFIXES ${itk_folders} REQUIRED)
find_path(GDCM_INCLUDE gdcmReader.h PATH_SUFFIXES gdcm-3.2 gdcm-3.1 gdcm-3.0 REQUIRED)
find_path(OPENJPEG_INCLUDE openjpeg.h PATH_SUFFIXES openjpeg-2.5 openjpeg-2.4 REQUIRED)
find_path(NIFTI_INCLUDE nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
foreach(name IN ITEMS ITKMetaIO ITKNrrdIO gdcmjpeg12 gdcmjpeg16 charls openjp2 expat nifti2 csv)
  list(TRANSFORM itk_versions PREPEND ${name}- OUTPUT_VARIABLE versioned)
  find_library(${name}_LIBRARY NAMES ${name} ${versioned} REQUIRED)
  list(APPEND other_format_libraries ${${name}_LIBRARY})
endforeach()
find_file(BIOKERN_CHART_JS NAMES chart.min.js chart.umd.js PATHS /usr/share/javascript/chart.js REQUIRED)
find_file(BIOKERN_FONT DejaVuSans.ttf PATHS /usr/share/fonts/truetype/dejavu REQUIRED)

# Shared, HDF5 loads curl and some thirty other libraries, which takes as long as all the rest of the program's start.
# So the program takes it and matio from archives where there are any. Those cannot go into the Python extension.
find_library(matio_ARCHIVE libmatio.a HINTS ${formats_LIBRARY_DIRS})
find_library(hdf5_ARCHIVE libhdf5.a HINTS ${formats_LIBRARY_DIRS})
find_library(sz_LIBRARY sz)
if(matio_ARCHIVE AND hdf5_ARCHIVE AND sz_LIBRARY)
  set(program_archives ${matio_ARCHIVE} ${hdf5_ARCHIVE} ${sz_LIBRARY})
endif()

biokern_sources(io_sources src/io src/report src/tasks)
add_library(biokern_io STATIC ${io_sources})
add_library(biokern::io ALIAS biokern_io)
target_include_directories(biokern_io SYSTEM PRIVATE ${ITK_INCLUDE} ${GDCM_INCLUDE} ${NIFTI_INCLUDE})
# ITK's folder has an openjpeg.h of its own, which this must come before.
set_property(SOURCE src/io/dicom/codecs.cpp APPEND PROPERTY INCLUDE_DIRECTORIES ${OPENJPEG_INCLUDE})
target_link_libraries(biokern_io PUBLIC biokern::compute nlohmann_json::nlohmann_json
                      PRIVATE PkgConfig::formats ${other_format_libraries})
biokern_embed(biokern_io chart_library ${BIOKERN_CHART_JS})
biokern_embed(biokern_io font ${BIOKERN_FONT})
biokern_embed(biokern_io page_script ${PROJECT_SOURCE_DIR}/src/report/page.js)
biokern_embed(biokern_io page_style ${PROJECT_SOURCE_DIR}/src/report/page.css)

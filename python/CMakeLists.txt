# The Python package. pip runs this through scikit-build-core. Under plain CMake, `cmake --install`
# puts the package in CMAKE_INSTALL_PREFIX/xipc.

cmake_minimum_required(VERSION 3.20)
project(xipc_python LANGUAGES CXX)

get_filename_component(checkout .. ABSOLUTE)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_get_variable(prefix_from_pkg_config xipc prefix)
endif()
find_package(xipc CONFIG QUIET HINTS ${prefix_from_pkg_config})
if(NOT xipc_FOUND)
  message(FATAL_ERROR
    "libxipc is not installed, or was not found. Install the Debian package libxipc-dev, or run "
    "this in libxipc's source folder:\n"
    "  scripts/install_deps.sh build && scons install prefix=$HOME/.local\n"
    "Then say where it is, with either of these in the environment:\n"
    "  CMAKE_PREFIX_PATH=$HOME/.local\n"
    "  PKG_CONFIG_PATH=$HOME/.local/lib/pkgconfig\n")
endif()

find_package(fmt CONFIG REQUIRED)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

# Signatures are read by the code that `xrl call` uses.
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(common_header "${generated}/interfaces/messages/common_xif.hh")
add_custom_command(OUTPUT "${common_header}"
  COMMAND xipc::xrlgen --namespace xipc::xif --messages-only -o "${generated}/interfaces/messages"
          "${checkout}/interfaces/common.xif"
  DEPENDS "${checkout}/interfaces/common.xif" VERBATIM)
set(tool_sources
  common/line_reader.cc common/statements.cc signatures/description.cc signatures/signature.cc
  signatures/suggestion.cc signatures/xrls_files.cc)
list(TRANSFORM tool_sources PREPEND "${checkout}/tools/")

# Ours are compiled as one, since pybind11's headers take most of the time.
set(own_sources src/engine.cc src/module.cc src/values.cc)
set_source_files_properties(${own_sources} PROPERTIES UNITY_GROUP binding)
pybind11_add_module(_core MODULE NO_EXTRAS ${own_sources} ${tool_sources} "${common_header}")
set_target_properties(_core PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_MODE GROUP INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(_core PRIVATE "${generated}")
# The checkout comes last. So the API is that of the installed library, and the checkout gives only
# the tools' code and a few plain helpers that are not installed.
target_compile_options(_core PRIVATE "SHELL:-idirafter \"${checkout}\"")
target_link_libraries(_core PRIVATE xipc::xipc fmt::fmt)

install(TARGETS _core LIBRARY DESTINATION xipc)
install(DIRECTORY xipc/ DESTINATION xipc
  PATTERN __pycache__ EXCLUDE PATTERN _interface_files.py EXCLUDE)

# Interface files are read by xrlgen's parser, which the package holds as xipc._xrlgen.
function(install_with_own_xrlgen source destination)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" text)
  string(REPLACE "from xrlgen." "from xipc._xrlgen." text "${text}")
  get_filename_component(name "${source}" NAME)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/${destination}/${name}" "${text}")
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${destination}/${name}" DESTINATION "${destination}")
endfunction()

install_with_own_xrlgen("${CMAKE_CURRENT_SOURCE_DIR}/xipc/_interface_files.py" xipc)
foreach(module __init__ lexer model parser preprocess token_reader)
  install_with_own_xrlgen("${checkout}/xrlgen/${module}.py" xipc/_xrlgen)
endforeach()

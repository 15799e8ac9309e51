# xipc_generate_stubs(<target> <file>... [NAMESPACE <ns>] [INCLUDE_DIRS <dir>...] [DEFINES <name>...])
#
# Runs xrlgen on each .xif or .tgt file, and lets <target> and whatever links to it include
# NAME_xif.hh or NAME_tgt.hh. libxipc's own interface files are found after INCLUDE_DIRS.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

function(xipc_generate_stubs target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAMESPACE" "INCLUDE_DIRS;DEFINES")
  if(NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "xipc_generate_stubs(${target}): expected a .xif or .tgt file")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_stubs")
  set(options -o "${folder}")
  if(arg_NAMESPACE)
    list(APPEND options --namespace "${arg_NAMESPACE}")
  endif()
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND options -D "${define}")
  endforeach()
  list(APPEND arg_INCLUDE_DIRS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../share/xipc/xif")
  foreach(include_dir IN LISTS arg_INCLUDE_DIRS)
    get_filename_component(include_dir "${include_dir}" ABSOLUTE)
    list(APPEND options -I "${include_dir}")
  endforeach()

  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(source "${file}" ABSOLUTE)
    get_filename_component(name "${file}" NAME)
    if(NOT name MATCHES "^(.+)\\.(xif|tgt)$")
      message(FATAL_ERROR "xipc_generate_stubs(${target}): ${file} is not a .xif or .tgt file")
    endif()
    set(header "${folder}/${CMAKE_MATCH_1}_${CMAKE_MATCH_2}.hh")
    add_custom_command(
      OUTPUT "${header}"
      COMMAND xipc::xrlgen ${options} --depfile "${header}.d" "${source}"
      DEPENDS "${source}" "$<TARGET_FILE:xipc::xrlgen>"
      DEPFILE "${header}.d"
      COMMENT "Generating stubs from ${name}"
      VERBATIM)
    target_sources(${target} PRIVATE "${header}")
  endforeach()

  get_target_property(kind ${target} TYPE)
  if(kind STREQUAL "INTERFACE_LIBRARY")
    target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  else()
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  endif()
endfunction()

cmake_policy(POP)

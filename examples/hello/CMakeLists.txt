cmake_minimum_required(VERSION 3.20)
project(hello LANGUAGES CXX)

find_package(xipc 0.1 REQUIRED)

add_executable(hello hello.cc)
xipc_generate_stubs(hello hello.xif)
target_link_libraries(hello PRIVATE xipc::xipc)

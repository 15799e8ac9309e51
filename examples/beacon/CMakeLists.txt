cmake_minimum_required(VERSION 3.20)
project(beacon LANGUAGES CXX)

find_package(xipc 0.1 REQUIRED)
find_package(GTest REQUIRED)

add_executable(xorp_beacon main.cc)
xipc_generate_stubs(xorp_beacon beacon.xif)
target_link_libraries(xorp_beacon PRIVATE xipc::xipc)

add_executable(beacon_test beacon_test.cc)
xipc_generate_stubs(beacon_test beacon.xif)
target_link_libraries(beacon_test PRIVATE xipc::xipc GTest::gtest_main)

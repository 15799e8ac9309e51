#pragma once

/// Marks a class or a function that libxipc.so offers to programs. All else in it is hidden.
#define XIPC_API __attribute__((visibility("default")))

#pragma once

/// Why this process cannot start its program again and stay what it is, or null.
__attribute__((visibility("hidden"))) const char* obstacle_to_restart(void);

/// Starts this process's program again, with its present environment. It returns only if that
/// fails, with errno set.
__attribute__((visibility("hidden"))) void restart(char** argv);

#pragma once

/// If this is set, the selector says whether it would adapt the program, and ends it before main().
#define XIPC_CHECK_VARIABLE "XIPC_RUN_CHECK"

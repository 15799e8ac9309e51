"""The router suite's parts, which run XORP's own programs with and without xipc_run."""

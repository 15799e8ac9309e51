#pragma once

// What a router tells of the finder, of other targets and of itself.

#include "libxipc/finder_client/events.hh"
#include "libxipc/serving/process_status.hh"

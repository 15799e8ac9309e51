// Boost.JSON's own code, compiled once.

#include <boost/json/src.hpp>  // IWYU pragma: keep

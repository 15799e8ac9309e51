"""The release of libxipc. An installed xrlgen has no build files from which to read it."""

VERSION = "0.2.0"

"""Builds libxipc. `scons -h` lists the targets and options; the rules are in site_scons/."""

import os

from SCons.Script import (
    Default,
    EnsurePythonVersion,
    EnsureSConsVersion,
    GetOption,
    SConscript,
    SetOption,
)
from xipc_build import adapter, dist, generated, install, options, precompiled, products, testing
from xipc_build.environment import make_environment

EnsurePythonVersion(3, 10)
EnsureSConsVersion(4, 0)
SetOption("num_jobs", len(os.sched_getaffinity(0)))

env = make_environment()

xrlgen = generated.xrlgen_program(env)
headers = generated.headers(env)
libraries = products.libraries(env)
programs = xrlgen + products.programs(env)
plugins = products.plugins(env)
launcher, preloads = adapter.products(env)
programs += launcher
database = env.CompilationDatabase(env["BUILD"].File("compile_commands.json"))
precompiled.leave_out_of(env, database)
env.Alias("compile_commands", database)
everything = headers + libraries + programs + plugins + preloads + database

suites = testing.suites(env)
testing.check(env, suites, everything + testing.helpers(env) + adapter.test_helpers(env))

install.declare(env, programs, plugins + preloads, suites.get("transports", []))
dist.declare(env)

if os.path.exists("bench/SConscript"):
    SConscript("bench/SConscript", exports={"env": env, "xipc_program": products.xipc_program})

# Only now, so that an option which was refused is not remembered.
if env["remember"] and not GetOption("help") and not GetOption("no_exec"):
    options.remember()

Default(env.Alias("all", testing.fuzzers(env) if env["variant"] == "fuzz" else everything))

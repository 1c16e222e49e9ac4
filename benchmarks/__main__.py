"""Run every benchmark, or those named, each in a process of its own."""

import os
import pkgutil
import subprocess
import sys

import benchmarks
from benchmarks.harness import ONE_THREAD, describe_machine

NOT_BENCHMARKS = {"__main__", "ceilings", "choices", "harness", "materials"}


def main(wanted: list[str]) -> int:
    modules = {module.name for module in pkgutil.iter_modules(benchmarks.__path__)}
    names = sorted(modules - NOT_BENCHMARKS)
    if unknown := set(wanted) - set(names):
        sys.exit(f"There is no benchmark '{unknown.pop()}'. Choose from: {', '.join(names)}.")
    print(describe_machine(), flush=True)
    runs = [
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=os.environ | ONE_THREAD)
        for name in wanted or names
    ]
    return max(abs(run.returncode) for run in runs)


sys.exit(main(sys.argv[1:]))

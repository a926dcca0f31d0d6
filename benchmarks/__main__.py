"""Runs the benchmarks one after another, each in a process and an installation of its own.

python -m benchmarks [NAME ...]
"""

import argparse
import subprocess
import sys

# With the arguments of each run.
BENCHMARKS = {
    "draining": [[]],
    "backlogs": [[], ["--postgres"]],
    "scale": [[]],
    "fairness": [[]],
    "saving": [[], ["--postgres"]],
    "crowd": [[]],
    "workflows": [[], ["--postgres"]],
    "calls": [[], ["--postgres"]],
    "hooks": [[], ["--postgres"]],
    "backtest": [[]],
    "schedule": [[]],
    "importing": [[]],
    "sync": [[]],
    "daily": [[]],
    "mail": [[]],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or BENCHMARKS
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark “{unknown[0]}”; choose from {', '.join(BENCHMARKS)}")
    broken = []
    for name in names:
        for arguments in BENCHMARKS[name]:
            print("\n==", name, *arguments, flush=True)
            if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode:
                broken.append(name)
    if broken:
        sys.exit(f"These did not finish, or found a wrong result: {', '.join(broken)}")


if __name__ == "__main__":
    main()

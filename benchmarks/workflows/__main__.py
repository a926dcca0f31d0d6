"""Steps against single rules, and a save beside many waiting runs against one beside none.

python -m benchmarks.workflows [--postgres] [--deals N] [--rounds N] [--runs N]
"""

import argparse
from pathlib import Path

from django.db import connection

from benchmarks.stage import installation


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="steps are drained only there")
    parser.add_argument("--deals", type=int, default=25, help="of each company")
    parser.add_argument("--rounds", type=int, default=3, help="of draining")
    parser.add_argument("--runs", type=int, default=100_000, help="that wait beside the saves")
    options = parser.parse_args()
    with installation(postgres=options.postgres):
        from benchmarks.workflows import saves, steps

        empty = Path(connection.settings_dict["NAME"]).name
        if options.postgres and options.rounds:
            steps.compare(empty, options.deals, options.rounds)
        if options.runs:
            saves.compare(empty, options.runs)


if __name__ == "__main__":
    main()

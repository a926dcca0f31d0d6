"""How long imports take, in how much memory, and how long a save waits meanwhile.

python -m benchmarks.importing [--rows N] [--postgres]
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from openpyxl import Workbook

from benchmarks.stage import installation
from tests.servers.product import MANAGE

PAUSE_BETWEEN_SAVES = 0.2


def contact_rows(count, version):
    yield "Record ID", "First Name", "Last Name", "Email", "Phone Number", "Company Name"
    for n in range(count):
        address = f"sample{n}@firm{n // 5}.example"
        yield f"c{n}", "Sample", f"Person {n}", address, f"030 {version}{n}", f"Firm {n // 5}"


def deal_rows(count, version, series="d"):
    yield "Record ID", "Deal Name", "Deal Stage", "Amount", "Close Date", "Associated Contact IDs"
    for n in range(count):
        stage = ("Lead", "Offer", "Negotiation")[(n + version) % 3]
        day = f"2027-03-{n % 28 + 1:02}"
        yield f"{series}{n}", f"Deal {n}", stage, n + version / 4, day, f"c{n}"


def save(path, rows):
    if path.suffix == ".xlsx":
        book = Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)


def measure(firm, path):
    """Runs the command while a person saves five times a second."""
    command = [*MANAGE, "import_crm", str(path), "--company", firm.company.slug, "--json"]
    started, longest = time.monotonic(), 0.0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            before = time.monotonic()
            firm.deal()
            longest = max(longest, time.monotonic() - before)
            time.sleep(PAUSE_BETWEEN_SAVES)
        result, usage = json.load(process.stdout), ended[2]
    figures = (
        f"{time.monotonic() - started:5.1f} s, {usage.ru_utime + usage.ru_stime:5.1f} s of CPU, "
        f"{usage.ru_maxrss / 1024:3.0f} MB, longest save {longest:.2f} s"
    )
    return result, figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="also runs a quarter of them")
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    steps = [
        ("contacts.csv", contact_rows, 1, "created"),
        ("contacts.csv", contact_rows, 2, "updated"),
        ("deals.csv", deal_rows, 1, "created"),
        ("deals.csv", deal_rows, 2, "updated"),
        ("deals.xlsx", deal_rows, 3, "updated"),
        ("deals.xlsx", partial(deal_rows, series="x"), 1, "created"),
    ]
    with installation(postgres=options.postgres), tempfile.TemporaryDirectory() as folder:
        from tests.firm import Firm

        for count in (options.rows // 4, options.rows):
            firm = Firm(f"bench{count}")
            for name, rows, version, expected in steps:
                save(path := Path(folder, name), rows(count, version))
                result, figures = measure(firm, path)
                assert result[expected] == count, result
                print(f"{count:7} {expected} from {name:12} {figures}", flush=True)


if __name__ == "__main__":
    main()

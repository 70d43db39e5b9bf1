"""CPU time to map a repository and choose its files, by the repository's size.

    python tests/benchmarks/repository_map.py [FILES]...

The files are real Python modules, taken from the installed packages in an order fixed by a seed. A smaller repository
is a part of each larger one. The request has a traceback, names and prose, so that every kind of clue is followed.
"""

import random
import sys
import sysconfig
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from tercet_roles.artifacts import Pool
from tercet_roles.brief import brief_of
from tercet_roles.repositories.judging import Dossier
from tercet_roles.repositories.showing import view_of
from tercet_roles.request import Request
from tercet_tools.place import TERMINAL
from tercet_tools.units import MIB

SIZES = (300, 1000, 3000, 10_000)
MAX_FILE_BYTES = 60_000  # So that 3,000 of them stay within the limit on a repository.
PLANTED = "billing/invoices.py", "def prorated_refund(invoice, days):\n    return invoice.total / days\n"
SAID = """Refunds crash when a customer cancels on the first day of a subscription. The client session retries, the
connection pool logs a timeout warning, and `parse` returns an empty response instead of a formatted message.

Traceback (most recent call last):
  File "/srv/app/billing/invoices.py", line 2, in prorated_refund
ZeroDivisionError: division by zero"""


def modules(count):
    site = Path(sysconfig.get_path("purelib"))
    paths = [path for path in sorted(site.rglob("*.py")) if path.stat().st_size <= MAX_FILE_BYTES]
    random.Random(0).shuffle(paths)
    chosen = enumerate(islice(cycle(paths), count - 1))
    return {f"v{at // len(paths)}/{path.relative_to(site)}": path.read_text(errors="replace") for at, path in chosen}


def main():
    print("| Files | MiB | CPU s | ms for each MiB | Characters shown | Right file first |\n|---|---|---|---|---|---|")
    for count in map(int, sys.argv[1:] or SIZES):
        files = modules(count) | dict([PLANTED])
        request = Request(text=SAID, author="", place=TERMINAL, files=files)
        brief = replace(brief_of(request, Pool()), text=SAID)
        started = time.process_time()
        view = view_of(Dossier(brief, Pool()), {}, 128_000, roomy=True)
        took, size = time.process_time() - started, sum(map(len, files.values())) / MIB
        shown = sum(len(section.text) for section in view.sections)
        right = "yes" if view.paths[0] == PLANTED[0] else "no"
        print(f"| {count:,} | {size:.1f} | {took:.2f} | {1000 * took / size:.0f} | {shown:,} | {right} |")


if __name__ == "__main__":
    main()

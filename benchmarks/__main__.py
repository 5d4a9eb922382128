"""`python -m benchmarks [PART]... [--tiny]` prints a Markdown table, a row at a time."""

import argparse
import importlib
import os
import platform

PARTS = (
    "environments",
    "arrays",
    "solver",
    "large_solves",
    "commands",
    "training",
    "cores",
    "gpu",
    "pretrained",
    "evaluation",
    "serving",
    "offline_page",
)

parser = argparse.ArgumentParser(description="Time yahtzee-env beside its peers. Run nothing else meanwhile.")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
parser.add_argument("--tiny", action="store_true", help="only check the results; the times mean nothing")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"unknown part {min(unknown)!r}; choose from {', '.join(PARTS)}")

print(
    f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n"
)
print("| Work (peer) | Ours | Peer | Ratio |\n| --- | ---: | ---: | ---: |")
for part in arguments.parts or PARTS:
    for row in importlib.import_module(f"benchmarks.{part}").rows(arguments.tiny):
        print(f"| {' | '.join(row)} |", flush=True)

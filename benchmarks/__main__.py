import argparse
import importlib

NAMES = (
    "race",
    "summit",
    "companions",
    "scale",
    "using",
    "sampler",
    "optuna_script",
    "own_code",
    "ranking",
    "overhead",
    "work",
    "reading",
    "limits",
    "strategies",
    "pruning",
    "honesty",
    "coverage",
    "guesses",
    "selection",
    "families",
    "experiment",
    "reproducing",
    "faults",
    "workers",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Needs the machine to itself.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)}; by default all")
parser.add_argument("--show", action="store_true", help="summarize the saved results, and measure nothing")
options = parser.parse_args()
if unknown := set(options.names) - set(NAMES):
    parser.error(f"no such benchmark: {', '.join(unknown)}")
for name in options.names or NAMES:
    benchmark = importlib.import_module(f"benchmarks.{name}")
    if not options.show:
        benchmark.measure()
    print(f"\n{name}: {benchmark.__doc__}")
    benchmark.summarize()

import argparse
import platform
from importlib import import_module
from pathlib import Path

from benchmarks.corpus import english, load
from harness.core.parallel import cores

PARTS = ("text_metrics", "processes", "scale", "many", "bertscore")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Print the tables of docs/speed.md.")
    parser.add_argument("wmt24", type=Path, help="a clone of wmt-conference/wmt24-news-systems")
    parser.add_argument("wmt23", type=Path, help="a clone of wmt-conference/wmt23-news-systems")
    parser.add_argument("--only", choices=PARTS, action="append", help="may be repeated")
    parser.add_argument("--no-packages", action="store_true", help="leave out the slow reference packages")
    arguments = parser.parse_args()
    corpora = {"en": english(arguments.wmt23)} | {each: load(arguments.wmt24, each) for each in ("de", "ja", "uk")}
    print(f"{platform.machine()}, {cores()} cores, Python {platform.python_version()}")
    for part in arguments.only or PARTS:
        import_module(f"benchmarks.{part}").report(corpora, packages=not arguments.no_packages)

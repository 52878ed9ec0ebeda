#!/usr/bin/env python3
"""Shows that the differential tests have teeth: plants faults in a copy of the translator, and
looks for the first seed that catches each.

The copy is built once. An environment variable chooses which of its faults is live.
"""
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "target/planted"
BATCH, MOST_SEEDS = 25, 1500


class Fault(NamedTuple):
    name: str
    route: str
    file: str
    before: str  # the text that leads up to the expression
    right: str
    wrong: str


FAULTS = [
    Fault("lowering: div_euclid rounds the wrong way", "rustc", "tree/src/lower/library.rs",
          "(quotient, ", "self.select(is_positive, down, up)", "self.select(is_positive, up, down)"),
    Fault("algebra: a float comparison is negated, ignoring NaN", "check", "core/src/passes/algebra.rs",
          "Pure::Compare(op, x, y) if ", "!self.values.ty(x).is_float()", "true"),
    Fault("ranges: a <= b is taken for a < b", "check", "core/src/analysis/range.rs",
          "CompareOp::Le => ", "Self::new(lo, other.hi)", "Self::new(lo, other.hi - 1)"),
    Fault("uniformity: what a divergent branch gives stays uniform", "schedule", "core/src/analysis/shape.rs",
          "if ", "divergent || self.found.diverges(inst)", "false"),
    Fault("schedule: the arm with a barrier runs first", "schedule", "core/src/schedule/split.rs",
          "sort_by_key(|(arm, _)| ", "meets(arm)", "!meets(arm)"),
    Fault("CPU guards: a tile is tested at its first thread only", "avx2", "core/src/back/cpu/plan/bounds.rs",
          "CompareOp::Le => ", "build.compare(op, a.hi, b.lo)", "build.compare(op, a.lo, b.lo)"),
]


def plant() -> Path:
    """Builds the copy, and gives its `differential` program."""
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    files = {name: (ROOT / name).read_bytes() for name in tracked.split("\0") if name}
    for number, fault in enumerate(FAULTS):
        name, site = f"translator/{fault.file}", fault.before + fault.right
        text = files[name].decode()
        if text.count(site) != 1:
            sys.exit(f"{name} must hold `{site}` once; move the fault to where the code is now")
        live = f'std::env::var("PLANTED").is_ok_and(|live| live == "{number}")'
        choice = f"if {live} {{ {fault.wrong} }} else {{ {fault.right} }}"
        files[name] = text.replace(site, fault.before + choice).encode()
    for name, content in files.items():
        path = COPY / name
        # Files that have not changed keep their times, so that a second run builds little.
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    environment = {**os.environ, "CARGO_TARGET_DIR": str(COPY / "target")}
    subprocess.run(["cargo", "build", "--quiet", "-p", "gridfold-differential"], cwd=COPY, env=environment, check=True)
    return COPY / "target/debug/differential"


def failing_seeds(program: Path, route: str, first: int, live: str) -> set[int]:
    # Some faults make a kernel loop for ever.
    limits = ["--shrink=0", "--patience=40"]
    command = [program, "run", f"--from={first}", f"--count={BATCH}", f"--routes={route}", *limits]
    run = subprocess.run(command, cwd=COPY, env={**os.environ, "PLANTED": live}, capture_output=True, text=True)
    return set(map(int, re.findall(rf"seed_(\d+)_{route}\.rs", run.stdout)))


def first_catch(program: Path, number: int, route: str) -> int | None:
    """The first seed that fails with the fault, and passes without it."""
    for first in range(0, MOST_SEEDS, BATCH):
        if seeds := failing_seeds(program, route, first, str(number)):
            if seeds := seeds - failing_seeds(program, route, first, "none"):
                return min(seeds)
    return None


def main() -> int:
    program, missed = plant(), 0
    for number, fault in enumerate(FAULTS):
        seed = first_catch(program, number, fault.route)
        missed += seed is None
        print(f"{fault.name}: {'missed' if seed is None else f'caught by seed {seed}'} ({fault.route})", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())

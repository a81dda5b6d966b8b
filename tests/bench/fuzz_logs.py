"""Fuzzing every log reader. No damage may trip one, cost an intact prompt, go unreported or make it write a file."""

import argparse
import collections
import itertools
import os
import random
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from sleepd.store import Store, sessions
from tests.support import damage, logs
from tests.support.machine import SAMPLES, bare_environment
from tests.support.mutation import mutate

PUBLIC = {
    "claude": ".claude/projects/*/*.jsonl",
    "codex": ".codex/sessions/**/*.jsonl",
    "copilot": ".copilot/**/*.jsonl",
    "vscode": ".config/**/chatSessions/*.jsonl",
}
AGENTS = (".codex", ".copilot", ".config/Code")
FAILINGS = ("Faults", "Intact prompt lost", "Loss not reported", "Files changed")


def outcome(store, log, pieces):
    store.execute("DELETE FROM logs")
    store.execute("DELETE FROM sessions")
    log.write_bytes(b"")
    for piece in pieces:
        logs.append(log, piece)
        found = logs.read(store)
    return found, sessions.health(store)


def fuzz(home, source, rounds):
    """Reading a log of lines in two passes must equal reading it in one."""
    files = sorted([*logs.RECORDED.glob(f"{source}/*"), *(SAMPLES / "public-home").glob(PUBLIC[source])])
    samples = [file.read_bytes() for file in files if file.stat().st_size < 150_000]
    counts = collections.Counter()
    log = logs.place(home, source, b"")
    with Store() as store:
        for seed in range(rounds if samples else 0):
            rng = random.Random(seed)
            data = mutate(rng.choice(samples), rng)
            cut = rng.randrange(len(data) + 1)
            whole = outcome(store, log, [data])
            counts["logs"] += 1
            counts["faults"] += bool(whole[1].unreadable)
            counts["differences"] += outcome(store, log, [data[:cut], data[cut:]]) != whole
    log.unlink()
    return counts


def files_in(home):
    found = (file for top in AGENTS for file in (home / top).rglob("*") if file.is_file())
    return {file: (file.stat().st_mtime_ns, hash(file.read_bytes())) for file in found}


def fuzz_whole(home, make, kind, rounds):
    """The seeds that showed each failing."""
    seeds = {failing: [] for failing in FAILINGS}
    with Store() as store:
        for seed in range(rounds):
            store.execute("DELETE FROM logs")
            store.execute("DELETE FROM sessions")
            for top in AGENTS:
                shutil.rmtree(home / top, ignore_errors=True)
            with ExitStack() as stack:
                case = make(home, kind, random.Random(f"{kind} {seed}"), stack)
                before = files_in(home)
                found = [text for session in logs.read(store) for text in logs.texts(session)]
                warnings = " ".join(sessions.health(store).warnings)
                shown = (
                    "fault in the reader" in warnings,
                    case.intact - set(found),
                    len(found) < case.written and not warnings,
                    files_in(home) != before,
                )
            for failing in itertools.compress(FAILINGS, shown):
                seeds[failing].append(seed)
    return seeds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=500, help="for each line reader")
    parser.add_argument(
        "--whole-rounds", type=int, default=100, help="for each kind of damage to a log that is read whole"
    )
    parser.add_argument("--only", default="", help="the readers whose name holds this")
    parser.add_argument("--seeds", action="store_true", help="list the failing seeds, and not their number")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ.update(bare_environment(folder))
        print("| Reader | Damaged logs | Faults | Two passes differ |\n|---|---|---|---|")
        for source in (source for source in PUBLIC if given.only in source):
            counts = fuzz(Path(folder), source, given.rounds)
            print(f"| {source} | {counts['logs']} | {counts['faults']} | {counts['differences']} |", flush=True)
        print(f"\n| Reader | Damage | Logs | {' | '.join(FAILINGS)} |\n|---|---|---|---|---|---|---|")
        for name, (make, kinds) in damage.MAKERS.items():
            for kind in kinds if given.only in name else ():
                seeds = fuzz_whole(Path(folder), make, kind, given.whole_rounds).values()
                cells = " | ".join(str(each if given.seeds else len(each)) for each in seeds)
                print(f"| {name} | {kind} | {given.whole_rounds} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

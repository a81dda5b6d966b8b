"""Our redaction beside Kingfisher, a maintained scanner. It needs `pip install kingfisher-secret-scanner`."""

import collections
import time

from sleepd.harvest.redact import redact
from tests.bench.corpus import sources
from tests.support.secrets import ALPHABETS, generated, harmless, planted, shows

SEEDS = range(100, 110)
GENERATED = 1200


def ours():
    redact("compile the rules")
    return lambda text: redact(text) != text


def kingfisher():
    from kingfisher_sdk import Rules, Scanner

    scanner = Scanner(Rules(confidence="low", cache=False))  # it only scans: nothing is validated
    return lambda text: bool(scanner.scan(text))


def measure(make):
    started = time.process_time()
    flags = make()
    figures = {"Start, CPU seconds": f"{time.process_time() - started:.2f}"}
    groups = collections.defaultdict(list)
    for group, text, _ in (case for seed in SEEDS for case in planted(seed)):
        groups[group].append(flags(text))
    figures |= {f"{group} found": f"{sum(found)} of {len(found)}" for group, found in groups.items()}
    for name, alphabet in ALPHABETS.items():
        found = sum(flags(text) for text, _ in generated(alphabet, SEEDS[0], GENERATED))
        figures[f"Generated passwords found: {name}"] = f"{found} of {GENERATED}"
    figures["Look-alikes flagged"] = f"{sum(map(flags, harmless(0)))} of {len(harmless(0))}"
    pieces = [text[at : at + 4000] for _, text in sources() for at in range(0, len(text), 4000)]
    started = time.process_time()
    flagged = sum(map(flags, pieces))
    figures["Source code, MB per CPU second"] = f"{sum(map(len, pieces)) / 1e6 / (time.process_time() - started):.0f}"
    figures["Its 4 kB pieces flagged"] = f"{flagged} of {len(pieces)}"
    return figures


def main():
    first, second = measure(ours), measure(kingfisher)
    print("| | Ours | Kingfisher |\n|---|---|---|")
    for name, value in first.items():
        print(f"| {name} | {value} | {second[name]} |")
    print("\nGenerated passwords of which we leave four characters in a row:")
    for name, alphabet in ALPHABETS.items():
        left = sum(shows(redact(text), password) for text, password in generated(alphabet, SEEDS[0], GENERATED))
        print(f"- {name}: {left} of {GENERATED}")


if __name__ == "__main__":
    main()

import random
from concurrent.futures import ThreadPoolExecutor
from re import _parser

import pytest

from sleepd.harvest.redact import MARK, redact
from sleepd.harvest.secrets import FAMILIES, cues

CATEGORIES = {"DIGIT": b"07", "WORD": b"aZ4_", "SPACE": b" \t\n", "NOT_SPACE": b'a-/"4'}
ANY = bytes(range(32, 127)) + b"\t\n\r\xc3"


def example(tree, rng, caseless=False):
    """Random bytes that a parsed pattern matches, if its anchors are left aside."""
    return b"".join(piece(str(kind), value, rng, caseless) for kind, value in tree)


def piece(kind, value, rng, caseless):
    match kind:
        case "LITERAL":
            return bytes([value]).swapcase() if caseless and rng.random() < 0.5 else bytes([value])
        case "NOT_LITERAL":
            return bytes([rng.choice([byte for byte in ANY if byte != value])])
        case "IN":
            return piece("LITERAL", rng.choice(members(value)), rng, caseless)
        case "BRANCH":
            return example(rng.choice(value[1]), rng, caseless)
        case "SUBPATTERN":
            return example(value[3], rng, caseless or bool(value[1] & _parser.SRE_FLAG_IGNORECASE))
        case "MAX_REPEAT" | "MIN_REPEAT":
            times = min(value[0] + rng.choice([0, 0, 1, 1, 2, 5]), value[1])
            return b"".join(example(value[2], rng, caseless) for _ in range(times))
    assert kind == "AT"
    return b""


def members(items):
    found = []
    for kind, value in items:
        if str(kind) == "RANGE":
            found += range(value[0], value[1] + 1)
        elif str(kind) == "CATEGORY":
            found += CATEGORIES[str(value).removeprefix("CATEGORY_")] + b"\r" * (str(value) == "CATEGORY_SPACE")
        elif str(kind) == "LITERAL":
            found.append(value)
    return [byte for byte in ANY if byte not in found] if str(items[0][0]) == "NEGATE" else found


@pytest.mark.parametrize("number", range(len(FAMILIES)))
def test_whatever_a_rule_matches_holds_a_cue_of_its_family(number):
    rng = random.Random(number)
    for rule in FAMILIES[number].rules:
        tree = _parser.parse(rule.pattern.encode())
        tries = min(len(rule.pattern), 300)
        assert [text for text in (example(tree, rng) for _ in range(tries)) if number not in cues.places(text)] == []


@pytest.mark.parametrize("seed", range(20))
def test_the_stretches_cover_each_cue_and_never_overlap(seed):
    rng = random.Random(seed)
    data = b"".join(rng.choices([b"ghp_", b"\n", b"x" * 40, b"x" * 500], [1, 6, 9, 1], k=200))
    (stretches,) = cues.places(data).values()
    edges = [edge for stretch in stretches for edge in stretch]
    assert edges == sorted(edges)
    assert all(edge in (0, len(data)) or data[edge - 1] == ord("\n") for edge in edges)
    for at in (at + 4 for at in range(len(data)) if data.startswith(b"ghp_", at)):
        wanted = max(at - cues.REACH, 0), min(at + cues.REACH, len(data))
        assert any(start <= wanted[0] and wanted[1] <= end for start, end in stretches)


def test_a_secret_goes_whole_however_far_it_runs_from_its_cue():
    lines = "\n".join(["Zq8mK2vX9pLw4RtY7nBc" * 3] * 60)
    assert redact(f"a\n-----BEGIN PRIVATE KEY-----\n{lines}\n\n") == f"a\n{MARK}\n\n"
    assert redact(f"a\neyJ{'h' * 3000}.eyJ{'b' * 3000}.sig\nb") == f"a\n{MARK}\nb"


def test_threads_can_redact_at_once():
    text = "so on\n" * 20_000 + "DB_PASSWORD=summer2027"
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(redact, [text] * 200)) == {text.replace("summer2027", MARK)}

"""Seeded damage to the logs that are read whole. Each maker writes one, and says which prompts it left intact."""

import json
import sqlite3
from contextlib import closing, suppress
from typing import NamedTuple

import zstandard

from tests.support import logs
from tests.support.machine import SAMPLES
from tests.support.mutation import ODD

PROMPTS = [f"prompt {number:02}" for number in range(24)]
SCHEMA = """
CREATE TABLE sessions (id TEXT PRIMARY KEY, cwd TEXT, branch TEXT, created_at TEXT);
CREATE TABLE turns (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, turn_index INTEGER, user_message TEXT,
    assistant_response TEXT, timestamp TEXT, UNIQUE (session_id, turn_index));
CREATE INDEX idx_turns_session ON turns (session_id);
"""
COLUMNS = {
    "sessions": ("id", "cwd", "branch", "created_at"),
    "turns": ("session_id", "turn_index", "user_message", "assistant_response", "timestamp"),
}
NEEDED = {"id", "cwd", "session_id", "user_message"}  # without a folder, exclusions could not be applied
OVERSIZE = "zeroblob(34000000)"
SQL_VALUES = {
    "ill-typed values": ("NULL", "-1", "1.5", "9e999", "''", "9223372036854775807", "char(0)", "'/a' || char(0)"),
    "invalid UTF-8": ("CAST({} || x'ff' AS TEXT)", "CAST(x'eda080' || {} AS TEXT)"),
    "blobs": ("CAST({} AS BLOB)", "x'00ff80'", "x''"),
    "huge values": ("hex(zeroblob(200000))", "replace(hex(zeroblob(3000)), '0', '/a')") * 4 + (OVERSIZE,),
}
JSON_VALUES = {
    "ill-typed values": [json.dumps(value).encode() for value in ODD],
    "invalid UTF-8": [b'"\xff"', b'"a\xed\xa0\x80"', b'"\xc3"'],
    "deep nesting": [
        opening * depth + b"1" + closing * depth
        for opening, closing in ((b"[", b"]"), (b'{"children":', b"}"))
        for depth in (400, 940, 970, 985, 5000)
    ],
    "huge values": [b"9" * 5000, b"1e999", b"NaN", b'"%s"' % (b"`" * 200_000), b"[%s0]" % (b"0," * 1000)],
}
BYTES = ("truncation", "byte damage")


class Case(NamedTuple):
    intact: set[str]
    written: int = len(PROMPTS)


def spoil(data, kind, rng):
    """The damaged bytes, and the stretch that was hit."""
    at = rng.randrange(1, len(data))
    if kind == "truncation":
        return data[:at], range(at, len(data))
    size = min(rng.choice((1, 3, 40, 1000)), len(data) - at)
    return data[:at] + rng.choice((rng.randbytes(size), bytes(size))) + data[at + size :], range(at, at + size)


def database(home, kind, rng, stack):
    path = logs.write(home / ".copilot/session-store.db", b"")
    db = stack.enter_context(closing(sqlite3.connect(path, isolation_level=None)))
    db.executescript(f"PRAGMA synchronous = OFF; PRAGMA page_size = 1024; PRAGMA journal_mode = WAL; {SCHEMA}")
    db.executemany("INSERT INTO sessions VALUES (?, ?, 'main', '2027-01-02')", [(f"s{n}", logs.CWD) for n in range(6)])
    rows = [(f"s{n % 6}", n // 6, text, "word " * rng.choice((5, 60, 400))) for n, text in enumerate(PROMPTS)]
    db.executemany("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, '2027-01-02T10:00:00Z')", rows)
    if kind == "a live WAL":
        db.execute("BEGIN")
        db.execute("UPDATE turns SET user_message = 'uncommitted', assistant_response = zeroblob(9000)")
        db.execute("PRAGMA shrink_memory")
        logs.append(path.with_name(f"{path.name}-wal"), rng.randbytes(rng.randrange(3000)))
        return Case(set(PROMPTS))
    if kind in BYTES:
        db.close()
        path.write_bytes(spoil(path.read_bytes(), kind, rng)[0])
        return Case(_reachable(path))
    table, number = rng.choice(list(COLUMNS)), rng.randrange(6)
    column = rng.choice(COLUMNS[table])
    emptied = ()
    if kind in SQL_VALUES:
        value = rng.choice(SQL_VALUES[kind])
        db.execute(f"UPDATE {table} SET {column} = {value.format(column)} WHERE rowid = {number + 1}")
        of_session = PROMPTS[number::6] if column in NEEDED or value == OVERSIZE else ()
        hit = PROMPTS[number : number + 1] if table == "turns" else of_session
        emptied = db.execute("SELECT 1 FROM turns WHERE coalesce(length(user_message), 0) = 0").fetchall()
    elif kind == "a missing table":
        db.execute(f"DROP TABLE {table}")
        hit = PROMPTS
    else:
        db.execute(f"ALTER TABLE {table} RENAME {column} TO other")
        hit = PROMPTS if column in NEEDED else ()
    if rng.random() < 0.5:
        db.close()
    return Case(set(PROMPTS) - set(hit), len(PROMPTS) - len(emptied))  # Copilot itself leaves prompts NULL


def _reachable(path):
    """What SQLite still gives when it is asked for each row by number."""
    found = set()
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        db.text_factory = lambda data: data.decode(errors="replace")
        db.execute("PRAGMA writable_schema = ON")
        for number, text in enumerate(PROMPTS):
            with suppress(sqlite3.Error, UnicodeError, MemoryError):
                turn = db.execute(
                    "SELECT session_id, user_message, * FROM turns WHERE rowid = ?", [number + 1]
                ).fetchone()
                session = db.execute("SELECT id, cwd, * FROM sessions WHERE rowid = ?", [number % 6 + 1]).fetchone()
                if turn and session and (*turn[:2], *session[:2]) == (f"s{number % 6}", text, turn[0], logs.CWD):
                    found.add(text)
    return found


def chat(home, kind, rng, _):
    files = sorted((SAMPLES / "public-home").glob(".config/**/chatSessions/*.json"))
    shapes = [each for file in files for each in json.loads(file.read_bytes())["requests"]] or [{"response": []}]
    prompts, indent = PROMPTS[:5], rng.choice((None, 2))
    requests = [
        {"requestId": ""} | rng.choice(shapes) | {"requestId": text, "message": {"text": text}} for text in prompts
    ]
    pieces = [json.dumps(request, indent=indent).encode() for request in requests]
    hit, written = rng.randrange(len(pieces)), len(prompts)
    if kind in JSON_VALUES:
        value = rng.choice(JSON_VALUES[kind])
        pieces[hit] = _with_value(requests[hit], value, rng)
        written -= value in (b'""', b"{}")  # an empty prompt is well formed
    data = b'{"version": 3, "requests": [%s], "sessionId": "one", "creationDate": 1800000000000}' % b",".join(pieces)
    starts = [data.index(piece) for piece in pieces]
    stretch = range(starts[hit], starts[hit] + 1)
    if kind in BYTES:
        data, stretch = spoil(data, kind, rng)
    logs.write(home / ".config/Code/User/workspaceStorage/abc/chatSessions/one.json", data)
    spans = zip(prompts, starts, map(len, pieces), strict=True)
    return Case({text for text, at, size in spans if at + size <= stretch.start or at >= stretch.stop}, written)


def _with_value(request, value, rng):
    """At the end of a random walk, so that the few fields near the top are hit as often as the many below."""
    node = request = json.loads(json.dumps(request))
    while True:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list)) or rng.random() < 0.2:
            node[key] = "@value@"
            return json.dumps(request).encode().replace(b'"@value@"', value)
        node = node[key]


def archive(home, kind, rng, _):
    """A block for each turn. Those after a damaged one depend on it, so only those before it are intact."""
    packer = zstandard.ZstdCompressor(write_checksum=kind != "byte damage, no checksum").compressobj()
    data, ends = packer.compress(logs.encode([logs.codex("session_meta", id="s", cwd=logs.CWD, source="cli")])), {}
    for text in PROMPTS:
        answer = logs.codex("event_msg", "agent_message", message=rng.randbytes(rng.choice((9, 900))).hex())
        rows = logs.encode([logs.codex("event_msg", "user_message", message=text), answer])
        data += packer.compress(rows) + packer.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
        ends[text] = len(data)
    data += packer.flush()
    if kind == "trailing bytes":
        data, stretch = data + rng.choice((bytes(512), rng.randbytes(9), data[:20])), range(len(data), len(data))
    else:
        data, stretch = spoil(data, kind, rng)
    logs.write(home / ".codex/sessions/rollout-one.jsonl.zst", data)
    return Case({text for text, end in ends.items() if end <= stretch.start})


MAKERS = {
    "session-store.db": (database, (*SQL_VALUES, "a missing table", "a missing column", "a live WAL", *BYTES)),
    "VS Code .json": (chat, (*JSON_VALUES, *BYTES)),
    "Codex .zst": (archive, (*BYTES, "byte damage, no checksum", "trailing bytes")),
}

"""Keeping secrets out of a snapshot."""

import re

from msgspec import msgpack

from sleepd.harvest.redact import redact
from sleepd.replay.workspace.objects import Objects

_NAMES = re.compile(
    rb"""(?ix) (?:^|/) (?:
        \.env (?:\.[^/]+)? | [^/]+\.env | \.envrc | \.dev\.vars | [._]netrc | \.npmrc | \.pypirc | \.pgpass
      | \.git-credentials | \.htpasswd | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)? | kubeconfig
      | \.?(?:credentials?|secrets?) (?:\.(?:json|ya?ml|toml|ini|txt))? | service[-_]?account[^/]*\.json
      | [^/]+ \. (?:pem|key|p12|pfx|p8|ppk|jks|keystore|kdbx|tfvars|tfstate(?:\.backup)?)
      | \.(?:ssh|aws|gnupg|kube)/.*
    ) $"""
)
_SAMPLES = re.compile(rb"(?i)\.(?:example|sample|template|dist)$")


def secret_name(path: bytes) -> bool:
    """Whether files of this name exist to hold secrets."""
    return bool(_NAMES.search(path)) and not _SAMPLES.search(path)


def without_secrets(data: bytes, committed: bytes = b"") -> bytes:
    """Redacts what is new in a file. Committed lines stay, or the file would show changes that nobody made."""
    clean = _redacted(data)
    if clean == data or not committed:
        return clean
    old, new = committed.splitlines(keepends=True), data.splitlines(keepends=True)
    redacted_lines = clean.splitlines(keepends=True)
    if len(redacted_lines) == len(new):
        known = set(old)
        return b"".join(line if line in known else safe for line, safe in zip(new, redacted_lines, strict=True))
    # A secret spans lines. The file stays as it is only if no new line is part of one.
    kept = set(redacted_lines) | set(old)
    return data if kept.issuperset(new) else clean


def recipe(data: bytes, committed: bytes, committed_id: str) -> bytes:
    """The file with a number in place of each line that the committed one has, so that none of those is stored."""
    numbers = {line: number for number, line in enumerate(committed.splitlines(keepends=True))}
    return msgpack.encode((committed_id, [numbers.get(line, line) for line in data.splitlines(keepends=True)]))


def from_recipe(objects: Objects, oid: str) -> bytes | None:
    """None if the repository no longer has the committed file."""
    if (stored := objects.read([oid]).get(oid)) is None:
        return None
    committed_id, parts = msgpack.decode(stored, type=tuple[str, list[int | bytes]])
    lines = objects.read([committed_id]).get(committed_id, b"").splitlines(keepends=True)
    return b"".join(lines[part] if isinstance(part, int) else part for part in parts) if lines else None


def _redacted(data: bytes) -> bytes:
    text = data.decode(errors="replace")
    clean = redact(text)
    return data if clean == text else clean.encode()

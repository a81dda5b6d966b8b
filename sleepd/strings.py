"""Small ways of writing text that every layer needs."""

import os
import time

JOINERS = "\u200c\u200d"  # Python calls them unprintable, but Persian, Indic scripts and emoji are spelled with them


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """One line that cannot forge another, or command a terminal."""
    return " ".join("".join(mark if mark.isprintable() or mark in JOINERS else " " for mark in text).split())


def cut(text: str, width: int) -> str:
    """On one line. Indentation is the caller's to add."""
    text = " ".join(text.split(maxsplit=width + 1)[: width + 1])
    return text if len(text) <= width else f"{text[: max(width - 3, 0)]}..."


def both_ends(text: str, most: int) -> str:
    """Errors and totals come last. For text that may hold a secret, use `redact.clipped`."""
    return text if len(text) <= most else f"{text[: most // 2]} [...] {text[-most // 2 :]}"


def veiled(name: str) -> str:
    """A digest, to know a path again without storing it."""
    import hashlib  # it loads OpenSSL, which a harvest with nothing new does without

    return hashlib.sha256(os.fsencode(name)).hexdigest()


def day(at: float, form: str = "%Y-%m-%d") -> str:
    """In local time. Nothing for 0, which stands for an unknown time."""
    return time.strftime(form, time.localtime(at)) if at else ""

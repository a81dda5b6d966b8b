"""Whether what a rule matched is a secret, or a placeholder, a name or code."""

import re

ENGLISH = ("password", "passwd", "passphrase", "_pass", r"\.pass", "-pass", "pwd")
FOREIGN = (
    "passwort",
    "kennwort",
    "wachtwoord",
    "mot de passe",
    "contraseña",
    "senha",
    "пароль",
    "Пароль",
    "密码",
    "密碼",
    "パスワード",
    "비밀번호",
)
PASSWORD = "|".join([*ENGLISH, *FOREIGN])

_PLACEHOLDER = re.compile(
    rb"(?i)\[REDACTED|[$%]\(|\$\{|\$[a-z_]+\d*$|(?-i:\$[A-Z_][A-Z_0-9]*|\$[a-z_][a-z_0-9]*)$|<.*>|\{.*\}|[<{]\W*[a-z_]*$"
    rb"|%\w+%$|%s$|[*x.#_-]+$|.*\.\.\.$|your[_ -]"
    rb"|(?:true|false|null|none|nil|undefined|required|optional|password|secret|token|include|omit|same-origin)$"
)
_TYPE = re.compile(
    rb"(?i)(?:str|string|bytes|text|int|integer|number|bool|boolean|any|unknown|object|value|input|data|self|this"
    rb"|write|read|inherit|await|new|function|hashed|plain|raw|stored|hash|incorrect|invalid|missing|failed)$"
    rb"|.*(?:pass|pwd|secret|token|key|cred)"
)
_CODE = re.compile(rb"[!&*@:]*[A-Za-z_$][A-Za-z_$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*[!?:.]?$")
_PATH = re.compile(rb"(?:~|\.\.?)?/[a-z.][\w.-]*(?:/[\w.-]+)*$|https?://|[a-z]+(?:/[a-z\d_-]+){2,}$")
_IS_PASSWORD = re.compile(f"(?i){PASSWORD}|_pw$".encode())
_SYNTAX = re.compile(
    rb"""^\W*[\w.]*[(\[{<"'`\\]"""  # a call, an index, a type or a string
    rb"""|[,;&][\w.-]+[=:(]|[,;][a-z_]+\W*$|&&|</|<br|["'`\\]"""  # the next pair, argument, command or tag
)
_SHELL_SYNTAX = re.compile(rb"""^[\w.]+[(\[].*[)\]][,;]?$|[,;&][A-Za-z_]{3,}=|&&[a-z]+$|</|<br|["'`\\]""")
_PAIRS = re.compile(rb"[^&;]{8,}(?:[&;][A-Za-z_]+=[\w%.:/+-]*)+;?")  # of a query or a connection string
_WORD = re.compile(rb"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}(?![A-Z]{2})|(?<![a-z\d])[A-Z]{3,}(?![a-z])")


def starts_word(match: re.Match[bytes]) -> bool:
    before = match.string[max(0, match.start() - 5) : match.start()]
    return not before[-1:].isalnum() or bool(re.search(rb"(?:\\[nrt]|%[0-9A-F]{2}|\[[\d;]*m)$", before))


def short_token(match: re.Match[bytes]) -> bool:
    """Not `disk-usage-report-by-project`, nor `sk-learn-is-a-python-library`."""
    token = match[0][:200]
    mixed = token[3:] not in (token[3:].lower(), token[3:].upper())
    return starts_word(match) and bool(re.search(rb"[^_.-]{16}", token) or (mixed and _random(token)))


def _random(value: bytes) -> bool:
    """Whether it mixes letters with digits or signs, or changes case more often than names do."""
    if re.search(rb"\d", value):
        return bool(re.search(rb"[A-Za-z]", value)) or (len(value) >= 12 and value.isdigit())
    return _scrambled(value) or (len(value) >= 16 and len(re.findall(rb"[a-z][A-Z]", value)) * 6 > len(value))


def given(match: re.Match[bytes]) -> bool:
    return not is_placeholder(match[1])


def is_placeholder(value: bytes) -> bool:
    return bool(_PLACEHOLDER.match(value)) and not _scrambled(value)


def credential(match: re.Match[bytes]) -> bool:
    return given(match) and (_random(match[1]) or len(match[1]) >= 24 or match[1].endswith(b"="))


def header(match: re.Match[bytes]) -> bool:
    scheme = re.search(rb"(?i)(?:bearer|basic) +$", _lead(match))
    if scheme:
        return given(match) and (len(match[1]) >= 8 or _random(match[1]))
    return credential(match) and (_random(match[1]) or match[1].isalnum())


def _lead(match: re.Match[bytes]) -> bytes:
    """What the pattern matched before the value."""
    return match.string[match.start() : match.start(1)]


def _name(match: re.Match[bytes]) -> bytes:
    """The whole name that is assigned to, of which the pattern sees only the end."""
    found = re.search(rb"[\w.-]*$", match.string[max(0, match.start() - 40) : match.start()])
    rest = re.match(rb"[\w .-]*", match[0])
    return (found[0] if found else b"") + (rest[0].rstrip() if rest else b"")


def quoted(match: re.Match[bytes]) -> bool:
    value = match[1]
    if not given(match) or _PATH.match(value):
        return False
    name = _name(match)
    if _IS_PASSWORD.search(name):
        return not (b" " in value and (value[:1].isupper() or _IS_PASSWORD.search(value) or value[:1] in b" ,+)"))
    if b" " in value or len(value) < 8:
        return False
    if _vague(name):
        return _strong(value)
    return (
        _random(value) or len(value) >= 32 or (not _TYPE.match(value) and not value.isupper() and b"oken" not in name)
    )


def unquoted(match: re.Match[bytes]) -> bool:
    value, after = match[1], match.string[match.end() : match.end() + 1]
    if (after and after in b"([") or not given(match) or _PATH.match(value) or value[:1] in b"=:":
        return False
    name = _name(match)
    if _vague(name):
        return _strong(value)
    lead = _lead(match)
    tight = lead.endswith(b"=") and not lead.endswith(b" =")
    password = bool(_IS_PASSWORD.search(name))
    if not password and re.fullmatch(rb"[A-Z]\w*Key[A-Za-z]*", value):  # a type, such as Ed25519PrivateKey
        return False
    if not _CODE.match(value) or _random(value):
        named = re.fullmatch(rb"[A-Za-z_]\w*(?:\.[A-Za-z_]\w{0,20})+", value) or (_TYPE.match(value) and not tight)
        if password:
            return not (named and _CODE.match(re.sub(rb"\d$", b"", value)) and not value[-4:].isdigit())
        return len(value) >= 8 and (_random(value) or tight) and not (named and b"." in value and len(value) < 48)
    if tight and (name.isupper() or name.startswith(b"--")):  # the shell's, not a program's
        return b"." not in value and after not in (b",", b")") and (password or len(value) >= 8)
    ends = after in (b"", b"\n", b"\r") or (tight and after in b" ;&\"'") or (name.isupper() and after in b"\"'")
    return password and ends and b" =" not in lead and value.isalpha() and value.islower() and not _TYPE.match(value)


def _vague(name: bytes) -> bool:
    """`cache_key` and `SORT_KEY` name no secret, but `STRIPE_KEY` may."""
    if not name.lower().endswith((b"_key", b"_pat", b"-pat")):
        return False
    return not re.search(rb"(?i)(?:secret|api|access|account|private|signing|encryption|master|auth|app)_key$", name)


def _strong(value: bytes) -> bool:
    return (
        len(value) >= 20
        and _random(value)
        and len(re.findall(rb"\d+", value)) >= 3
        and bool(re.fullmatch(rb"[\w+/=-]+", value))
    )


def spoken(match: re.Match[bytes]) -> bool:
    return given(match) and not _PATH.match(match[1]) and _random(match[1]) and len(match[1]) >= 6


def _generated(match: re.Match[bytes]) -> bool:
    """A value that a name only stands near must itself look like no word, path, commit or UUID."""
    value = match[1]
    if re.fullmatch(rb"[0-9a-f]{32}|[0-9a-f]{48,}", value):
        lead = _lead(match)
        return not re.search(rb"(?i)^key|\n|hash|digest|sum|id\b", lead)
    return _is_noise(value)


def listed(match: re.Match[bytes]) -> bool:
    return _is_noise(re.split(rb"[\"',]", match[1], maxsplit=1)[0])


def _is_noise(value: bytes) -> bool:
    runs = re.findall(rb"[A-Z]?[a-z]+|[A-Z]|\d+", value)
    mixed = value not in (value.lower(), value.upper())
    named = re.match(rb"[a-z]{3,}[_/]|Test[A-Z]", value)  # an id, such as call_..., a path or a test
    return len(value) >= 12 and mixed and not named and len(value) < 2.6 * len(runs)


def nearby(match: re.Match[bytes]) -> bool:
    """A bare `key` is as often a map's, so it counts only in a sentence."""
    lead = match.string[max(0, match.start() - 1) : match.start(1)]
    return _generated(match) and not (re.match(rb"(?i)[^ ]key\W+$", lead) and not match[0].startswith(b"KEY"))


def typed_in(match: re.Match[bytes]) -> bool:
    """In a place that only a password takes."""
    return given(match) and not _PATH.match(match[1]) and not match[1].startswith(b"-")


def paired(match: re.Match[bytes]) -> bool:
    value = match[1]
    return given(match) and not _PATH.match(value) and not _TYPE.match(value) and not value.isupper()


def in_address(match: re.Match[bytes]) -> bool:
    return given(match) and not re.match(rb"\d+[/?,]", match[1])  # that would be a port


def punctuated(match: re.Match[bytes]) -> bool:
    """A password that holds brackets, commas or ampersands, which end a value in code."""
    value = match[1]
    if _PATH.match(value) or _vague(_name(match)):
        return False
    if not re.search(rb"""[,;&<>(){}\[\]"'`\\]""", value.rstrip(b",;)}]")):
        return False
    is_variable = re.search(rb"[A-Z]{3}=$", _lead(match))  # the shell's, or an env file's
    if (_SHELL_SYNTAX if is_variable else _SYNTAX).search(value):
        return _scrambled(value) and not _PAIRS.fullmatch(value)
    return _scrambled(value) or (given(match) and _random(value))


def scrambled(match: re.Match[bytes]) -> bool:
    return _scrambled(match[1])


def _scrambled(value: bytes) -> bool:
    """As a password manager makes them: several sorts of character, and few words or many signs. No regex."""
    if not 10 <= len(value) <= 128 or re.search(rb"\[REDACTED|a-z|A-Z|0-9|^[bfr][\"']", value):
        return False
    sorts = sum(bool(re.search(sort, value)) for sort in (rb"[a-z]", rb"[A-Z]", rb"\d", rb"[^\w.,:/-]"))
    in_words = sum(len(word) for word in _WORD.findall(value) if re.search(rb"(?i)[aeiouy]", word))
    signs = set(value) & set(b"!@#$%^&*~")
    few_words = 2 * in_words < len(re.findall(rb"\w", value))
    return (sorts >= 3 and few_words) or (sorts >= 2 and len(signs) + few_words + (sorts >= 3) >= 3)

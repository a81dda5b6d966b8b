"""What secrets look like, and the cues that say where to look.

A rule's pattern suits both RE2 and `re`; its one group, if it has one, is the secret. Whatever a pattern matches must
hold one of its cues. Hyperscan compiles the cues at every start, so they are plain words where they can be.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from sleepd.harvest import secret_judges as judge
from sleepd.harvest.secret_judges import PASSWORD

Judge = Callable[[re.Match[bytes]], bool]


class Rule(NamedTuple):
    pattern: str
    judge: Judge | None = None


class Family(NamedTuple):
    cues: tuple[str, ...]
    rules: tuple[Rule, ...]


KEY = "[A-Za-z0-9_-]"
ALNUM = "[A-Za-z0-9]"
HEX = "[0-9a-f]"
QUOTE = r"""\\?["']"""  # escaped where JSON is quoted in JSON
BARE = r"""[^\s"'`\\,;&<>(){}\[\]]"""
UNBROKEN = r"""[^\s"'`\\](?:[^\s"'`\\]|["'`\\][^\s"'`\\,:;)}\]nr]){7,}"""  # up to a space or a closing quote
WIDE_COLON = r"\xef\xbc\x9a"


def _words(*words: str) -> tuple[str, ...]:
    return tuple(map(re.escape, words))


def _token(prefixes: str, rest: str, verdict: Judge | None = None) -> Family:
    cues = _words(*prefixes.split())
    return Family(cues, (Rule(f"(?:{'|'.join(cues)}){rest}", verdict),))


def _password(lead: str, least: int, verdict: Judge) -> tuple[Rule, Rule]:
    """A value with no quotes ends at a bracket or a comma, unless it is a password that holds one."""
    return Rule(rf"{lead}({UNBROKEN})", judge.punctuated), Rule(rf"{lead}({BARE}{{{least},}})", verdict)


_KEY_LINE = r"(?:\s|\\[nr]|[\"',+>#-]|\d+(?:\t|\xe2\x86\x92))+"  # what may stand between the lines of a key
_KEY_END = r"-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_KEY = (
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
    rf"(?:{_KEY_LINE}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)*"
    rf"(?:{_KEY_LINE})?[A-Za-z0-9+/=]{{16,}}(?:{_KEY_LINE}[A-Za-z0-9+/=]{{16,}})*"
    rf"(?:(?:{_KEY_LINE}[A-Za-z0-9+/=]+){{0,2}}(?:{_KEY_LINE})?{_KEY_END})?"
)
PRIVATE_KEYS = Family(_words("PRIVATE KEY"), (Rule(_KEY), Rule(_KEY_END)))

_TOKENS = (
    # These prefixes mean a secret wherever they stand.
    _token("sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1-", f"{KEY}{{16,}}"),
    _token("ghp_ gho_ ghu_ ghs_ ghr_", f"{ALNUM}{{20,}}"),
    _token("github_pat_", r"\w{22,}"),
    _token("glpat- glptt- gldt- glrt- glcbt- gloas-", rf"{KEY}{{20,}}(?:\.\w\w\.\w{{9}})?"),
    _token("xoxa- xoxb- xoxe- xoxo- xoxp- xoxr- xoxs-", f"{ALNUM}[A-Za-z0-9-]{{9,}}"),
    _token("xapp-", r"\d-[A-Za-z0-9-]{10,}"),
    _token("AIza", f"{KEY}{{30,}}"),
    _token("ya29.", rf"{KEY}{{20,}}[\w.-]*"),
    _token("GOCSPX- pypi-Ag dckr_pat_ dckr_oat_ sq0atp- sq0csp- sb_secret_", f"{KEY}{{20,}}"),
    _token("sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", f"{ALNUM}{{16,}}"),
    _token("whsec_ sntrys_ sntryu_", r"[\w+/=]{24,}"),
    _token("rubygems_ doo_v1_ dop_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_", "[0-9a-fA-F]{24,}"),
    _token("lin_api_ lsv2_pt_ lsv2_sk_ AGE-SECRET-KEY-1", r"\w{24,}"),
    _token("pscale_tkn_ pscale_pw_ pscale_oauth_", r"[\w.=-]{24,}"),
    _token("tskey-", "[a-z]+-[A-Za-z0-9-]{20,}"),
    _token("PMAK- ATATT3 xkeysib-", r"[\w=-]{24,}"),
    _token("NRAK-", "[0-9A-Z]{20,}"),
    _token("hooks.slack.com/", "(?:services|workflows|triggers)/([A-Za-z0-9/]{20,})"),
    _token("discord.com/api/webhooks/ discordapp.com/api/webhooks/", rf"\d+/({KEY}{{20,}})"),
    Family(_words(".eyJ"), (Rule(rf"eyJ{KEY}{{8,}}\.eyJ{KEY}{{8,}}\.{KEY}*"),)),
    Family(_words(":AA"), (Rule(rf"\d{{8}}:(AA{KEY}{{30,}})"),)),
    # These could be the end of a word, or begin a name.
    _token("sk-", f"{KEY}{{20,}}", judge.short_token),
    _token("xai- pplx-", f"{ALNUM}{{24,}}", judge.short_token),
    _token("nvapi- tvly- hvs. hvb.", f"{KEY}{{24,}}", judge.short_token),
    _token("hf_ npm_ gsk_ r8_ ntn_ sbp_ nfp_ secret_", f"{ALNUM}{{30,}}", judge.short_token),
    _token("glsa_ figd_ pcsk_", f"{KEY}{{30,}}", judge.short_token),
    _token("glc_", r"[\w+/=]{30,}", judge.short_token),
    _token("SG.", rf"{KEY}{{16,}}\.{KEY}{{16,}}", judge.short_token),
    _token("dp.pt. dp.st. dp.sa.", r"[\w.]{30,}", judge.short_token),
    _token("dapi pul-", f"{HEX}{{32,}}", judge.short_token),
    _token(" ".join(f"SK{digit:x}" for digit in range(16)), rf"{HEX}{{31}}\b", judge.short_token),
    _token("AKIA ASIA ABIA ACCA", r"[0-9A-Z]{16}\b", judge.starts_word),
)

_ADDRESSES = Family(
    (r"://\S*@", *_words("@tcp(")),
    (
        Rule(
            r"""(?:postgres(?:ql)?|mysql|mariadb|mssql|mongodb|rediss?|amqps?|smtps?)(?:\+\w+)?"""
            r"""://[^\s:/@"'<>]*:([^\s"'<>,]+)@[\w\[$]""",
            judge.in_address,
        ),
        Rule(r"""://[\w.%-]+:([^\s"']{10,})@[\w-]""", judge.scrambled),
        Rule(r"""https?://[\w.%-]+:([\w+/=-]{8,})@[\w-]+\.""", judge.in_address),  # base64 has slashes
        Rule(r"""://[^\s:/@"'<>]*:([^\s/"'<>]+)@[\w\[$]""", judge.given),
        Rule(rf"://({ALNUM}{{20,}})@", judge.credential),
        Rule(rf":({BARE.replace('^', '^:')}{{3,}})@tcp\(", judge.given),
    ),
)

_HEADERS = Family(
    (
        "(?i)authorization",
        "(?i)bearer ",
        "(?i)cookie:",
        r"(?i)\?key=",
        "(?i)&key=",
        "(?i)sig=",
        "(?i)signature=",
        '"auth":',
    ),
    (
        Rule(
            rf"(?i:authorization)(?:{QUOTE}\]?)?[ \t]*[:=,][ \t]*(?:{QUOTE})?"
            r"(?:(?i:bearer|basic|token|bot|apikey|api-key|key|negotiate|ntlm|oauth|ssws) +)?([\w.~+/=:|-]{6,})",
            judge.header,
        ),
        Rule(r"(?i:bearer) +([\w.~+/=|-]{12,})", judge.credential),
        Rule(r"""(?i:cookie): *([\w.-]+=[^\r\n"'\\]{8,})""", judge.credential),
        Rule(r"(?i:[?&](?:key|sig|signature|x-amz-signature))=([\w%+/=-]{16,})", judge.credential),
        Rule(r""""auth": *"([A-Za-z0-9+/=]{16,})\"""", judge.credential),
    ),
)

_COMMAND = r"[^\n|;&]*?"
_CURL = r"""curl [^\n|;]*?(?:-u|--user) +["']?"""
_PASSWORD_OPTIONS = (
    rf"(?:(?:docker|podman|az|oc|registry|cf) login|mongo(?:sh|dump|restore)) (?:{_COMMAND} )?-p +",
    rf"redis-cli (?:{_COMMAND} )?(?:-a|--pass) +",
    rf"gh secret set {_COMMAND} (?:-b|--body)[ =]",
    r"-(?:store|key)pass +|-pass(?:in|out)? +pass:|(?i:identified by) +'",
    r"htpasswd +-[A-Za-z]*b[A-Za-z]* +(?:\S*[/.]\S* +)?[\w@-]+ +",
    r"""[Aa]uth[ =]*\( *["'][^"'\n]+["'], *["']""",  # requests and httpx
    r"""(?::543\d|:6432|(?m:^|[\s"'])[\w.*-]+:\*):[A-Za-z*][\w-]*:[A-Za-z_][\w.@-]*:""",  # .pgpass, and no AWS ARN
    r"\blogin +\S+\s+password +",  # .netrc
)
_COMMANDS = Family(
    (
        *_words(
            "curl ", "mysql", "sshpass", "login ", "mongo", "redis-cli", "gh secret", "storepass", "keypass", " pass:"
        ),
        *_words("htpasswd", ":543", ":6432", ":*:", "--password", "--with-token", "sudo -S", "--token", "--api-key"),
        *("-secret ", "(?i)identified by", r"[Aa]uth[ =]*\("),
    ),
    (
        *_password(r"""--(?:password|token|api-key|secret|client-secret) +["']?""", 4, judge.spoken),
        *_password(
            rf"""(?:{_CURL}[^\s:"']+:|(?:mysql(?:dump|admin)? (?:[^\n|;]*? )?-p|sshpass -p *)["']?)""", 3, judge.given
        ),
        Rule(rf"""{_CURL}({KEY}{{16,}}):["' ]""", judge.credential),
        *_password(rf"""(?:{"|".join(_PASSWORD_OPTIONS)})["']?""", 4, judge.typed_in),
        Rule(
            rf"""echo (?:-n )?["']?([^\s"'`\\]{{4,}})["']? *\| *{_COMMAND}(?:--password-stdin|--with-token|sudo -S)""",
            judge.typed_in,
        ),
    ),
)

_KEY_KINDS = "api|access|account|private|signing|encryption|master|license|auth|app|client|subscription"
_NAME = (
    rf"(?i:(?:{PASSWORD}|secret|token|credentials?|_auth|[_-]pat|(?:{_KEY_KINDS})[_ -]?key)"
    r"(?:[_-]?(?:key|base|value|data|prod|production|staging|dev|live|old|new|\d))*|_KEY)"
)
_ASSIGN = rf"{_NAME}(?:{QUOTE}\]?)?(?:: ?(?:str|string|&str))?[ \t]*(?::=|=>|[=:]|{WIDE_COLON})[ \t]*"
_VARIABLE = r"(?:PASSWORD|PASSWD|_PASS|SECRET|SECRET_KEY|API_KEY|_TOKEN)"
# A password's name in another language is rare enough to be a cue by itself.
_FOREIGN = tuple(f"(?i){name}" for name in judge.FOREIGN)
_NAMED = Family(
    (
        rf"""(?i)(?:pass|pwd|secret|token|credential|_auth|[_-]pat|_key|(?:{_KEY_KINDS})[ -]?key)"""
        r"""[\w-]*[\\"'\]]*[ \t]*[=:\xef]""",
        *_FOREIGN,
    ),
    (
        Rule(rf"""{_ASSIGN}[bf]?\\?"((?:[^"\\\n]|\\[^"\n]){{3,}})\\?\"""", judge.quoted),
        Rule(rf"{_ASSIGN}[bf]?'([^'\n]{{3,}})'", judge.quoted),
        *_password(_ASSIGN, 4, judge.unquoted),
    ),
)
_TAGS = ("password", "secret", "token", "apikey")
_PAIRED = Family(
    (
        *_words("PASSWORD", "PASSWD", "_PASS", "SECRET", "API_KEY", "_TOKEN"),
        *(f"(?i)<{tag}>" for tag in _TAGS),
        *(f"(?i){name}{after}" for name in judge.ENGLISH for after in (r":\*\*", r"\*\*:", "`:")),
        *_FOREIGN,
    ),
    (
        Rule(rf"""(?i:<(?:{"|".join(_TAGS)})>)([^<\s]{{4,}})</""", judge.given),
        *_password(rf"""{_VARIABLE}["']?,?\s+["']?value["']?[:=] *["']?""", 4, judge.paired),
        Rule(rf"""{_VARIABLE}["'], *["']([^\s"'`\\]{{6,}})["']\)""", judge.spoken),
        *_password(rf"(?i:{PASSWORD})(?::\*\*|\*\*:|`:) *`?", 6, judge.spoken),
    ),
)
_SPOKEN = Family(
    tuple(f"(?i){name} " for name in ("password", "passphrase", "token", "secret", "api key", "access_key")),
    _password("""(?i:password|passphrase|token|secret|api key|access_key)(?: is:?| to)? ["'`]?""", 6, judge.spoken),
)

_TELLING = rf"(?i:{PASSWORD}|secret|token|credentials?|key|\bpass|\bpw)"
_BETWEEN = rf"""(?:[ \t"'`*|:=,>]|{WIDE_COLON})+"""
_MIXED = r"(?:[A-Za-z]\d+[A-Za-z]|[a-z][A-Z][A-Z][a-z])"
_NEARBY = Family(
    (rf"(?i:pass|pw|secret|token|credential|key)[^\n]*(?:\n[ \t]*[\w+/-]*)?{_MIXED}", *_FOREIGN),
    (
        Rule(
            rf"{_TELLING}(?:{_BETWEEN}[A-Za-z]+){{0,5}}(?:{_BETWEEN}|:\r?\n[ \t]*)([\w+/-]*{_MIXED}[\w+/-]*=*)",
            judge.nearby,
        ),
    ),
)

FAMILIES = (PRIVATE_KEYS, *_TOKENS, _ADDRESSES, _HEADERS, _COMMANDS, _NAMED, _PAIRED, _SPOKEN, _NEARBY)

"""Secrets that only their place gives away: in an address, after an option, or beside a telling name."""

from sleepd.harvest.secrets import judge
from sleepd.harvest.secrets.judge import PASSWORD
from sleepd.harvest.secrets.rule import ALNUM, KEY, Family, Judge, Rule, words

QUOTE = r"""\\?["']"""  # escaped where JSON is quoted in JSON
BARE = r"""[^\s"'`\\,;&<>(){}\[\]]"""
UNBROKEN = r"""[^\s"'`\\](?:[^\s"'`\\]|["'`\\][^\s"'`\\,:;)}\]nr]){7,}"""  # up to a space or a closing quote
WIDE_COLON = r"\xef\xbc\x9a"


def _password(lead: str, least: int, verdict: Judge) -> tuple[Rule, Rule]:
    """A value with no quotes ends at a bracket or a comma, unless it is a password that holds one."""
    return Rule(rf"{lead}({UNBROKEN})", judge.punctuated), Rule(rf"{lead}({BARE}{{{least},}})", verdict)


_ADDRESSES = Family(
    (r"://\S*@", *words("@tcp(")),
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
    rf"(?:sqlcmd|bcp) (?:{_COMMAND} )?-P *",
    r"ConvertTo-SecureString +(?:-String +)?[\"']",
    r"(?:requirepass|masterauth) +",
    r"""\.login\( *["'][^"'\n]+["'], *["']""",
)
_COMMANDS = Family(
    (
        *words(
            "curl ", "mysql", "sshpass", "login ", "mongo", "redis-cli", "gh secret", "storepass", "keypass", " pass:"
        ),
        *words("htpasswd", ":543", ":6432", ":*:", "--password", "--with-token", "sudo -S", "--token", "--api-key"),
        *words("sqlcmd", "bcp ", "SecureString", "requirepass", "masterauth", ".login(", "sqlplus ", "chpasswd"),
        *("-secret ", "(?i)identified by", r"[Aa]uth[ =]*\("),
    ),
    (
        *_password(r"""--(?:password|token|api-key|secret|client-secret) +["']?""", 4, judge.spoken),
        *_password(
            rf"""(?:{_CURL}[^\s:"']+:|(?:mysql(?:dump|admin)? (?:[^\n|;]*? )?-p|sshpass -p *)["']?)""", 3, judge.given
        ),
        Rule(rf"""sqlplus (?:-\w+ )*["']?\w+/({BARE.replace("^", "^@")}{{3,}})""", judge.given),
        Rule(r"""echo ["']?[\w.-]+:([^\s"'`\\]{4,})["']? *\| *(?:sudo )?chpasswd""", judge.given),
        Rule(r"""curl [^\n|]*?(?:-b|--cookie) +["']?([\w.-]+=[^\r\n"'\\]{8,})["']""", judge.credential),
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
    r"(?:[_-]?(?:key|base|value|data|prod|production|staging|dev|live|old|new|\d))*|_KEY|_pw)"
)
_ASSIGN = rf"{_NAME}(?:{QUOTE}\]?)?(?:: ?(?:str|string|&str))?[ \t]*(?::=|=>|[=:]|{WIDE_COLON})[ \t]*"
_VARIABLE = r"(?:PASSWORD|PASSWD|_PASS|SECRET|SECRET_KEY|API_KEY|_TOKEN)"
# A password's name in another language is rare enough to be a cue by itself.
_FOREIGN = tuple(f"(?i){name}" for name in judge.FOREIGN)
_NAMED = Family(
    (
        rf"""(?i)(?:pass|pwd|_pw|secret|token|credential|_auth|[_-]pat|_key|(?:{_KEY_KINDS})[ -]?key)"""
        r"""[\w-]*[\\"'\]]*[ \t]*[=:\xef\x1b]""",
        r"(?i)u001b\[",
        *_FOREIGN,
    ),
    (
        Rule(rf"""{_ASSIGN}"([^"\n]+" +-> +"[^"\n]+)\"""", judge.paired),  # a change in a Terraform plan
        Rule(rf"""{_ASSIGN}[bf]?\\?"((?:[^"\\\n]|\\[^"\n]){{3,}})\\?\"""", judge.quoted),
        # As Google shows an app's password.
        Rule(rf"""(?i:{PASSWORD})[=:] *((?:[a-z]{{4}} ){{3}}[a-z]{{4}})(?:["'\r]|(?m:$))"""),
        Rule(rf"{_ASSIGN}[bf]?'([^'\n]{{3,}})'", judge.quoted),
        *_password(_ASSIGN, 4, judge.unquoted),
    ),
)
_TAGS = ("password", "secret", "token", "apikey")
_PAIRED = Family(
    (
        *words("PASSWORD", "PASSWD", "_PASS", "SECRET", "API_KEY", "_TOKEN", "MNEMONIC", "mnemonic", "SEED_PHRASE"),
        *(f"(?i)<{tag}>" for tag in _TAGS),
        *(f"(?i){name}{after}" for name in judge.ENGLISH for after in (r":\*\*", r"\*\*:", "`:")),
        *_FOREIGN,
    ),
    (
        Rule(rf"""(?i:<(?:{"|".join(_TAGS)})>)([^<\s]{{4,}})</""", judge.given),
        *_password(rf"""{_VARIABLE}["']?,?\s+["']?value["']?[:=] *["']?""", 4, judge.paired),
        Rule(rf"""{_VARIABLE}["'], *["']([^\s"'`\\]{{6,}})["']\)""", judge.spoken),
        *_password(rf"(?i:{PASSWORD})(?::\*\*|\*\*:|`:) *`?", 6, judge.spoken),
        Rule(r"""(?:MNEMONIC|mnemonic|SEED_PHRASE)["']? *[=:] *["']?([a-z]{3,8}(?: [a-z]{3,8}){11,23})"""),
    ),
    across_lines=True,
)
_BELOW = Family(
    words(": |", ": >", 'variable "', "variable \\"),
    (
        Rule(rf"""{_NAME}: [|>][+-]?\r?\n +([^\s"]{{6,}})(?:["\r]|(?m:$))""", judge.spoken),
        Rule(rf"""variable "\w*{_NAME}" *\{{[^{{}}]*default *= *"([^"\n]{{4,}})\"""", judge.paired),
    ),
    across_lines=True,
)
_PLURALS = ("_keys", "apikeys", "tokens", "secrets", "passwords")
_ITEM = r"[\w+/-]{20,}=*"
_LISTED = Family(
    (rf"""(?i:{"|".join(_PLURALS)})[\\"']* ?[=:] *(?:\[|[\\"']*[\w+/-]{{20}})""",),
    (
        Rule(
            rf"""(?i:{"|".join(_PLURALS)})["']? ?[=:] *(?:\[[^\]A-Za-z]*["']|["'])?"""
            rf"""({_ITEM}(?:(?:["'],[^\]A-Za-z]*["']|,){_ITEM})*)""",
            judge.listed,
        ),
    ),
    across_lines=True,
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

FAMILIES = (_ADDRESSES, _COMMANDS, _NAMED, _PAIRED, _BELOW, _LISTED, _SPOKEN, _NEARBY)

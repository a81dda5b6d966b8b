"""Vendors' keys and tokens, and the headers that carry any."""

from sleepd.harvest.secrets import judge
from sleepd.harvest.secrets.rule import ALNUM, HEX, KEY, Family, Judge, Rule, words


def _token(prefixes: str, rest: str, verdict: Judge | None = None) -> Family:
    cues = words(*prefixes.split())
    return Family(cues, (Rule(f"(?:{'|'.join(cues)}){rest}", verdict),))


_VENDORS = (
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
    Family(words(".eyJ"), (Rule(rf"eyJ{KEY}{{8,}}\.eyJ{KEY}{{8,}}\.{KEY}*"),)),
    Family(words(":AA"), (Rule(rf"\d{{8}}:(AA{KEY}{{30,}})"),)),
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
    _token("AKIA ASIA", r"""[0-9A-Z]{16}[\s,;:"']+([A-Za-z0-9+/]{40,})"""),  # the secret beside its id, as in a CSV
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
        '"auth',
    ),
    (
        Rule(
            r"""(?i:authorization)(?:["']\]?)?[ \t]*[:=,][ \t]*["']?"""
            r"(?:(?i:bearer|basic|token|bot|apikey|api-key|key|negotiate|ntlm|oauth|ssws) +)?([\w.~+/=:|-]{6,})",
            judge.header,
        ),
        Rule(r"(?i:bearer) +([\w.~+/=|-]{12,})", judge.credential),
        Rule(r"""(?i:cookie): *([\w.-]+=[^\r\n"'\\]{8,})""", judge.credential),
        Rule(r"(?i:[?&](?:key|sig|signature|x-amz-signature))=([\w%+/=-]{16,})", judge.credential),
        Rule(r""""auth": *"([A-Za-z0-9+/=]{16,})\"""", judge.credential),
    ),
)

FAMILIES = (*_VENDORS, _HEADERS)

"""Made-up secrets, generated so that no scanner finds one in the source, and text that only looks secret."""

import base64
import random
import string
import uuid

ALNUM = string.ascii_letters + string.digits


def planted(seed):
    """Yields a group, a text, and the secret in it."""
    rng = random.Random(seed)

    def some(count, alphabet=ALNUM):
        return "".join(rng.choices(alphabet, k=count))

    def digits(count):
        return some(count, string.digits)

    def hexes(count):
        return some(count, "0123456789abcdef")

    def segment(text):
        return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")

    tokens = [
        f"sk-ant-api03-{some(93, ALNUM + '_-')}AA",
        f"sk-proj-{some(74)}T3BlbkFJ{some(74)}",
        f"sk-{some(20)}T3BlbkFJ{some(20)}",
        *(
            f"{prefix}{some(size)}"
            for prefix, size in (("ghp_", 36), ("gho_", 36), ("glpat-", 20), ("npm_", 36), ("AIza", 35))
        ),
        *(
            f"{prefix}{some(size)}"
            for prefix, size in (("sk_live_", 24), ("gsk_", 52), ("xai-", 80), ("dckr_pat_", 27))
        ),
        f"github_pat_{some(22)}_{some(59)}",
        f"hf_{some(34, string.ascii_letters)}",
        f"AKIA{some(16, string.ascii_uppercase + '234567')}",
        f"xoxb-{digits(12)}-{digits(13)}-{some(24)}",
        f"SG.{some(22)}.{some(43)}",
        f"pypi-AgEIcHlwaS5vcmc{some(70)}",
        f"dop_v1_{hexes(64)}",
        f"shpat_{hexes(32)}",
        ".".join([segment('{"alg":"HS256","typ":"JWT"}'), segment(f'{{"sub":"{some(12)}"}}'), some(43)]),
    ]
    for token in tokens:
        for form in ("use {} for this", 'client = Client("{}")', '{{"output": "first\\n{}\\n"}}'):
            yield "Vendor tokens", form.format(token), token
    body = [some(64, ALNUM + "+/") for _ in range(12)]
    for kind in ("RSA ", "OPENSSH ", ""):
        lines = [f"-----BEGIN {kind}PRIVATE KEY-----", *body, "AB==", f"-----END {kind}PRIVATE KEY-----"]
        numbered = [f"{number:6}→{line}" for number, line in enumerate(lines, 1)]
        for text in (
            "\n".join(lines),
            "\\n".join(lines),
            "\n".join(lines[:8]),
            "\n".join(lines[4:]),
            "\n".join(numbered),
        ):
            yield "Private keys", text, body[5]
    for form in (
        "postgres://app:{}@db.internal:5432/shop",
        "https://me:{}@git.internal/a.git",
        "redis://:{}@cache:6379",
    ):
        for secret in (some(16), f"Winter{digits(4)}!"):
            yield "Passwords in URLs", form.format(secret), secret
    passwords = (
        "DB_PASSWORD={}",
        "password: {}",
        '{{"password": "{}"}}',
        "db.password = '{}'",
        "mysql -u root -p{} shop",
    )
    for form in (*passwords, "Server=x;Password={};", "login --password {}", "my password is {}", "curl -u me:{} host"):
        for secret in (some(14) + "7a", f"hunter{digits(2)}"):
            yield "Assignments", form.format(secret), secret
    for form in (
        "export API_KEY={}",
        "aws_secret_access_key = {}",
        'clientSecret: "{}"',
        "//r/:_authToken={}",
        "/x?token={}&a=1",
    ):
        for secret in (some(40), hexes(32)):
            yield "Assignments", form.format(secret), secret
    for form in (
        "Authorization: Bearer {}",
        "-H 'authorization: Basic {}'",
        '"Authorization": "token {}"',
        "X-Api-Key: {}",
        "Cookie: sid={}",
    ):
        for secret in (some(40), hexes(32)):
            yield "Headers", form.format(secret), secret


ALPHABETS = {
    "letters, digits and `!@#$%^&*`": ALNUM + "!@#$%^&*",
    "small letters, digits and `!@#$%^&*(-_=+)`": string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)",
    "any sign but quotes and backslashes": ALNUM + string.punctuation.translate(str.maketrans("", "", "\"'`\\")),
    "any sign": ALNUM + string.punctuation,
}
PASSWORD_PLACES = (
    "DB_PASSWORD={}",
    "export DB_PASSWORD={} && make",
    'docker run -e "DB_PASSWORD={}" shop',
    "the password is {} so log in",
    "password: {} # prod",
    'password = "{}"',
    "SECRET_KEY = '{}'",
    "**Password:** {} for now",
    "mysql -u root -p{} shop",
    "tool --password {} run",
    "curl -u me:{} host",
    "postgres://app:{}@db/shop",
)


def generated(alphabet, seed, count):
    """Yields texts that hold a password such as a password manager makes, each with that password."""
    rng = random.Random(seed)
    for number in range(count):
        password = "".join(rng.choices(alphabet, k=rng.randint(12, 32)))
        yield PASSWORD_PLACES[number % len(PASSWORD_PLACES)].format(password), password


def shows(text, password):
    return any(password[at : at + 4] in text for at in range(len(password) - 3))


def harmless(seed):
    rng = random.Random(seed)
    return [
        f"commit {rng.randbytes(20).hex()}",
        f"sha256:{rng.randbytes(32).hex()}",
        f'"integrity": "sha512-{base64.b64encode(rng.randbytes(64)).decode()}"',
        f"session {uuid.UUID(int=rng.getrandbits(128))}",
        "disk-usage-report",
        "disk-usage-report-for-the-whole-cluster-2027",
        "git checkout task-1234567890abcdef1234567890",
        "sk-learn-compatible-estimator-interface",
        "password = request.form['password']",
        "def login(user: str, password: str) -> None:",
        "connect(user=user, password=password)",
        "password: string;",
        "self.password = password",
        'token = os.environ["GITHUB_TOKEN"]',
        "token = lexer.next_token()",
        "api_key: ${{ secrets.API_KEY }}",
        "API_KEY=$OPENAI_API_KEY",
        'api_key_env = "OPENAI_API_KEY"',
        "max_tokens: 128000",
        'SORT_KEY = "created_at"',
        'password: "Password is required"',
        "PWD=/home/dev/shop",
        'headers = {"Authorization": f"Bearer {token}"}',
        "Authorization: Bearer $TOKEN",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "http://localhost:8080/users/@me",
        "ssh://git@github.com:22/a/b.git",
        "the token is invalid, and the password is incorrect",
        "id-token: write",
        'HEX_PAT = "[0-9A-Fa-f]{1,4}|[0-9]{2}"',
        "private_key: Ed25519PrivateKey",
        'headers["Authorization"] = self.build_digest_header(request)',
        "--- PASS: TestLogin2 (0.00s)",
        "FAILED tests/test_auth.py::test_token::test_refresh2",
        "password_hash = sha256(password)",
        "if password == other_password:",
        'if line == "-----BEGIN PRIVATE KEY-----":',
    ]

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sleepd.harvest.clip import clip
from sleepd.harvest.redact import MARK, redact
from sleepd.records.session import ToolCall
from tests.support.secrets import ALPHABETS, generated, harmless, planted, shows


@pytest.mark.parametrize("seed", range(5))
def test_secrets_go(seed):
    assert [text for _, text, secret in planted(seed) if secret[-12:] in redact(text)] == []


@pytest.mark.parametrize("alphabet", list(ALPHABETS.values())[:3])
def test_generated_passwords_go_whole_but_for_a_few_that_read_like_code(alphabet):
    assert sum(shows(redact(text), password) for text, password in generated(alphabet, 0, 600)) <= 18


def test_look_alikes_stay():
    assert [redact(text) for text in harmless(0) if redact(text) != text] == []


@pytest.mark.parametrize(
    "form",
    [
        "DB_PASSWORD={}\nDEBUG=1",
        "é postgres://app:{}@db/shop ü",
        "password: {}",
        'PASSWORD = "{}"  # keep',
        "Authorization: Bearer {}",
    ],
)
def test_only_the_secret_goes(form):
    assert redact(form.format("correcthorse")) == form.format(MARK)


@pytest.mark.parametrize(
    "form",
    [
        "my aws secret key is {} thanks",
        "the password for the staging db is {}",
        "use this key: {}",
        "api_key is {}",
        "ENV API_KEY {}",
        "| password | {} |",
        "Password:\n{}",
        'process.env.API_KEY || "{}"',
        "API_KEY_STAGING={}",
        "curl -u {}: https://example.com",
    ],
)
def test_a_generated_value_near_a_telling_name_goes(form):
    assert redact(form.format("Zq8mK2vX9pLw4RtY7nBc")) == form.format(MARK)


@pytest.mark.parametrize(
    "form",
    [
        "machine example.com login bob password {}",
        "docker login -u bob -p {} example.com",
        "htpasswd -cb /etc/nginx/users bob {}",
        "requests.get(url, auth=('bob', '{}'))",
        "db.example.com:5432:shop:bob:{}",
        "echo {} | docker login --password-stdin",
        "gh secret set DEPLOY --body {}",
        "redis-cli -h db -a {} ping",
        "CREATE USER bob IDENTIFIED BY '{}'",
        "- name: DB_PASSWORD\n  value: {}",
        "define('DB_PASSWORD', '{}');",
        "**Password:** {}",
        "Passwort: {}",
        "密码\uff1a{}",
        "bob:{}@tcp(db:3306)/shop",
        "*:*:*:bob:{}",
        "htpasswd -nb bob {}",
        "HTTPBasicAuth('bob', '{}')",
        "password: |\n  {}",
        'variable "db_password" {{\n  default = "{}"\n}}',
        "kind: Secret\ndata:\n  DATABASE_URL: {}\nmetadata:\n  name: shop-database",
        "ADMIN_PW={}",
        "requirepass {}",
        "sqlcmd -S db -U sa -P '{}'",
        "sqlplus bob/{}@shop",
        'echo "root:{}" | chpasswd',
        'ConvertTo-SecureString "{}" -AsPlainText',
        'smtp.login("bob@example.com", "{}")',
        'curl --user "bob:{}" example.com',
        "\x1b[32mpassword\x1b[0m: \x1b[33m{}\x1b[0m",
    ],
)
def test_a_chosen_password_goes_from_a_place_that_takes_one(form):
    assert redact(form.format("summer2027")) == form.format(MARK)
    quoted = json.dumps([form.format("summer2027")], ensure_ascii=False)
    assert redact(quoted) == quoted.replace("summer2027", MARK)


WRAPPINGS = {
    "numbered": lambda lines: "\n".join(f"{number:6}→{line}" for number, line in enumerate(lines, 9)),
    "grep": lambda lines: "\n".join(f"deploy/a.yml:{number}:{line}" for number, line in enumerate(lines, 9)),
    "grep's context": lambda lines: "\n".join(f"a.yml-{number}-{line}" for number, line in enumerate(lines, 9)),
    "added": lambda lines: "\n".join(f"+{line}" for line in lines),
    "container": lambda lines: "\n".join(f"api-1  | {line}" for line in lines),
    "timed": lambda lines: "\r\n".join(f"2027-01-01T10:00:02Z {line}" for line in lines),
    "JSON in JSON": lambda lines: json.dumps({"a": json.dumps({"b": "\n".join(lines)})}),
}
KEY_LINE = "Zq8mK2vX9pLw4RtY" * 4


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
@pytest.mark.parametrize(
    "lines",
    [
        ["-----BEGIN RSA PRIVATE KEY-----", KEY_LINE, KEY_LINE, "Zq8mK2==", "-----END RSA PRIVATE KEY-----"],
        ["-----BEGIN RSA PRIVATE KEY-----", KEY_LINE, KEY_LINE],
        [KEY_LINE, KEY_LINE, "-----END RSA PRIVATE KEY-----"],
        ["- name: DB_PASSWORD", '  value: "Zq8mK2vX"'],
        ["data:", "  config: Zq8mK2vX", "kind: Secret"],
        ["API_KEYS = [", f'  "{KEY_LINE[:30]}",', f'  "{KEY_LINE[:32]}",', "]"],
        ["Access key ID,Secret access key", f"AKIA{'Q' * 16},{KEY_LINE[:40]}"],
    ],
)
def test_a_secret_of_several_lines_goes_however_a_tool_shows_it(lines, wrap):
    shown = redact(wrap(["before", *lines, "after"]))
    assert ("Zq8m" in shown, "before" in shown, "after" in shown) == (False, True, True)


def test_cutting_output_leaves_no_part_of_a_key_without_its_marker():
    output = "so on\n" * 300 + "-----BEGIN PRIVATE KEY-----\n" + f"{KEY_LINE}\n" * 30
    assert "Zq8m" not in redact(clip(ToolCall("grep"), output))


def test_a_phrase_goes_unless_it_speaks_of_a_password():
    assert redact('password="over the mountain pass"') == f'password="{MARK}"'
    assert MARK not in redact('password="enter a password"')


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("https://bob:{}@example.com/a.git", "ab/Cd3+f9Qz"),
        ("postgres://app:{}@db/shop", "p@ss/w0rd"),
        ("SECRET_KEY={}\nDEBUG=1", "x7(k2,m}9&q"),
        ("export DB_PASSWORD={} && make", "x7(k2,m}9&q"),
        ("the password is {} so log in", "Tr0ub4dor&3"),
        ("mysql -u root -p{} shop", "Summer&Sun2027"),
        ("tool --password {} run", "pR%WRv#aRe!h"),
        ('docker run -e "DB_PASSWORD={}" shop', "q<9;Lm]2x'Zp"),
        ('password = "{}"', "$(k9#Lm2x^Zq"),
        ("https://bob:{}@example.com/a.git", "x;9R/z6{k>+lI"),
    ],
)
def test_punctuation_does_not_end_a_password(form, secret):
    assert redact(form.format(secret)) == form.format(MARK)


@pytest.mark.parametrize(
    "form",
    [
        "/login?password={}&user=bob",
        "Server=x;Password={};Database=shop",
        "f(password={}), then",
        "<td>password: {}</td>",
    ],
)
def test_what_follows_a_password_in_code_stays(form):
    assert redact(form.format("summer2027")) == form.format(MARK)


@pytest.mark.parametrize(
    "text",
    [
        "fix the token refresh in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "the token for session 54f618aa-bcb0-4a1e-9c3d-7e2f8a6b1d05",
        "the key is in toBase64UrlString",
        '{"key": "Zq8mK2vX9pLw4RtY7nBc"}',
        "cache key is 0cc175b9c0f1b6a831c399e269772661",
        "https://localhost:8443/packages/@scope.name/index.js",
        "cart.py:5432:12:error:undefined",
        "docker login example.com && docker run -p 8080:80 shop",
        "postgres://db:5432/shop?user=bob@example.com",
        "DB_PASSWORD=read_file2(path)",
        "--- PASS: TestLogin2FA (0.01s)",
        'secret = "projects/shop/secrets/db/versions/1"',
        "kind: ConfigMap\ndata:\n  region: eu-west-1\n---\nkind: Secret\ndata:\n  url: ${DATABASE_URL}",
        'startswith("-----BEGIN PRIVATE KEY-----")  # 9fceb02d0ae598e95dc970b74767f19372d61af8',
        "password = as_bytes(auth[1], 8)",
        'token = r"[-!#$%&*+.^_|~0-9a-zA-Z]+"',
        "arn:aws:logs:*:*:log-group:shop2027:*",
        "arn:aws:iam::*:role:admin:read",
        "htpasswd -c /etc/nginx/users2 bob",
    ],
)
def test_what_only_stands_near_a_telling_name_stays(text):
    assert redact(text) == text


@given(st.lists(st.sampled_from([text for _, text, _ in planted(0)] + harmless(0)) | st.text(), max_size=6))
def test_redacting_twice_changes_nothing(pieces):
    once = redact("\n".join(pieces))
    assert redact(once) == once


@given(st.integers(1440, 1500), st.sampled_from(["\n", " ", ""]))
def test_cutting_output_leaves_no_half_of_a_secret(before, gap):
    key = "ghp_" + "Z9" * 18
    output = ("x" * before + gap + key + gap) * 2 + "y" * (before - 980)
    assert "Z9" not in redact(clip(ToolCall("grep"), output))


@pytest.mark.parametrize("padding", [1, 330, 333, 3000])
def test_a_secret_inside_a_harmless_match_goes(padding):
    form = 'token = "' + "so " * padding + "{} " + "on " * padding + '"'
    assert redact(form.format("ghp_" + "Z9" * 18)) == form.format(MARK)

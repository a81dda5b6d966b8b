import os
import shutil

import pytest
from msgspec.structs import replace

from sleepd.config import Config
from sleepd.harvest.redact import MARK
from sleepd.records.workspace import Fidelity
from sleepd.replay import snapshot
from sleepd.replay.workspace import capture, vault
from sleepd.store import snapshots
from tests.support.repos import every_byte, inside, picture, run
from tests.support.repos_turns import TOKEN, Scene

PRUNE = "git reflog expire --expire=all --all && git gc -q --prune=now"
WORK = {
    "staged, and changed again": "echo a >> cart.py && git add . && echo b >> cart.py",
    "staged, and changed back": "echo a >> cart.py && git add . && git show HEAD:cart.py > cart.py",
    "deleted and renamed": "git mv cart.py basket.py && rm -r docs",
    "untracked but kept": "git rm -q --cached cart.py",
    "modes and links": "chmod +x cart.py && ln -s /etc/hostname out && ln -s docs in",
    "a file for a folder": "rm -r docs cart.py && echo a > docs && mkdir cart.py && echo b > cart.py/inner",
    "a link for a folder": "rm -r docs && ln -s .. docs",
    "odd names": "printf '\\0\\377' > 'a b\nc*' && echo > ./-é && echo > \"$(printf 'x\\377')\" && git add ./-é",
    "intent to add": "echo a > new.py && git add -N new.py",
    "detached": "git checkout -q --detach && echo a >> cart.py",
    "a split index": "git update-index --split-index && echo a >> cart.py && git add .",
}


def excluding(*folders):
    return replace(Config(), harvest=replace(Config().harvest, exclude=tuple(map(str, folders))))


def kept(shop):
    """All that the snapshots hold."""
    env = {"GIT_OBJECT_DIRECTORY": str(vault.folder(shop.path / ".git"))}
    return run(shop.path, "git cat-file --batch-all-objects --batch", env)[0]


@pytest.mark.parametrize("work", WORK)
def test_uncommitted_work_comes_back_as_it_was(shop, work):
    shop.sh(WORK[work])
    truth, status = picture(shop.path), shop.run("git status --porcelain")[0]
    task = shop.say("go on", snap=True)
    shop.sh(f"git reset -q --hard && git clean -qfd && {PRUNE}")
    with shop.workspaces().open(task) as workspace:
        assert picture(workspace.tree) == truth
        assert inside(workspace, "git status --porcelain") == status.rstrip("\n")
        assert workspace.grade == "exact"


@pytest.mark.parametrize("verb", ["merge", "rebase", "rebase --apply", "cherry-pick"])
def test_an_operation_under_way_can_be_finished(shop, verb):
    shop.diverge()
    shop.run(f"git {verb} main")
    truth, task = picture(shop.path), shop.say("resolve the conflict", snap=True)
    name = verb.split()[0]
    shop.sh(f"git {name} --abort && git checkout -q main && git branch -qD feature && {PRUNE}")
    assert truth.operation and shop.rebuilt(task) == truth
    assert shop.assess(task) == Fidelity("exact")
    finish = f"echo both > cart.py && git add . && git {name} --continue >/dev/null 2>&1 && git status -sb"
    assert shop.replay(task, finish) == "## feature"


def test_it_survives_a_rebase_and_gc(shop):
    shop.with_remote().diverge()
    truth, task = picture(shop.path), shop.say("go on", snap=True)
    shop.sh(f"git rebase -q -X theirs main && {PRUNE}")
    assert shop.run(f"git cat-file -e {truth.head}")[1]
    assert shop.rebuilt(task) == truth
    assert shop.replay(task, "git fsck --no-dangling && git branch --format='%(refname:short)'") == "feature\nmain"
    assert "guide\n" not in kept(shop)


def test_it_survives_an_amended_trunk_that_a_later_snapshot_saw(shop):
    shop.commit("Second", {"cart.py": "second\n"})
    truth, task = picture(shop.path), shop.say("go on", snap=True)
    shop.sh("echo third > cart.py && git commit -qa --amend -m Third")
    shop.clock.sleep(60)
    shop.take()
    shop.sh(PRUNE)
    assert shop.rebuilt(task) == truth


@pytest.mark.parametrize("branch", ["main", "feature"])
def test_committed_secrets_are_not_copied_and_the_replay_has_them(shop, branch):
    shop.sh(f"git checkout -qB {branch}")
    shop.commit(f"Use {TOKEN}", {"keys.py": f"key = '{TOKEN}'\n", ".env": "hush-hush\n"})
    shop.sh("echo staged >> keys.py && git add keys.py && echo more >> keys.py")
    truth, task = picture(shop.path), shop.say("commit", snap=True)
    shop.sh("git reset -q --hard && git prune")
    snapshot.expire(shop.store, excluding("/elsewhere"))  # which packs it anew
    assert "more\n" in kept(shop) and TOKEN not in kept(shop) and "hush-hush" not in kept(shop)
    assert (shop.rebuilt(task), shop.assess(task)) == (truth, Fidelity("exact"))


@pytest.mark.parametrize("verb", ["merge", "rebase", "rebase --apply"])
def test_nor_are_those_in_a_conflict(shop, verb):
    shop.commit("Key", {"cart.py": f"key = '{TOKEN}'\none\n"})
    shop.sh("git checkout -qb feature && echo ours >> cart.py && git commit -qam Ours && git checkout -q main")
    shop.sh("echo theirs >> cart.py && git commit -qam Theirs && git checkout -q feature")
    shop.run(f"git {verb} main")
    truth, task = picture(shop.path), shop.say("resolve the conflict", snap=True)
    assert TOKEN not in kept(shop) + repr(list(snapshots.states(shop.store, str(shop.path / ".git"))))
    assert shop.rebuilt(task) == truth


@pytest.mark.parametrize("subject", ["Keys", f"Use {TOKEN}"], ids=["in a file", "in a message too"])
def test_a_secret_that_was_purged_from_the_repository_is_gone_for_good(shop, subject):
    shop.sh("git checkout -qb feature")
    shop.commit(subject, {"keys.py": f"key = '{TOKEN}'\n"})
    shop.commit("More", {"cart.py": "more\n"})
    task = shop.say("go on", snap=True)
    shop.sh(f"git checkout -q main && git branch -qD feature && {PRUNE}")
    assert TOKEN not in kept(shop)
    assert shop.assess(task).set_aside or TOKEN not in shop.replay(task, "git log --all -p")


def test_nothing_of_the_persons_is_touched_or_run(shop, tmp_path):
    trap = tmp_path / "trap"
    shop.commit("Filter", {".gitattributes": "* filter=x diff=x\n"})
    shop.sh("git gc -q && echo a >> cart.py && git add . && git update-index --split-index && touch docs/guide.md")
    shop.sh(f"printf '#!/bin/sh\\ntouch {trap}.ran\\ncat\\n' > {trap} && chmod +x {trap}")
    for scope in ("--local", "--global"):
        for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "gpg.program"):
            shop.sh(f"git config {scope} {key} {trap}")
    for hook in ("post-index-change", "reference-transaction", "post-checkout"):
        shutil.copy(trap, shop.path / ".git/hooks" / hook)
    shop.write("same.md", "guide\n")  # an object that they have already
    before = every_byte(shop.path)
    for task in (shop.say("from the log"), shop.say("from a snapshot", snap=True)):
        with shop.workspaces().open(task) as workspace:
            assert (workspace.tree / "docs/guide.md").exists()
    snapshot.expire(shop.store, shop.config)
    assert every_byte(shop.path) == before
    assert not trap.with_suffix(".ran").exists()


def test_secrets_and_ignored_files_are_left_out(shop, home):
    fixture = f"fixture = '{TOKEN[:-2]}zz'\n"
    shop.commit("Fixture", {"keys.py": fixture})
    (home / "ignore").write_text("*.bak\n")
    shop.sh("git config --global core.excludesFile '~/ignore' && echo local.txt >> .git/info/exclude")
    for name in (".env", "deploy/key.pem", "build/out", "a.bak", "local.txt", "node_modules/x/index.js"):
        shop.write(name, "hush-hush\n")
    shop.write(".env.example", "NAME=\n")
    shop.write("keys.py", f"{fixture}key = '{TOKEN}'\n")
    shop.sh("git add .env keys.py")
    task = shop.say("commit", snap=True)
    shop.bash("git status --short && git diff --cached")
    assert shop.replay(task, "git status -s --ignored") == "M  keys.py\n?? .env.example\n!! node_modules/"
    assert shop.replay(task, "cat keys.py") == f"{fixture}key = '{MARK}'"
    assert "NAME=" in kept(shop) and TOKEN not in kept(shop) and "hush-hush" not in kept(shop)
    assert shop.assess(task) == Fidelity("exact")


def test_a_file_that_is_too_large_lowers_the_grade(shop, monkeypatch):
    monkeypatch.setattr(capture, "MAX_FILE_BYTES", 100)
    shop.sh("seq 100 > big && cp big staged && git add staged && echo a > small")
    task = shop.say("commit", snap=True)
    assert shop.replay(task, "git status -s") == "?? small"
    assert shop.assess(task).grade == "unverified"


def test_an_unchanged_checkout_adds_nothing(shop):
    shop.write("new.py", f"key = '{TOKEN}'\n")
    shop.take()
    before = every_byte(vault.root())
    shop.clock.sleep(100)
    shop.take()
    assert [row["last"] for row in snapshots.listing(shop.store)] == [shop.clock.now()]
    assert every_byte(vault.root()) == before


def test_some_folders_have_no_snapshot(shop, home):
    shop.at(home).sh("git init -q")  # dotfiles
    for folder in (home, shop.at(home / "plain").path, home / "gone", shop.path / ".git"):
        snapshot.take(shop.store, Config(), folder)
    snapshot.take(shop.store, excluding(shop.path), shop.path / "docs")
    assert not snapshots.listing(shop.store)


def test_excluding_a_folder_deletes_its_snapshots(shop):
    shop.take()
    snapshot.expire(shop.store, Config())
    assert snapshots.listing(shop.store)
    snapshot.expire(shop.store, excluding(shop.path.parent))
    assert not snapshots.listing(shop.store) and not list(vault.root().iterdir())


def test_excluding_a_subfolder_deletes_the_work_in_it(shop):
    shop.write("clients/acme.md", "hush-hush\n")
    shop.take()
    shop.config = excluding(shop.path / "clients")
    shop.write("cart.py", "changed\n")
    task = shop.say("commit", snap=True)
    snapshot.expire(shop.store, shop.config)
    assert "hush-hush" not in kept(shop)
    assert shop.replay(task, "git status -s") == " M cart.py"


@pytest.mark.parametrize("when", ["before", "after"])
def test_an_excluded_subfolders_commits_are_not_held(shop, when):
    shop.sh("git checkout -qb feature")
    shop.commit("Notes", {"clients/acme.md": "hush-hush\n", "cart.py": "changed\n"})
    snapshot.take(shop.store, excluding(shop.path / "clients") if when == "before" else Config(), shop.path)
    if when == "after":
        snapshot.expire(shop.store, excluding(shop.path / "clients"))
    assert "changed" in kept(shop) and "hush-hush" not in kept(shop) and "acme" not in kept(shop)


@pytest.mark.parametrize("snap", [True, False])
def test_an_excluded_subfolder_is_not_checked_out(shop, snap):
    shop.commit("Notes", {"clients/acme.md": "hush-hush\n"})
    shop.config = excluding(shop.path / "clients")
    commands = (
        "git status -s; grep -r hush .; ls; echo a >> cart.py; git add -A; git commit -qm A; git diff --name-only @^"
    )
    assert shop.replay(shop.say("go on", snap=snap), commands) == "cart.py\ndocs\ncart.py"


def test_the_oldest_go_when_there_is_no_room(shop, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_BYTES", 100_000)
    monkeypatch.setattr(vault, "MAX_PACKS", 3)
    for _ in range(6):
        (shop.path / "noise").write_bytes(os.urandom(30_000))
        task = shop.say("commit", snap=True)
        assert vault.size(vault.root()) <= 100_000
    assert 0 < len(snapshots.listing(shop.store)) < 4
    assert shop.rebuilt(task) == picture(shop.path)


def test_old_snapshots_expire(shop):
    shop.write("old.md", "long-ago\n")
    snapshot.take(shop.store, Config(), shop.path, at=shop.clock.now() - snapshot.KEEP_DAYS * 86400)
    shop.sh("rm old.md")
    task = shop.say("go on", snap=True)
    shop.workspaces().sweep()
    assert "long-ago" not in kept(shop) and shop.assess(task).grade == "exact"


def test_a_linked_worktree_that_was_removed(shop):
    shop.sh("git worktree add -q -b side ../side")
    side = shop.at(shop.path.parent / "side" / "docs")
    side.write("guide.md", "changed\n")
    truth, task = picture(side.path.parent), side.say("commit", snap=True)
    shop.sh("git worktree remove --force ../side && git branch -qD side")
    assert side.rebuilt(task) == truth
    assert side.replay(task, "git rev-parse --show-prefix") == "docs/"


def test_a_submodule(shop, home):
    library = shop.at(home / "library").start()
    shop.sh(f"git -c protocol.file.allow=always submodule -q add {library.path} vendor && git commit -qm Vendor")
    vendor = shop.at(shop.path / "vendor")
    vendor.commit("Newer", {"cart.py": "newer\n"})
    task = shop.say("commit", snap=True)
    later = vendor.commit("Later", {"cart.py": "later\n"})
    assert shop.replay(task, "git status -s && cat vendor/cart.py") == " M vendor\nnewer"
    assert shop.replay(task, f"git -C vendor cat-file -e {later} || echo unreadable") == "unreadable"


@pytest.mark.parametrize("snap", [True, False])
@pytest.mark.parametrize("kind", ["unborn", "shallow", "sha256", "sparse"])
def test_unusual_repositories(shop, home, kind, snap):
    other = Scene(shop.store, home / "other", shop.clock)
    shop.commit("Second", {"more.py": "more\n"})
    if kind == "sha256":
        other.start("--object-format=sha256")
    else:
        clone = f"git clone -q --depth=1 file://{shop.path} ."
        sparse = f"{clone} && git sparse-checkout set --sparse-index src"
        other.sh({"unborn": "git init -q -b main", "shallow": clone, "sparse": sparse}[kind])
    other.write("new.py", "new\n")
    task = other.say("commit", snap=snap)
    other.bash("git add -A && git commit -m New")
    assert other.replay(task, "git status -s") == "?? new.py"
    assert other.assess(task) == Fidelity("exact")
    other.replay(task, "git add -A && git commit -m New && git push origin HEAD && git fsck")


def test_a_late_snapshot_has_the_turns_edits_taken_back(shop):
    shop.write("by-hand.md", "idea\n")
    truth, task = picture(shop.path), shop.say("change it")
    shop.edit("cart.py", "two", "deux")
    shop.edit("new.py", "", "new\n")
    shop.clock.sleep(1)
    shop.take()
    assert shop.rebuilt(task) == truth


def test_a_snapshot_after_a_shell_command_is_not_the_turns(shop):
    shop.write("by-hand.md", "idea\n")
    shop.take()
    truth, task = picture(shop.path), shop.say("fix it")
    shop.bash("echo the-answer > cart.py")
    shop.clock.sleep(1)
    shop.take()
    assert (shop.rebuilt(task), shop.assess(task).grade) == (truth, "unverified")


def test_a_hooks_snapshot_just_before_the_prompt_is_exact(shop):
    shop.write("by-hand.md", "idea\n")
    shop.take()
    task = shop.say("commit", at=shop.clock.now() + 0.3)
    assert (shop.rebuilt(task), shop.assess(task)) == (picture(shop.path), Fidelity("exact"))


def test_the_plain_text_of_an_encrypted_file_is_not_kept(shop):
    shop.sh("git config filter.git-crypt.clean 'tr a-z n-za-m' && git config filter.git-crypt.smudge 'tr a-z n-za-m'")
    shop.commit("Encrypt", {".gitattributes": "prod.yml filter=git-crypt\n", "prod.yml": "hush-hush\n"})
    shop.sh("echo more >> prod.yml && echo more >> cart.py")
    assert shop.replay(shop.say("commit", snap=True), "git status -s") == " M cart.py"
    assert "hush-hush" not in kept(shop)


def test_a_partial_clone_is_never_made_to_fetch(shop, home):
    shop.commit("Second", {"cart.py": "second\n"})
    shop.sh("git config uploadpack.allowFilter true")
    other = shop.at(home / "other")
    old = other.say("explain it", at=shop.clock.now() - 8)
    other.sh(f"git clone -q --filter=blob:none file://{shop.path} .")
    before, new = every_byte(other.path), other.say("explain it", snap=True)
    assert other.rebuilt(new) == picture(other.path)
    assert "partial clone" in other.assess(old).set_aside
    assert every_byte(other.path) == before


def test_snapshots_of_a_repository_that_is_gone_do_not_stop_a_sweep(shop):
    snapshot.take(shop.store, Config(), shop.path, at=1)
    shop.diverge()
    task = shop.say("go on", snap=True)
    shutil.rmtree(shop.path)
    shop.workspaces().sweep()
    assert not snapshots.listing(shop.store) and shop.assess(task).set_aside == "its folder is gone"

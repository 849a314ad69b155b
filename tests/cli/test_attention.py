"""Attention, seen and the headline, as scripts meet them."""

import json
import random
import subprocess
import time

import pytest

from support.commands import waiting_for
from support.multiplexers import Terminal
from support.processes import freeze, until
from support.session import iso, millis


def attention(user):
    return [(row["name"], row["attention"], row["seen"]) for row in user.rows()]


def test_seen_changes_the_headline_and_never_the_state(user):
    user.run("install", "--no-desktop")
    old, new = user.session("old", "waiting"), user.session("new", "waiting")
    busy = user.session("busy", "busy")
    bar = user.watch(flag="--waybar")
    assert user.board()["headline"] == {"key": old.key, "others": 1, "icon": "waiting", "unread": 0}
    assert user.run("seen", "old").stdout == "Marked old as seen\n"
    assert attention(user) == [("new", "information", False), ("old", "none", True), ("busy", "none", False)]
    assert (user.board()["headline"], user.board()["others"]) == (
        {"key": new.key, "others": 0, "icon": "waiting", "unread": 0},
        1,
    )
    assert "waiting (finished)" in user.run("wait", "old").stdout
    user.run("seen", "new")
    until(lambda: bar.boards[-1]["text"], "○ busy")
    busy.kill()
    until(lambda: (bar.boards[-1]["text"], bar.boards[-1]["class"]), ("◌", "idle"))
    user.run("seen", "--undo", "old", "new")
    until(lambda: bar.boards[-1]["text"], "● old +1")


def test_seen_covers_one_episode_and_no_prompt(user, bus):
    user.run("install")
    session = user.session("api", "waiting")
    [first] = until(lambda: bus.get("Sessions"))
    bus.helper("Seen", "a(ss)b", [(session.key, first["episode"])], False)
    until(lambda: bus.get("Headline"), {})
    bus.kill_helper()
    assert bus.get("Sessions")[0]["seen"]

    session.show("waiting")
    until(lambda: bus.get("Headline"), {"key": session.key, "others": 0, "icon": "waiting", "unread": 0})
    bus.helper("Seen", "a(ss)b", [(session.key, first["episode"])], False)
    assert attention(user) == [("api", "information", False)]
    session.show("blocked")
    assert "prompt open" in user.run("seen", "api").stdout
    assert attention(user) == [("api", "action", False)]


def test_a_dismissed_row_keeps_its_age_its_place_and_its_prompt(user):
    user.session("asks").show("blocked", 30)
    user.session("done").show("waiting", 60)
    ages = {row["name"]: row["age_from"] for row in user.rows()}
    user.run("dismiss", "asks")
    user.run("dismiss", "done")
    assert [(row["name"], row["age_from"]) for row in user.rows()] == [(name, ages[name]) for name in ("done", "asks")]
    assert "still at a prompt" in user.run("status").stdout.splitlines()[2]


def test_the_last_line_is_shown_only_when_asked_for_and_never_stored(user, bus):
    user.run("install")
    session = user.session("api", "busy").hook("UserPromptSubmit")
    reply = "Rebased.\n\nShall I force-push?"
    session.write("assistant", reply).hook("Stop", last_assistant_message=reply).register("idle")
    bus.shows(("api", "waiting", "finished"))
    assert "detail" not in bus.get("Sessions")[0]
    bus.helper("Configure", "a{sv}", {"show-last-line": ("b", True)})
    until(lambda: bus.get("Sessions")[0].get("detail"), "Shall I force-push?")
    assert not [path for path in user.state.rglob("*") if path.is_file() and "force-push" in path.read_text()]


def test_sessions_are_told_apart_and_found_by_what_a_person_knows(user):
    first = user.session("api", "waiting").write("ai-title", aiTitle="Fix refunds")
    user.session("api", "waiting").write("ai-title", aiTitle="Add invoices")
    web = user.session("web", "waiting")
    assert [row["name"] for row in user.rows()] == ["api (Fix refunds)", "api (Add invoices)", "web"]
    for word, session in [("Fix refunds", first), (str(first.pid), first), (".", web), ("../web/", web)]:
        assert json.loads(user.run("wait", "--json", word, cwd=web.cwd).stdout)["key"] == session.key


def test_a_worktree_goes_by_what_sets_it_apart(user):
    (user.home / "billing-api/.git/worktrees/w").mkdir(parents=True)
    (user.home / "billing-api/.git/worktrees/w/commondir").write_text("../..\n")
    user.session("billing-api", "waiting")
    worktree = user.session("billing-api-refunds", "waiting")
    (worktree.cwd / ".git").write_text(f"gitdir: {user.home}/billing-api/.git/worktrees/w\n")
    assert [row["name"] for row in user.rows()] == ["billing-api", "billing-api (refunds)"]
    for word in ("refunds", "billing-api-refunds"):
        assert json.loads(user.run("wait", "--json", word).stdout)["key"] == worktree.key


def test_invisible_and_stacked_characters_make_no_blank_twin_or_smear(user):
    for name in ["\u200b\u2060", "\u3164", "caf\u00e9", "cafe\u0301", "caf\u200b\u00e9", "z" + "\u0301" * 80]:
        user.session().register(name=name, nameSource="user").show("waiting")
    names = [row["name"] for row in user.rows()]
    assert [name.split(" (")[0] for name in names[:2]] == ["project", "project"]
    assert all(" (" in name for name in names[:5]) and len(names[5]) < 8


def test_status_gives_the_command_the_room_at_80_columns_and_a_pipe_everything(user):
    command, title = "cargo test --workspace --release -- --include-ignored", "Fix the rounding of refunds in invoices"
    user.session("billing-api").show("blocked", detail=command).write("ai-title", aiTitle=title)
    terminal = Terminal(user, user.binary, "status", columns=80, env={"NO_COLOR": "1"})
    terminal.reader.join()
    text = terminal.output.decode()
    [line] = text.splitlines()
    assert command[:40] in line and len(line) == 80
    assert all(part in user.run("status").stdout for part in (command, title))


def test_ctrl_z_dates_from_when_it_was_noticed(user):
    session = user.session().show("waiting", 60)
    before = iso(millis())
    freeze(session.pid)
    until(user.states, [("project", "waiting", "suspended")])
    assert user.rows()[0]["since"] > before


def test_send_then_wait_never_returns_the_wrong_turn(user):
    """Five sessions take twenty turns each. Some are over before `wait` has started, and some start late."""
    dice = random.Random(1)
    sessions = [user.session(f"p{index}", "waiting") for index in range(5)]
    for turn in range(20):
        waits = []
        for session in sessions:
            time.sleep(0.002)
            sent = f"{time.time():.6f}"
            is_instant = dice.random() < 0.3
            if is_instant:
                session.show("busy").show("waiting")
            command = [user.binary, "wait", session.cwd.name, "--since", sent, "--json", "--timeout", "30s"]
            waits.append((session, is_instant, user.spawn(*command, stdout=subprocess.PIPE)))
        for session, is_instant, _ in waits:
            if not is_instant:
                time.sleep(dice.choice([0, 0, 0.1]))
                session.show("busy")
                time.sleep(dice.choice([0, 0, 0.25]))
                session.show("waiting")
        for session, _, wait in waits:
            row = json.loads(wait.communicate()[0])
            assert (wait.returncode, row["episode"] >= iso(session.entry["promptedAt"])) == (0, True), turn


def test_a_message_that_the_registry_has_yet_to_show_ends_no_wait(user):
    session = user.session("docs").show("waiting", 1)
    sent = f"{time.time() - 1:.6f}"
    session.write("user", "go on")
    assert user.run("wait", "docs", "--since", sent, "--timeout", "0", check=False).returncode == 124
    session.register("idle")
    assert "interrupted" in user.run("wait", "docs", "--since", sent, "--timeout", "15s").stdout


def test_next_waits_for_the_session_to_appear_and_for_a_failure(user):
    user.session("early", "failed")
    wait = user.spawn(user.binary, "wait", "--next", "--for", "failed", "late", stdout=subprocess.PIPE, text=True)
    assert user.run("wait", "--next", "--timeout", "0", check=False).returncode == 124
    session = user.session("late", "blocked")
    assert user.run("wait", "late", "--for", "failed", "--timeout", "0", check=False).returncode == 124
    session.show("failed")
    assert "blocked (rate_limit)" in wait.communicate(timeout=15)[0]


def test_a_run_that_ends_before_it_has_a_row_is_not_waited_for(user):
    run = user.spawn("sleep", "infinity")
    wait = user.spawn(user.binary, "wait", "--next", str(run.pid))
    run.kill()
    assert wait.wait(timeout=15) == 3


def test_wait_ends_when_a_parked_sessions_job_never_turns_up(user):
    session = user.session("api", "busy")
    wait = waiting_for(user, "api")
    session.register(parkedJobId="0123abcd")
    assert wait.wait(timeout=30) == 3


@pytest.mark.parametrize("words", [["--since", "yesterday"], ["--since", "nan"], ["--for", "done"]])
def test_a_bad_time_or_state_is_a_usage_error(user, words):
    result = user.run("wait", *words, check=False)
    assert result.returncode == 2 and "expected" in result.stderr


def test_a_mark_stays_as_long_as_its_session_does(user):
    session = user.session("old", "waiting")
    user.run("seen", "old")
    file = user.kept / "seen.json"
    stored = json.loads(file.read_text())
    later = stored["sessions"][session.key]["at"] + 1
    stored["sessions"] |= {f"ended-{number}": {"episode": later, "at": later} for number in range(511)}
    file.write_text(json.dumps(stored))
    user.session("new", "waiting")
    user.run("seen", "new")
    assert user.board()["wanting"] == 0


def test_a_tick_clears_nothing_that_is_unread_and_raises_no_new_call(user):
    session, again = user.session("api").hook("UserPromptSubmit", prompt="go"), [{"prompt": "poll"}]

    def tick():
        session.hook("UserPromptSubmit", prompt="poll").hook("Stop", session_crons=again)
        [row] = user.rows()
        return row["reason"], row["attention"]

    session.hook("Stop", session_crons=again)
    assert [tick(), tick()] == [("finished", "information")] * 2
    user.run("seen", "api")
    assert tick() == ("scheduled", "none")

"""`status`, `watch`, `wait`, `dismiss` and `explain`, as a person or a script uses them."""

import json
import re
import subprocess
import unicodedata
from xml.etree import ElementTree

import pytest

from support.commands import waiting_for
from support.hostile import TITLES
from support.multiplexers import Terminal
from support.processes import until
from support.session import millis


def on_a_terminal(user, *arguments, **options):
    terminal = Terminal(user, user.binary, *arguments, **options)
    terminal.reader.join(10)
    return terminal.output.decode()


def width(text):
    return sum(2 if unicodedata.east_asian_width(char) == "W" else 1 for char in text)


def test_status_is_an_aligned_table_also_with_wide_characters(user):
    sessions = [user.session("請求書", "blocked"), user.session("web").show("waiting", 65)]
    heading, *lines = user.run("status").stdout.splitlines()
    assert [width(line[: line.index(session.id[:8])]) for line, session in zip(lines, sessions, strict=True)] == [
        heading.index("ID")
    ] * 2
    assert "blocked (permission)" in lines[0] and "cargo test" in lines[0] and "1 h 5 min" in lines[1]


def test_colour_is_for_a_terminal_without_no_color(user):
    user.session(state="blocked")
    assert "\033[" in on_a_terminal(user, "status")
    assert "\033" not in on_a_terminal(user, "status", env={"NO_COLOR": "1"}) + user.run("status").stdout


def test_a_table_fits_its_terminal(user):
    user.session().register(name="t" * 150, nameSource="auto").show("blocked", detail="x" * 150)
    assert max(map(width, on_a_terminal(user, "status", env={"NO_COLOR": "1"}, columns=80).splitlines())) == 80


@pytest.mark.parametrize(("title", "shown"), TITLES, ids=range(len(TITLES)))
def test_a_hostile_title_is_harmless_text(user, title, shown):
    user.run("install", "--no-desktop")
    user.session().register(name=title, nameSource="user").show("blocked", detail=title)
    [row] = user.rows()
    detail = shown.replace("one two", "one ↵ two").replace("x" * 199 + "…", "x" * 133 + "…" + "x" * 66)
    assert [row["name"], row["title"], row["detail"]] == [shown, shown, detail]
    _heading, line = user.run("status").stdout.splitlines()
    assert shown in line and not re.search(r"[\x00-\x1f\x7f-\x9f]", line)
    module = user.watch(flag="--waybar").boards[0]
    text = without_markup(module["text"])
    assert text == f"◉ {shown}" or (width(shown) > 24 and f"◉ {shown}".startswith(text.removesuffix("…")))
    assert width(text) <= 26 and without_markup(module["tooltip"]).startswith(text.removesuffix("…"))


def test_waybar_gets_the_panels_words_and_the_state_as_its_class(user):
    user.run("install", "--no-desktop")
    watch = user.watch(flag="--waybar")
    assert watch.boards[0] == {"text": "◌", "tooltip": "", "alt": "idle", "class": "idle"}
    for name in "ab":
        user.session(name, "waiting")
    until(lambda: (watch.boards[-1]["text"], watch.boards[-1]["class"]), ("● a +1", "waiting"))


def test_a_bar_counts_the_replies_behind_a_failure_and_an_idle_one_jumps_nowhere(user):
    user.run("install", "--no-desktop")
    user.session("rested", "idle")
    assert user.run("focus", "--unless-idle").stdout == ""
    watch = user.watch(flag="--waybar")
    user.session("api", "failed"), user.session("web", "waiting")
    until(lambda: (watch.boards[-1]["text"], watch.boards[-1]["class"]), ("! api ● 1", ["blocked", "failed"]))
    assert re.fullmatch(r"● web: Finished · since \d\d:\d\d", watch.boards[-1]["tooltip"].splitlines()[1])


def test_on_a_terminal_a_session_has_one_line_in_words_and_by_the_users_clock(user):
    user.session("api").register(name="Fix it", nameSource="auto").show("blocked", 3)
    user.session("web").show("waiting", 12)
    user.run("snooze", "web")
    first, second = on_a_terminal(user, "status", env={"NO_COLOR": "1", "LC_TIME": "en_US.UTF-8"}).splitlines()
    assert first == "◉ api   3 min  Wants to run: cargo test · Fix it"
    assert re.fullmatch(r"● web  12 min  Snoozed until .*\d:\d\d [AP]M · Finished", second)


def test_the_help_fits_and_the_man_page_has_every_flag_without_a_desktop_too(user):
    user.run("install", "--no-desktop")
    page = (user.home / ".local/share/man/man1/claude-code-status.1").read_text().replace("\\-", "-")
    overview = user.run("--help").stdout
    listed = re.findall(r"^  ([a-z]+)  +[A-Z]", overview, re.MULTILINE)
    assert set(re.findall(r"^\.SS (\w+)$", page, re.MULTILINE)) - set(listed) == {"serve", "hook", "daemon"}
    for text in [overview, *(user.run(*words.split(), "--help").stdout for words in [*listed, "machine add"])]:
        assert max(map(len, text.splitlines())) <= 80
        assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in page and flag != "--version"] == []
    assert "tmux" in overview


def test_watch_redraws_on_a_terminal_and_prints_lines_into_a_pipe(user):
    session = user.session(state="busy")
    terminal, piped = (
        Terminal(user, user.binary, "watch"),
        user.spawn(user.binary, "watch", stdout=subprocess.PIPE, text=True),
    )
    assert piped.stdout.readline() == "project: busy\n"
    until(lambda: b"Working" in terminal.output)
    session.show("waiting")
    assert piped.stdout.readline() == "project: waiting (finished)\n"
    until(lambda: b"Finished" in terminal.output.rsplit(b"\033[H\033[J", 1)[1])


@pytest.mark.parametrize(
    "pipeline", ['"$0" watch --json | head -n 1', '"$0" status | true', '"$0" completions zsh | true']
)
def test_a_closed_pipe_ends_quietly(user, pipeline):
    user.session(state="busy")
    assert user.call("bash", "-o", "pipefail", "-c", pipeline, user.binary).stderr == ""


@pytest.mark.parametrize(("ending", "printed"), [("waiting", "waiting (finished)"), ("failed", "blocked (rate_limit)")])
def test_wait_tells_a_failure_from_a_finished_turn(user, ending, printed):
    session = user.session(state="busy")
    user.session("other", "waiting")
    process = waiting_for(user, "project")
    session.show(ending)
    assert printed in process.communicate(timeout=10)[0] and process.returncode == 0


def test_wait_goes_on_through_a_retry_and_a_queued_message(user):
    session = user.session().hook("UserPromptSubmit").write("user", "first")
    request = {"querySource": "repl_main_thread"}
    session.write("api-request", **request)
    process = waiting_for(user, "--json")
    session.write("system", subtype="api_error").write("api-request", **request)
    session.hook("UserPromptSubmit", prompt="second").write("assistant", "First answer.").hook("Stop")
    assert user.run("wait", "--timeout", "500ms", check=False).returncode == 124
    session.write("system", subtype="turn_duration").write("user", "second").write("api-request", **request)
    assert user.run("wait", "--timeout", "0.5", check=False).returncode == 124 and process.poll() is None
    session.write("assistant", "Second answer.").hook("Stop").write("system", subtype="turn_duration")
    assert json.loads(process.communicate(timeout=10)[0])["reason"] == "finished"


def test_wait_exits_as_the_contract_says(user):
    session = user.session(state="busy")
    assert user.run("wait", "--for", "idle,busy", "--timeout", "0").returncode == 0
    assert [
        user.run("wait", *words, check=False).returncode for words in (["--for", "done"], ["--timeout", "soon"])
    ] == [2, 2]
    process = waiting_for(user, session.id[:6])
    session.kill()
    assert process.wait(10) == 3


@pytest.mark.parametrize("command", ["wait", "focus", "seen", "dismiss", "explain"])
def test_an_unknown_or_ambiguous_session_lists_the_candidates(user, command):
    twins, other = [user.session("twin", "waiting") for _ in range(2)], user.session("other", "busy")
    ambiguous, unknown = (user.run(command, word, check=False) for word in ("twin", "nobody"))
    assert (ambiguous.returncode, unknown.returncode) == (1, 1)
    assert [each.key in ambiguous.stderr for each in [*twins, other]] == [True, True, False]
    assert all(each.key in unknown.stderr for each in [*twins, other])


def test_a_dismissal_is_shared_can_be_undone_and_ends_with_the_next_need(user):
    session, watch = user.session().show("waiting", 1), user.watch()
    since = watch.rows[0]["since"]
    user.run("dismiss", session.key)
    watch.shows(("project", "idle", "dismissed"))
    user.run("dismiss", "--undo", session.id)
    assert watch.shows(("project", "waiting", "finished"))[0]["since"] == since
    user.run("dismiss", "project")
    session.show("blocked")
    watch.shows(("project", "blocked", "permission"))


def test_dismissing_in_bulk_spares_the_prompts(user):
    for state in ("failed", "blocked", "waiting", "busy"):
        user.session(state, state)
    assert user.run("dismiss", "--failed").stdout == "Dismissed failed\n"
    assert user.run("dismiss", "--finished").stdout == "Dismissed waiting\n"
    assert [row[:2] for row in user.states()][:2] == [("blocked", "blocked"), ("busy", "busy")]
    assert "only a blocked or waiting session" in user.run("dismiss", "busy", check=False).stderr


def test_explain_gives_each_witness_and_no_session_text(user):
    session = user.session().register(name="secret title", nameSource="auto").show("blocked", detail="secret command")
    session.hook("PermissionRequest", tool_name="Bash", tool_input={"command": "secret command"})
    user.session("spare", "idle").register(spare=True)
    text = user.run("explain").stdout
    for line in (
        "decided by +registry",
        "process +running",
        "registry +a prompt is open",
        r"hook .*permission \(Bash\)",
        "transcript +working",
        "no row .*spare",
    ):
        assert re.search(line, text), text
    assert "secret" not in text


def test_the_manual_and_the_completions_know_every_command(user):
    user.run("install")
    manual = user.call("man", "-l", user.home / ".local/share/man/man1/claude-code-status.1")
    assert manual.stderr == ""
    assert all(word in manual.stdout for word in ("EXAMPLES", "FILES", "Super+Alt+J"))
    completion = '. <("$0" completions bash); COMP_WORDS=(x ""); COMP_CWORD=1; $(complete -p claude-code-status | grep -o "_[^ ]*") x "" x; echo "${COMPREPLY[*]}"'
    offered = user.call("bash", "-c", completion.replace("x ", "claude-code-status "), user.binary).stdout.split()
    for command in [
        "install",
        "uninstall",
        "doctor",
        "status",
        "watch",
        "wait",
        "focus",
        "back",
        "seen",
        "dismiss",
        "explain",
    ]:
        assert f"claude-code-status {command}" in manual.stdout and command in offered


def test_wait_and_the_last_turn_follow_a_session_into_the_background(user):
    session = user.session(state="busy")
    process = waiting_for(user, "project")
    session.register(parkedJobId="job1")
    until(user.rows, [])
    session.write("assistant", "API Error", isApiErrorMessage=True)
    user.session().register("idle", kind="bg", jobId="job1", startedAt=millis()).hook("SessionStart", source="fork")
    assert "blocked (error)" in process.communicate(timeout=10)[0]


def without_markup(text):
    """Pango's markup is XML. This has only the text before any tag."""
    return ElementTree.fromstring(f"<markup>{text}</markup>").text

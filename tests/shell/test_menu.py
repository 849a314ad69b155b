"""The menu, with real clicks and keys."""

import json
import re
from datetime import datetime

import pytest

from support.desktop import BUTTON, ROWS, module
from support.places import TESTS
from support.processes import kill, until
from support.session import millis

FOCUSED = "global.stage.get_key_focus().accessible_name"


def test_rows_say_what_is_wanted(panel, user):
    user.session("run").register(name="Fix the race", nameSource="auto").show("blocked", 12)
    user.session("edit").show("blocked", 11, "/src/a.rs", "Edit")
    user.session("ask").show("blocked", 10, "Which?", "AskUserQuestion")
    limited = {"isApiErrorMessage": True, "error": "rate_limit", "quotaLimits": {"resetsAt": 4_102_477_200}}
    user.session("limit").show("failed", 9).write("assistant", "Limit", 9, **limited)
    user.session("server").show("waiting", 8).register("shell", 8)
    user.session("slow").show("busy", 14)
    user.session("job").register(kind="bg", jobId="j").show("busy", 3)
    until(lambda: len(panel.bus.get("Sessions")), 7)
    panel.open_menu()
    until(panel.rows, [
        ["run", "Fix the race", "12 min", "Wants to run: cargo test"],
        ["edit", "11 min", "Wants to edit: /src/a.rs"],
        ["ask", "10 min", "Asks: Which?"],
        ["limit", "9 min", "Usage limit reached, resets Fri 09:00"],
        ["server", "8 min", "Finished, with a shell still running"],
        ["slow", "14 min", "No activity for 14 min"],
        ["job", "3 min", "Working", " · background session, no terminal attached"],
    ])  # fmt: skip


def test_the_menu_has_the_sentences_of_the_other_front_ends(panel):
    for line in (TESTS / "snapshots/sentences.jsonl").read_text().splitlines():
        snapshot = json.loads(line)
        row = {name: value for name, value in snapshot["row"].items() if value is not None}
        assert snapshot["sentences"] == panel.js(f"""
            const words = {module("panel/words.js")};
            rig.wrap(Date, 'now', () => {snapshot["now"]});
            return [false, true].map(hideDetails => words.wanted({json.dumps(row)}, hideDetails));""")


def test_marks_and_their_undo_by_click_and_by_key_and_across_a_restart(panel, user):
    user.session("first").show("waiting", 2)
    user.session("second").show("waiting", 1)
    panel.shows("waiting", "first", "+1")
    panel.open_menu()
    panel.click_mark("first", "Mark first as seen")
    panel.shows("waiting", "second")
    panel.click("Mark first as unseen")
    panel.shows("waiting", "first", "+1")
    panel.keys("Escape", "super+shift+j")
    assert panel.js(FOCUSED).startswith("Waiting: first, 2 min. Finished")
    panel.keys("Down", "Delete")
    panel.shows("waiting", "first")
    panel.keys("Delete")
    panel.shows("waiting", "first", "+1")
    panel.keys("Up", "Delete", "Escape")
    panel.shows("waiting", "second")

    killed = panel.bus.helper_pid()
    kill(killed)
    until(lambda: panel.bus.helper_pid() not in (None, killed))
    panel.shows("waiting", "second")


def test_one_action_marks_all_as_seen_and_the_panel_counts_the_replies_behind_a_prompt(panel, user):
    for index in range(3):
        user.session(f"failed{index}").show("failed", 9 - index)
    user.session("prompt", "blocked")
    user.session("done", "waiting")
    counts = f"""rig.descendants({BUTTON}).filter(actor => actor.mapped && actor.style_class === 'claude-status-count')
        .map(actor => actor.last_child.text)"""
    panel.shows("blocked", "prompt", "+3")
    panel.until(counts, ["1"])
    panel.open_menu()
    panel.click("Mark All as Seen")
    panel.shows("blocked", "prompt")
    panel.until(counts, [])
    panel.click("Undo Marking 4 as Seen")
    panel.shows("blocked", "prompt", "+3")


def test_the_menu_opens_on_the_headline_and_each_snooze_ends_by_the_users_clock(panel, user):
    user.call("gsettings", "set", "org.gnome.desktop.interface", "clock-format", "12h")
    for name, minutes in [("first", 3), ("second", 2), ("third", 1)]:
        user.session(name).show("blocked" if name == "first" else "waiting", minutes)
    for name, key in [("first", "z"), ("second", "h"), ("third", "t")]:
        until(lambda: panel.indicator()[1:2], [name])
        panel.open_menu_by_key()
        panel.keys(key, "Escape")
    panel.shows("idle")
    panel.open_menu()
    said = [row[-1] for row in until(panel.rows)]
    assert all(re.match(r"Snoozed until (\w+ )?\d+:\d\d [AP]M", text) for text in said) and "9:00 AM" in said[2]
    first, second, _ = (datetime.fromisoformat(row["snoozed_until"]) for row in user.rows())
    assert round((second - first).total_seconds() / 300) == 9


def test_sessions_of_one_project_are_named_by_what_tells_them_apart(panel, user):
    for title in ("Fix the refund race", "Explain the ledger schema"):
        user.session("payments-platform").register(name=title, nameSource="auto").show("waiting", len(title))
    panel.shows("waiting", "Explain the ledger schema", "+1")
    panel.open_menu()
    until(lambda: panel.rows()[1][:2], ["Fix the refund race", "payments-platform"])


def test_rows_do_not_move_while_the_menu_is_open(panel, user):
    first, second = user.session("a-long-first-name").show("waiting", 1), user.session("second", "busy")
    until(lambda: len(panel.bus.get("Sessions")), 2)
    panel.open_menu()
    panel.until(f"{ROWS}.length === 2 && {ROWS}.every(row => row.has_allocation())")
    corners = f"{ROWS}.slice(0, 2).map(row => [...row.get_transformed_position(), row.height])"
    before = panel.js(corners)
    second.show("blocked")
    first.kill()
    user.session("new").show("blocked", 5)
    until(
        lambda: [(row[0], row[-1]) for row in panel.rows()],
        [("a-long-first-name", "Ended"), ("second", "Wants to run: cargo test"), ("new", "Wants to run: cargo test")],
    )
    panel.until(f"{ROWS}.every(row => row.has_allocation())")
    assert panel.js(corners) == before
    panel.keys("Escape")
    panel.open_menu()
    assert [row[0] for row in panel.rows()] == ["new", "second"]


def test_an_age_ticks_while_it_is_visible(panel, user):
    user.session().register("busy", statusUpdatedAt=millis(1) + 5000)
    panel.shows("busy", "project")
    panel.open_menu()
    until(panel.rows, [["project", "1 min", "Working"]])


def test_a_long_list_scrolls_by_wheel_and_by_keyboard(panel, user):
    for index in range(20):
        user.session(f"p{index}").show("waiting", 50 - index)
    panel.shows("waiting", "p0", "+19")
    last_shows = f"""const [row, view] = [{ROWS}.at(-1), {ROWS}[0].get_parent().get_parent()].map(a => a.get_transformed_extents());
        return row.get_y() + row.get_height() <= view.get_y() + view.get_height() + 1"""
    panel.open_menu()
    assert not panel.js(last_shows) and panel.js(
        "rig.find('Settings').get_transformed_position()[1] < global.stage.height"
    )
    panel.js(f"const {{x, y}} = {ROWS}[2].get_transformed_extents().get_center(); await rig.scrollAt(x, y, 40)")
    panel.until(last_shows)
    panel.keys("Escape")
    panel.js("rig.scrollAt(100, 400, 0)")
    panel.keys("super+shift+j")
    assert not panel.js(last_shows)
    panel.keys(*["Down"] * 19)
    assert "p19" in panel.js(FOCUSED)
    panel.until(last_shows)


def test_a_row_that_leads_nowhere_is_inert_and_looks_it(panel, user):
    user.session(state="waiting")
    panel.shows("waiting", "project")
    panel.click_row("project")
    assert panel.js(f"[{BUTTON}.menu.isOpen, {ROWS}[0].has_style_class_name('claude-status-inert')]") == [True, True]
    assert panel.js(f"{ROWS}[0].accessible_name").endswith("Cannot be jumped to")
    panel.keys("super+j")
    until(panel.toast, "A session needs you, but it has no terminal here")


def test_the_shortcut_opens_the_menu_of_a_hidden_indicator(desktop, user):
    user.run("install")
    desktop.setting("hide-when-empty", "true")
    desktop.log_in().shows()
    desktop.open_menu_by_key()
    assert "No Claude Code session" in until(desktop.menu)
    desktop.keys("Escape")
    desktop.shows()


@pytest.mark.gaps
def test_opened_by_its_key_it_starts_on_the_first_row_wherever_the_pointer_rests(panel, user):
    user.session("urgent", "blocked")
    for name in ("one", "two", "three"):
        user.session(name, "waiting")
    panel.shows("blocked", "urgent")
    selected = "rig.texts(global.stage.key_focus)[0]"
    point = "const {x, y} = rig.find('three').get_transformed_extents().get_center(); await rig.moveTo(x + %d, y);"
    panel.open_menu()
    panel.until(f"{point % 0} return {selected}", "three")
    panel.keys("Escape")
    panel.until(f"{BUTTON}.menu.isOpen", False)
    panel.open_menu_by_key()
    assert panel.js(f"await rig.sleep(1000); return {selected}") == "urgent"
    panel.until(f"{point % 9} return {selected}", "three")


def test_a_row_is_snoozed_by_its_key_and_woken_by_its_button(panel, user):
    user.session("asking", "blocked")
    user.session("slow").show("busy", 11)
    user.session("older").show("busy", 30).write("assistant", [{"type": "tool_use", "id": "t", "name": "Read"}])
    panel.shows("blocked", "asking")
    panel.open_menu_by_key()
    panel.keys("z")
    panel.shows("stalled", "slow", "+1")
    assert panel.rows()[0][-1].startswith("Snoozed until ") and panel.rows()[0][-1].endswith("cargo test")
    panel.click_mark("asking", "End the snooze of asking")
    panel.shows("blocked", "asking")

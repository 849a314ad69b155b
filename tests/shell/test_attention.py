"""The panel names what has not been seen, and the shortcuts lead there and back."""

import os
import signal

import pytest

from support.desktop import BUTTON, ROWS, UUID
from support.multiplexers import Tmux
from support.processes import freeze, until
from support.session import millis
from support.terminals import HELPER, REQUESTS


def tabs(terminals, *names):
    """Busy sessions in the tabs of one window. The focus is elsewhere."""
    terminals.window("gnome-terminal", names[0])
    for name in names[1:]:
        terminals.tab(name)
    terminals.activate(terminals.elsewhere)
    sessions = [terminals.session(name).show("busy") for name in names]
    terminals.desktop.bus.shows(*((name, "busy", None) for name in names))
    return sessions


def test_answers_that_are_read_leave_the_panel_and_back_returns(panel, terminals):
    names = [f"answer{index}" for index in range(6)]
    for session in tabs(terminals, *names):
        session.show("waiting")
    for index, name in enumerate(names):
        panel.shows("waiting", name, *([f"+{5 - index}"] if index < 5 else []))
        terminals.press("super+j", name)
    panel.shows("idle")
    panel.keys("super+j")
    until(panel.toast, "All caught up. No session needs you")
    panel.open_menu()
    assert [row[0] for row in panel.rows()] == names
    panel.keys("Escape")
    terminals.press("super+alt+j", "elsewhere")


def test_an_urgent_one_stands_out_among_yesterdays(panel, terminals, user):
    urgent, first = tabs(terminals, "urgent", "old0")
    first.show("waiting")
    for index in range(1, 10):
        user.session(f"old{index}").show("waiting", 20 * 60)
    user.run("seen", *(f"old{index}" for index in range(10)))
    panel.shows("busy", "urgent")
    urgent.show("waiting")
    panel.shows("waiting", "urgent")
    terminals.press("super+j", "urgent")


def test_the_shortcut_goes_to_the_headline_and_skips_the_pane_that_you_are_in(panel, terminals):
    first, second, asks = tabs(terminals, "first", "second", "asks")
    first.show("waiting")
    second.show("waiting")
    panel.shows("waiting", "first", "+1")
    terminals.press("super+j", "first")
    panel.shows("waiting", "second")
    asks.show("blocked")
    panel.shows("blocked", "asks")
    for name in ("asks", "second"):
        terminals.press("super+j", name)
    until(lambda: panel.bus.get("Wanting"), 1)
    terminals.press("super+j", "asks")
    panel.keys("super+j")
    until(panel.toast, "No other session needs you")

    # The round ends, and the user comes to the prompt by themselves.
    terminals.press("super+alt+j", "elsewhere")
    second.show("waiting")
    terminals.activate("global.display.list_all_windows().find(window => window.gtk_unique_bus_name)")
    panel.keys("alt+3")
    panel.shows("blocked", "asks")
    until(lambda: panel.bus.get("Sessions")[1]["attention"], "information")
    terminals.press("super+j", "second")
    terminals.press("super+alt+j", "asks")


def test_a_press_that_leads_nowhere_keeps_the_way_back(panel, terminals):
    answer, _other = tabs(terminals, "answer", "other")
    answer.show("waiting")
    panel.shows("waiting", "answer")
    terminals.press("super+j", "answer")
    panel.shows("busy", "other")
    panel.keys("alt+2")
    until(terminals.who_gets_keys, "other")
    panel.keys("super+j")
    until(panel.toast, "All caught up. No session needs you")
    terminals.press("super+alt+j", "elsewhere")


def test_a_press_during_a_check_for_seen_waits_for_its_turn_to_listen(panel, terminals):
    _back, front = tabs(terminals, "back", "front")
    front.show("waiting")
    panel.shows("waiting", "front")
    # The press comes as the check begins to listen, and the check is held up there.
    panel.js(f"""
        globalThis.listenings = [];
        rig.wrap({REQUESTS}, 'serve', async (serve, action, ...values) => {{
            const isListening = /^(listen|heard)/.test(action);
            if (isListening && listenings.push(action) === 1) {{
                await rig.key('super+j');
                await rig.sleep(900);
            }}
            return serve(action, ...values);
        }});""")
    terminals.activate("global.display.list_all_windows().find(window => window.gtk_unique_bus_name)")
    until(lambda: terminals.who_gets_keys() and panel.js("listenings.length >= 4"))
    assert panel.js("listenings")[:4] == ["listen-for-title", "heard"] * 2


def test_a_usage_limit_hides_no_prompt(panel, terminals):
    limited, asks = tabs(terminals, "limited", "asks")
    limit = {"isApiErrorMessage": True, "error": "rate_limit", "quotaLimits": {"resetsAt": millis(-120) // 1000}}
    limited.write("assistant", "Usage limit reached", **limit).register("idle")
    panel.shows("failed", "limited")
    asks.show("blocked")
    panel.shows("blocked", "asks", "+1")
    terminals.press("super+j", "asks")
    terminals.press("super+j", "limited")
    panel.shows("blocked", "asks")


def test_back_restores_the_pane_and_with_tracking_off_nothing_is_marked(panel, terminals, user):
    user.run("config", "track-seen", "false")
    until((user.kept / "settings.json").exists)
    tmux = Tmux(user)
    panes = [tmux.new_window(name) for name in ("home", "one", "two")]
    tmux("select-window", "-t", panes[0].pane)
    terminals.session("home").show("idle")
    terminals.window("foot", "home", [*tmux.command, "attach"])
    panel.shows("waiting", "one", "+1")
    for name in ("one", "two", "one"):
        terminals.press("super+j", name)
    assert "tmux pane" in user.run("back").stdout
    assert terminals.who_gets_keys() == "home"
    assert (panel.indicator(), panel.bus.get("Watching")) == (["waiting", "one", "+1"], 0)
    assert user.run("back", check=False).returncode == 1


def test_the_menus_keys(panel, terminals, user):
    command = "rsync -av " + "--exclude some/long/path " * 5 + "production:/srv"
    asks, *others = tabs(terminals, "asks", "one", "two")
    asks.show("blocked", detail=command)
    for session in others:
        session.show("waiting")
    panel.bus.shows(("asks", "blocked", "permission"), ("one", "waiting", "finished"), ("two", "waiting", "finished"))
    panel.open_menu_by_key()
    whole = (
        f"rig.descendants({ROWS}[0]).find(actor => actor.mapped && actor.clutter_text && actor.text.includes('rsync'))"
    )
    assert command in panel.js(f"{whole}.text") and not panel.js(f"{whole}.clutter_text.get_layout().is_ellipsized()")
    panel.shot("selected-row.png")
    panel.keys("End", "s")
    until(lambda: [row["seen"] for row in user.rows()], [False, False, True])
    panel.keys("s", "Home")
    until(lambda: [row["seen"] for row in user.rows()], [False] * 3)
    panel.keys("BackSpace", "Delete")
    until(lambda: panel.rows()[0][2].startswith("Dismissed, and still at a prompt"))
    terminals.press("3", "two")


def test_a_long_list_comes_in_pages(panel, user):
    for index in range(45):
        user.session(f"p{index}", "busy")
    panel.shows("busy", "p0", "+44")
    panel.open_menu()
    for label in ("25 More Sessions…", "5 More Sessions…"):
        panel.click(label)
    assert [row[0] for row in panel.rows()] == [f"p{index}" for index in range(45)]


def test_the_sound(panel, terminals, user):
    here, there = tabs(terminals, "here", "there")
    limited = [user.session(f"limited{index}", "busy") for index in range(2)]
    user.session("before", "waiting")
    panel.shows("waiting", "before")
    panel.js(f"""
        globalThis.sounds = globalThis.questions = globalThis.skippedMs = 0;
        rig.wrap(Meta.SoundPlayer.prototype, 'play_from_theme', () => sounds++);
        rig.wrap(Date, 'now', now => now() + skippedMs);
        rig.wrap({HELPER}, 'call', (call, ...values) => {{
            questions++;
            return call(...values).finally(() => setTimeout(() => questions--));
        }});""")

    def sounds_for(session, state):
        # Sessions that stop together make one sound, so the Shell's clock skips ahead.
        panel.js("sounds = 0, skippedMs += 4000")
        session.show(state)
        until(lambda: panel.indicator()[0] == state and (state != "waiting" or "+1" in panel.indicator()))
        panel.until("questions", 0)
        session.show("busy")
        panel.shows("waiting", "before")
        return panel.js("sounds")

    assert sounds_for(there, "waiting") == 0
    panel.js(f"Main.extensionManager.lookup('{UUID}').stateObj.getSettings().set_boolean('play-sound', true)")
    terminals.lands("here")
    assert panel.js("sounds") == 0
    assert [sounds_for(there, "waiting"), sounds_for(here, "blocked")] == [1, 0]
    assert [sounds_for(session, "failed") for session in limited] == [1, 0]
    panel.js("new Gio.Settings({schema_id: 'org.gnome.desktop.notifications'}).set_boolean('show-banners', false)")
    assert sounds_for(there, "blocked") == 0


def test_over_a_fullscreen_window_and_hidden_until_wanted(panel, terminals, user):
    session = user.session("api", "busy")
    panel.shows("busy", "api")
    panel.setting("hide-unless-wanted", "true")
    panel.shows()
    session.show("blocked")
    panel.shows("blocked", "api")
    panel.js(f"{terminals.elsewhere}.make_fullscreen()")
    panel.until("Boolean(rig.find('api'))", False)
    panel.setting("show-over-fullscreen", "true")
    panel.until("rig.find('api')?.get_transformed_position()[0] > global.stage.width * 0.9")
    assert terminals.who_gets_keys() == "elsewhere"
    panel.shot("fullscreen.png")
    session.show("busy")
    panel.until("Boolean(rig.find('api'))", False)


@pytest.mark.long
def test_a_helper_that_stops_answering_shows_as_broken(panel, user):
    user.session("api", "busy")
    panel.shows("busy", "api")
    helper = panel.bus.helper_pid()
    freeze(helper)
    panel.shows("broken", seconds=40)
    panel.open_menu()
    assert "The helper does not answer" in panel.menu()
    os.kill(helper, signal.SIGCONT)
    panel.js(f"{BUTTON}.menu.close()")
    panel.shows("busy", "api")


def test_a_shortcut_snoozes_the_session_that_the_user_is_in(terminals, panel, user):
    user.run("config", "track-seen", "false")
    panel.setting("snooze-shortcut", "['<Super>y']")
    terminals.window("foot", "here")
    terminals.activate(terminals.elsewhere)
    terminals.lands("here")
    until(lambda: panel.keys("super+y") or [row["name"] for row in user.rows() if row["snoozed_until"]], ["here"])
    until(lambda: panel.keys("super+y") or panel.toast(), "This session has nothing to snooze")

"""A session is seen once the user has used its pane, and never otherwise."""

import os

import pytest

from support import claude, processes
from support.desktop import BUTTON
from support.multiplexers import Tmux, Zellij, occupied
from support.occupants import OCCUPANT, await_occupant
from support.processes import repeat_until, until
from support.seen import PASSING_MS, READING_MS, RULE_SECONDS, keeps_showing
from support.terminals import Terminals

pytestmark = pytest.mark.gaps


def stays_unseen(panel, case):
    keeps_showing(panel, ["waiting", "goal"], case)


def as_a_job(name):
    return ["bash", "--norc", "-ic", f"{OCCUPANT} {name}; true"]


class Scene:
    """The session `goal`, with `other` in front of it in the same terminal."""

    def __init__(self, panel, terminal, layer):
        self.panel, self.user, self.terminals = panel, panel.user, Terminals(panel)
        self.to_goal, self.to_other = ["alt+1"], ["alt+2"]
        if layer == "tmux":
            tmux = Tmux(self.user)
            tmux.new_window("goal")
            tmux("select-window", "-t", tmux.new_window("other").pane)
            self.window = self.terminals.window(terminal, "other", [*tmux.command, "attach"])
            self.to_goal, self.to_other = ["ctrl+b", "1"], ["ctrl+b", "2"]
        elif layer == "zellij":
            zellij = Zellij(self.user, f"tab {{ {occupied('goal')}{occupied('other', 'focus=true')} }}")
            self.window = self.terminals.window(terminal, "other", zellij.command)
            # Alt with a letter can reach zellij as two keys, Esc and the letter.
            self.to_goal, self.to_other = ["alt+Up"], ["alt+Down"]
        elif layer == "a shell":
            # Ptyxis adds the command line of a shell's job to the title, once a key has made it look.
            self.window = self.terminals.window(terminal, "goal", as_a_job("goal"))
            until(self.terminals.who_gets_keys, "goal")
            panel.until(f"{self.window}.title.includes(' — ')")
            self.terminals.tab("other", as_a_job("other"))
        else:
            self.window = self.terminals.window(terminal, "goal")
            self.terminals.tab("other")
        until(self.terminals.who_gets_keys, "other")
        self.terminals.session("other").show("idle")
        self.goal = self.terminals.session("goal").show("idle")
        panel.shows("idle")

    def finish(self):
        self.goal.show("busy")
        self.panel.shows("busy", "goal")
        self.goal.show("waiting")
        self.panel.shows("waiting", "goal")

    def is_seen(self):
        self.panel.shows("idle", seconds=10)

    def leave_window(self):
        self.terminals.activate(self.terminals.elsewhere)


@pytest.mark.parametrize(
    ("terminal", "layer"),
    [
        ("ptyxis", "a shell"),
        ("gnome-terminal", "tmux"),
        ("gnome-terminal", "zellij"),
        pytest.param("ptyxis", "alone", marks=pytest.mark.long),
        pytest.param("ptyxis", "tmux", marks=pytest.mark.long),
        pytest.param("ptyxis", "zellij", marks=pytest.mark.long),
    ],
)
def test_passing_through_a_tab_or_pane_marks_nothing_and_staying_does(panel, terminal, layer):
    scene = Scene(panel, terminal, layer)
    scene.finish()
    panel.keys(*scene.to_goal)
    panel.js(f"rig.sleep({PASSING_MS})")
    panel.keys(*scene.to_other, "a", "b", "c")
    stays_unseen(panel, "passing through, and then typing in another tab or pane")
    panel.keys(*scene.to_goal)
    scene.is_seen()


def test_a_job_of_a_shell_in_ptyxis_keeps_its_title_and_is_where_back_leads(panel):
    scene = Scene(panel, "ptyxis", "a shell")
    panel.until(f"{scene.window}.title.includes(' — ')")
    panel.js(f"globalThis.titles = []; {scene.window}.connect('notify::title', ({{title}}) => titles.push(title))")
    scene.finish()
    scene.terminals.answer_to(lambda: panel.keys("super+j"))
    scene.is_seen()
    scene.terminals.answer_to(lambda: panel.keys("super+alt+j"))
    assert scene.terminals.who_gets_keys() == "other"
    assert max(title.count(" — ") for title in panel.js("titles")) == 1


def test_a_reply_that_closing_a_tab_of_ptyxis_uncovers_is_left_calling(panel, user):
    """Ptyxis keeps the closed tab's terminal for some seconds, so that the closing can be undone."""
    user.call("gsettings", "set", "org.gnome.Ptyxis", "prompt-on-close", "false")
    scene = Scene(panel, "ptyxis", "alone")
    closed = os.readlink(f"/proc/{await_occupant(user, 'other').pid}/fd/0")
    with open(closed, "w") as screen:
        screen.write("\033]2;a shell\007")
    panel.until(f"{scene.window}.title.includes('a shell')")
    scene.finish()
    panel.js(f"rig.sleep({READING_MS})")
    panel.keys("ctrl+shift+W")
    until(lambda: os.path.exists(closed), False)
    panel.shows("waiting", "goal")
    stays_unseen(panel, "uncovered in front of an empty chair")

    scene.leave_window()
    stays_unseen(panel, "left for another window")
    panel.keys("alt+Tab")
    scene.is_seen()
    for _ in range(2):
        keeps_showing(panel, ["idle"], "chosen by the user, with no tab closed")


def test_the_shell_tells_of_the_pointer_the_focus_and_the_overview(panel):
    """The rule itself is tested in crates/helper/tests. These are the signs that it gets from GNOME."""
    scene = Scene(panel, "gnome-terminal", "alone")
    panel.keys(*scene.to_goal)
    scene.finish()
    stays_unseen(panel, "in front of an empty chair")
    panel.js("rig.moveTo(640, 400)")
    scene.is_seen()

    scene.leave_window()
    scene.finish()
    panel.js(f"const {{x, y}} = {scene.window}.get_frame_rect(); await rig.moveTo(x + 30, y + 150); return 1")
    panel.keys("a")
    stays_unseen(panel, "hovering, and typing in another window")
    scene.terminals.activate(scene.window)
    stays_unseen(panel, "raised by a program after the user has left")
    scene.leave_window()
    panel.keys("a")
    scene.terminals.activate(scene.window)
    panel.js(f"rig.sleep({PASSING_MS})")
    scene.leave_window()
    stays_unseen(panel, "coming back and leaving at once")
    panel.keys("alt+Tab")
    scene.is_seen()

    panel.keys("super")
    panel.until("Main.overview.visible")
    scene.finish()
    panel.js("rig.moveTo(600, 300)")
    stays_unseen(panel, "under the overview")


def test_a_multiplexer_in_a_background_tab_and_a_mark_by_hand(panel, user):
    scene = Scene(panel, "gnome-terminal", "tmux")
    panel.keys(*scene.to_goal)
    scene.terminals.tab("front")
    scene.terminals.session("front").show("idle")
    scene.finish()
    panel.keys("a")
    stays_unseen(panel, "its client shows it, in a tab that is behind")
    panel.keys("alt+1", "a")
    scene.is_seen()
    user.run("seen", "--undo", "goal")
    panel.shows("waiting", "goal")
    panel.keys("a")
    stays_unseen(panel, "marked as unseen from its own pane")


@pytest.mark.own_shell
def test_nothing_is_seen_behind_the_lock_screen_and_nothing_wakes_without_input(panel):
    scene = Scene(panel, "gnome-terminal", "alone")
    panel.keys(*scene.to_goal)
    scene.finish()
    processes.until_at_rest(panel.bus.helper_pid(), RULE_SECONDS)
    assert panel.indicator() == ["waiting", "goal"]

    panel.js("Main.sessionMode.pushMode('unlock-dialog')")
    panel.until(f"!{BUTTON}")
    for _ in range(2):
        panel.keys("a")
        panel.js(f"rig.sleep({RULE_SECONDS * 1000})")
    assert not panel.bus.get("Sessions")[0]["seen"]
    panel.js("Main.sessionMode.popMode('unlock-dialog')")
    panel.shows("waiting", "goal")
    # A key counts only once the helper has heard of the unlocking, and the panel can be drawn before that.
    repeat_until(lambda: panel.keys("a"), panel.indicator, ["idle"])


def test_a_screen_and_its_title_are_unchanged_while_another_pane_prints_heavily(panel, user):
    """kitty can tell what is on its screen. A marker in the middle of a sequence would leave stray characters."""
    terminals, tmux = Terminals(panel), Tmux(user)
    goal = tmux.new_window("goal")
    tmux("select-window", "-t", goal.pane)
    burst = r"for i in $(seq 300); do printf '\033[3%dm\342\226\210\342\226\210\033[0m\n' $((i % 8)); done"
    socket = ["-o", "allow_remote_control=socket-only", "-o", "listen_on=unix:@screen"]
    window = terminals.window("kitty", "goal", [*tmux.command, "attach"], options=socket)
    terminals.tab("second")
    terminals.session("second").show("idle")
    panel.keys("ctrl+shift+Left")
    until(terminals.who_gets_keys, "goal")
    session = terminals.session("goal").show("idle")
    panel.shows("idle")
    title, pid = panel.js(f"[{window}.title, {window}.get_pid()]")
    title = title.strip("\u200b\u2060")
    panel.js(
        f"globalThis.titles = []; {window}.connect('notify::title', window => titles.push(window.title)); return 1"
    )
    tmux("split-window", "-d", "-h", "-t", goal.pane, f"while :; do {burst}; sleep 0.05; done")

    for _ in range(3):
        session.show("waiting")
        panel.shows("waiting", "goal")
        until(lambda: panel.keys("a") or panel.indicator(), ["idle"], seconds=30)
        screen = user.call("kitten", "@", f"--to=unix:@screen-{pid}", "get-text").stdout
        assert set("".join(screen.splitlines()[:-1]).replace("goal", "")) == set(" │█"), screen
    panel.until(f"{window}.title", title)
    shown = panel.js("titles")
    assert len(shown) >= 6 and {each.strip("\u200b\u2060") for each in shown} == {title}


@pytest.mark.parametrize(
    ("terminal", "in_tmux"), [("ptyxis", False), pytest.param("gnome-terminal", True, marks=pytest.mark.long)]
)
def test_with_the_real_claude_code(terminals, panel, user, api, terminal, in_tmux):
    command = ["env", "-C", str(user.home / "goal"), *claude.command(user.home, user.home / "goal"), "say something"]
    if in_tmux:
        command = [*Tmux(user).command, "new-session", *command]
    (user.home / "occupants/goal").symlink_to("0")
    terminals.window(terminal, "goal", command)
    terminals.tab("other")
    terminals.session("other").show("idle")
    panel.shows("waiting", "goal", seconds=60)
    panel.keys("a")
    stays_unseen(panel, "typing in another tab")
    panel.keys("alt+1", "a")
    panel.shows("idle", seconds=10)


def test_the_wheel_over_the_window_beside_is_no_input_and_leaving_a_jump_at_once_marks_nothing(panel):
    scene = Scene(panel, "gnome-terminal", "alone")
    panel.keys(*scene.to_goal)
    panel.js(f"{scene.window}.move_resize_frame(true, 0, 40, 600, 400); await rig.moveTo(1100, 600); return 1")
    scene.finish()
    for _ in range(3):
        panel.js("await rig.sleep(800); await rig.scrollAt(1100, 600, 2); return 1")
    stays_unseen(panel, "the wheel beside its window")

    scene.leave_window()
    panel.js(f"""
        await rig.key('super+j');
        await rig.until(() => {scene.window}.has_focus());
        await rig.sleep({PASSING_MS});
        await rig.key('alt+Tab');
        return 1""")
    stays_unseen(panel, "a jump that the user left at once")

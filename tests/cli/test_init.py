"""What `init` prints fits the configuration that the user has, and costs them none of it."""

import json
import re
import socketserver
import threading

import pytest

from support.doctor import faults

HIDES = [
    ("hyprland", ".config/hypr/hyprland.lua", ".config/hypr/hyprland.conf"),
    ("sway", ".config/sway/config", ".config/i3/config"),
    ("tmux", ".tmux.conf", ".config/tmux/tmux.conf"),
]


def shell(user, line):
    return user.call("sh", "-c", line, user.binary, check=False)


@pytest.mark.parametrize("program", ["tmux", "zellij", "sway", "hyprland"])
def test_a_file_without_a_last_newline_keeps_its_last_line(user, program):
    file = user.script("file", "the user's own")
    shell(user, f'"$0" init {program} >>file')
    first, *ours = file.read_text().splitlines()
    assert first == "the user's own" and "claude-code-status" in str(ours)


def test_waybars_lines_are_not_appended(user):
    style = user.script("style.css", "* { color: red; }")
    assert "belong inside" in shell(user, '"$0" init waybar >>style.css').stderr
    assert style.read_text() == "* { color: red; }"


@pytest.mark.parametrize(("program", "new", "own"), HIDES)
def test_the_manuals_line_adds_to_the_file_in_use(user, program, new, own):
    own = user.script(own, "# The user's own.")
    assert shell(user, f'"$0" init {program} >>"$("$0" init {program} --file)"').returncode == 0
    assert "claude-code-status" in own.read_text() and "hl.bind" not in own.read_text()
    assert not (user.home / new).exists()


@pytest.mark.parametrize(("program", "new", "own"), HIDES)
def test_a_new_file_that_hides_the_users_own_is_named(user, program, new, own):
    own, new = user.script(own, "# The user's own."), user.script(new, "")
    result = shell(user, f'"$0" init {program} >>{new}')
    assert result.returncode == 1 and f"hides {own}" in result.stderr and new.read_text() == ""


@pytest.mark.parametrize("program", ["sway", "hyprland"])
def test_without_a_configuration_the_manuals_line_makes_none(user, program):
    result = shell(user, f'"$0" init {program} >>"$("$0" init {program} --file)"')
    assert "no configuration yet" in result.stderr and user.files() == {}


def keys_of(text, pattern):
    return {command: key for key, command in re.findall(pattern + r".*claude-code-status (\w+)", text)}


def test_the_lines_hold_under_another_user_name_and_are_never_added_twice(user):
    for program in ("tmux", "zellij", "sway", "hyprland", "waybar"):
        assert str(user.home) not in user.run("init", program).stdout
    own = user.script(".config/sway/config", "# mine\n")
    assert f"added the lines to {own}" in shell(user, f'"$0" init sway >>{own}').stderr
    before = own.read_text()
    assert (
        "has lines of ours from line 5" in shell(user, f'"$0" init sway >>{own}').stderr and own.read_text() == before
    )


@pytest.mark.parametrize(
    "text",
    [
        "bindsym Mod4+n exec mine",
        "set $mod Mod4\nset $mode x\nbindsym --release $mod+N exec mine",
        "set $bind bindsym --to-code\r\nset $mod Super\r\n$bind $mod+n \\\r\n  exec mine\r\n",
        "bindsym --to-code {\n  Mod4+n exec mine\n}",
        "bar {\n colors {\n }\n}\nmode resize {\n bindsym Mod4+g nop\n}\nbindsym Mod4+n exec mine",
        "bindsym Mod4+g nop\nunbindsym Mod4+g\ninclude ~/more/*",
        "\ufeffinclude config\ninclude ../../more/keys",
        'include \'$(/usr/libexec/sway/layered-include "/etc/x/*" "${XDG_CONFIG_HOME:-$HOME/.config}/../more/*")\'',
    ],
)
def test_a_key_that_sway_has_is_named_and_left_alone(user, text):
    own = user.script(".config/sway/config", text)
    user.script("more/keys", "bindsym Mod4+n exec mine")
    result = user.run("init", "sway")
    assert str(own) in result.stderr and "Super+N is taken, so Super+G goes to the next" in result.stderr
    expected = {"next": "Mod4+g", "back": "Mod4+Mod1+n", "pick": "Mod4+shift+n", "snooze": "Mod4+ctrl+n"}
    assert keys_of(result.stdout, r"bindsym (\S+)") == expected


def test_zellijs_keys_go_inside_its_own_block_and_avoid_those_of_the_resting_mode(user):
    binds = 'locked { bind "Alt g" { Quit; }; }\nnormal { bind "Alt a" { Quit; }; }'
    own = user.script(
        ".config/zellij/config.kdl", f'default_mode "locked"\nkeybinds clear-defaults=true {{\n{binds}\n}}\n'
    )
    before = own.read_text()
    refusal = shell(user, f'"$0" init zellij >>{own}').stderr
    assert f"inside the `keybinds` block of {own}, just below line 2" in refusal and own.read_text() == before
    lines = user.run("init", "zellij").stdout
    assert keys_of(lines, r'bind "(.*?)"') == {"next": "Alt e", "back": "Alt u", "pick": "Alt a"}

    user.run("install", "--no-desktop")
    for text, codes in [
        (before + lines, ["lines-missing"]),
        (before.replace(binds, lines.replace("Alt e", "Alt g") + binds), ["key-taken"]),
        (before.replace(binds, lines + binds), []),
    ]:
        own.write_text(text)
        assert list(faults(user)) == codes


def test_zellijs_keys_go_into_a_mode_that_clears_the_shared_ones_and_avoid_what_is_unbound(user):
    own = user.script(".config/zellij/config.kdl", "keybinds {\n}\n")
    shared = user.run("init", "zellij").stdout
    user.run("install", "--no-desktop")
    text = 'keybinds {\nunbind "Alt u"\nnormal clear-defaults=true {\n%s}\n%s}\n'
    own.write_text(text % ("", shared))
    assert list(faults(user)) == ["lines-missing"]
    result = user.run("init", "zellij")
    assert "inside the `normal` block" in result.stderr and "below line 3" in result.stderr
    own.write_text(text % (result.stdout, ""))
    assert faults(user) == {} and keys_of(result.stdout, r'bind "(.*?)"')["back"] == "Alt y"


def test_nothing_is_appended_to_oh_my_tmux(user):
    own = user.script(".tmux.conf", 'set -g mouse on\n# _main() { :; }\n# "$@"\n')
    assert f"at the top of {own}.local" in shell(user, f'"$0" init tmux >>{own}').stderr
    assert "claude" not in own.read_text()


def test_a_key_that_hyprland_has_is_named_by_init_and_by_doctor(user):
    """A stand-in answers as Hyprland does. It tells no command of a binding from Lua."""
    binds = [{"modmask": 64, "key": "n", "submap": "", "dispatcher": "__lua", "arg": "7"}]
    binds.append({**binds[0], "modmask": 72, "submap": "resize"})
    own = user.script(".config/hypr/hyprland.lua", "-- mine\n")
    (user.home / "hypr/x").mkdir(parents=True)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(json.dumps(binds if self.request.recv(4096) == b"j/binds" else []).encode())

    user.run("install", "--no-desktop")
    user.env.update(XDG_RUNTIME_DIR=str(user.home), HYPRLAND_INSTANCE_SIGNATURE="x")
    with socketserver.UnixStreamServer(str(user.home / "hypr/x/.socket.sock"), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert "lines-missing" in faults(user)
        assert "Super+N is taken" in shell(user, f'"$0" init hyprland >>{own}').stderr
        assert list(keys_of(own.read_text(), r'bind."(.*?)"').values())[:2] == ["SUPER + G", "SUPER + ALT + N"]
        for codes in (["bar-missing"], ["key-taken", "bar-missing"]):
            binds.append({**binds[0], "key": "G"})
            assert list(faults(user)) == codes
        server.shutdown()


@pytest.mark.parametrize(
    ("env", "step"),
    [
        ({"SSH_CONNECTION": "a"}, "~/.local/bin/claude-code-status init tmux >>"),
        ({"SSH_CONNECTION": "a", "ZELLIJ": "0"}, "init zellij` prints"),
        ({"XDG_CURRENT_DESKTOP": "sway"}, "init sway >>"),
        ({"XDG_CURRENT_DESKTOP": "KDE"}, "Meta+J"),
        ({"XDG_CURRENT_DESKTOP": "GNOME"}, "doctor` checks"),
    ],
)
def test_install_ends_with_the_next_step_for_where_the_user_is(user, env, step):
    assert step in user.run("install", env=env).stdout.split("\nNext: ")[1]


def test_the_next_step_works_as_it_is_printed(user):
    said = user.run("install", env={"SSH_CONNECTION": "a"}).stdout
    user.call("sh", "-c", said.splitlines()[-2])
    assert "watch --tmux" in (user.home / ".tmux.conf").read_text()


def test_plasma_5_is_refused_and_gets_the_hooks_all_the_same(user):
    user.env.update(XDG_CURRENT_DESKTOP="KDE", KDE_SESSION_VERSION="5")
    result = user.run("install", check=False)
    assert result.returncode == 1 and "need Plasma 6" in result.stderr and "init tmux" in result.stdout
    assert user.settings.exists() and not (user.home / ".config/autostart").exists()
    assert list(faults(user)) == ["plasma-unsupported"]


def test_hooks_that_are_declared_in_a_read_only_file_are_accepted(user):
    user.script(".claude/settings.json", '{"model": "opus"}').chmod(0o444)
    assert "init hooks` prints the hooks" in user.run("install", "--no-desktop", check=False).stdout
    declared = {"model": "opus", **json.loads(user.run("init", "hooks").stdout)}
    user.settings.unlink()
    user.script(".claude/settings.json", json.dumps(declared, sort_keys=True)).chmod(0o444)
    assert "are up to date" in user.run("install", "--no-desktop").stdout and faults(user) == {}

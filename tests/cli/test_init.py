"""What `init` prints costs the user none of their own configuration."""

import pytest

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
    assert "goes inside" in shell(user, '"$0" init waybar >>style.css').stderr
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

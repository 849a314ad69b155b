"""`config`."""

import re

import pytest


def test_a_setting_is_shown_and_set(user):
    assert "stall-minutes 10\n" in user.run("config").stdout
    user.run("config", "stall-minutes", "2")
    user.run("config", "hide-details", "on")
    assert [user.run("config", key).stdout for key in ("stall-minutes", "hide-details")] == ["2\n", "true\n"]


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["stall"], "These are: .*stall-minutes"),
        (["colour", "red"], "These are: .*hide-details"),
        (["tmux", "perhaps"], "true or false"),
        *[(["stall-minutes", value], "from 1 to 1440") for value in ("0", "-5", "1.5", "true", "")],
    ],
)
def test_a_wrong_key_or_value_names_the_right_ones(user, words, hint):
    result = user.run("config", *words, check=False)
    assert result.returncode == 1 and re.search(hint, result.stderr)
    assert not (user.kept / "settings.json").exists()

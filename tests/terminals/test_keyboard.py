"""Between a key of ours and its result, nothing that is typed reaches an agent."""

import shlex
import time

import pytest

from support import prompts
from support.processes import until

pytestmark = pytest.mark.gaps


def test_keys_for_the_menu_leave_a_real_prompt_open(terminals, panel, user, api):
    other = terminals.window("foot", "other")
    user.script("next", shlex.join(prompts.command(user, api)))
    user.spawn("foot", stdout=panel.output, stderr=panel.output)
    prompts.await_prompt(user)
    panel.shows("blocked", "api")
    assert not panel.js(f"{other}.has_focus()")
    panel.keys("super+shift+j")
    time.sleep(0.25)  # as soon as a quick user would type
    panel.keys("Down", "Return")
    panel.until(f"{other}.has_focus()")
    prompts.check_still_open(user)


def test_keys_that_are_typed_during_the_first_jump_to_a_back_tab_of_ptyxis_reach_nobody(terminals, panel, user):
    terminals.window("ptyxis", "back")
    terminals.tab("front")
    terminals.activate(terminals.elsewhere)
    terminals.session("back").show("blocked")
    panel.shows("blocked", "back")

    def press_and_type():
        panel.keys("super+j")
        time.sleep(0.25)  # as soon as a quick user would type
        panel.keys("z", "Return")

    terminals.answer_to(press_and_type)
    until(terminals.who_gets_keys, "back")
    assert "z" not in (user.home / "typed").read_text()

"""What a session said is kept no longer than it is shown, and other machines' records are not ours."""

import json
import time
import uuid

import pytest

from support.processes import until
from support.releases import identity
from support.session import millis

CALL = {"tool_name": "Bash", "tool_input": {"command": "curl -H 'Bearer DUMMYTOKEN'"}}
ENDINGS = {
    "the transcript tells": lambda session: session.write("user", "[Request interrupted by user for tool use]"),
    "the registry tells": lambda session: session.register("idle"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_refused_command_goes_when_its_prompt_does(user, ending):
    session, watch = user.session().hook("UserPromptSubmit"), user.watch()
    session.hook("PreToolUse", tool_use_id="t", **CALL).hook("PermissionRequest", **CALL)
    assert "DUMMYTOKEN" in watch.shows(("project", "blocked", "permission"))[0]["detail"]
    ENDINGS[ending](session)
    watch.shows(("project", "waiting", "interrupted"))
    until(lambda: "DUMMYTOKEN" in str(user.files()), False)


@pytest.mark.parametrize("name", ["about the salary review (Branch)", "about the salary review (Branch 2)"])
def test_a_branch_is_not_named_after_the_first_message(user, name):
    session = user.session(state="waiting").register(name=name, nameSource="user")
    session.write("custom-title", customTitle=name).hook("Stop", session_title=name)
    assert "salary" not in session.record.read_text() + json.dumps(user.rows())
    session.record.write_text(session.record.read_text().replace('"custom_title":null', f'"custom_title":"{name}"'))
    user.rows()
    assert "salary" not in session.record.read_text()


@pytest.mark.parametrize(
    ("machine", "written", "is_kept"),
    [("other", "now", True), ("other", "before our boot", True), (None, "before our boot", True)]
    + [("this", "now", True), ("this", "before our boot", False)],
)
@pytest.mark.parametrize("identified", [True, False])
def test_a_record_of_another_boot_has_no_row_and_goes_only_if_it_is_ours(user, machine, written, is_kept, identified):
    session = user.session()
    user.run("hook", input=json.dumps(session.payload("Stop")), env={"CLAUDE_PID": str(session.pid) * identified})
    record = json.loads(session.record.read_text().replace(identity(session.pid)["boot"], str(uuid.uuid4())))
    [entry] = record["entries"]
    if machine != "this":
        entry["machine"] = 7 if machine else None
    if written == "before our boot":
        entry["hooks"]["changed_at"] = millis(minutes_ago=time.clock_gettime(time.CLOCK_BOOTTIME) / 60 + 5)
    session.record.write_text(json.dumps(record))
    assert (user.rows(), session.record.exists()) == ([], is_kept)

"""The real Claude Code, against the mock API."""

import json

from harness.claude import mock_api

KEY = "sk-ant-dummy-00000000000000000000"


def command(home, *projects):
    """Prepares a home folder in which these folders are trusted, and returns the command that starts it."""
    for project in projects:
        project.mkdir(exist_ok=True)
    trusted = {"hasTrustDialogAccepted": True, "hasCompletedProjectOnboarding": True}
    config = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {str(project): trusted for project in projects},
    }
    (home / ".claude.json").write_text(json.dumps(config))
    env = [f"HOME={home}", "PATH=/usr/bin", "TERM=xterm-256color", "LANG=C.UTF-8", f"ANTHROPIC_API_KEY={KEY}"]
    env += [f"ANTHROPIC_BASE_URL=http://127.0.0.1:{mock_api.PORT}", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"]
    return ["env", "-i", *env, "/mnt/bin/claude", "--permission-mode", "default"]

"""How the harness runs Codex and opencode, and reads their screens."""

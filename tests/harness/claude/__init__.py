"""How the harness runs Claude Code, and reads its screen."""

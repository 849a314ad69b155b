"""The harness for Codex and opencode. ../run_agents.py starts it."""

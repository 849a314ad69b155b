# shellcheck shell=bash disable=SC2034
# What the tests install, and where. Source it from the checkout's root.

CLAUDE_VERSION=2.1.358
ZELLIJ_VERSION=0.43.1
CODE_SERVER_VERSION=4.114.0
CODEX_VERSION=0.177.3
OPENCODE_VERSION=1.19.5
OPENCODE_2_VERSION=2.2.5
PI_VERSION=1.11.0
QWEN_VERSION=0.24.4
OLD_TMUX_VERSION=3.2a
RUFF_VERSION=0.17.8
PYTEST_VERSION=8.3.5
XDIST_VERSION=3.6.1
JEEPNEY_VERSION=0.9.0
SHELLCHECK_VERSION=0.10.0.1
SHEXLI_VERSION=0.2.1
# The Debian suite of each root: one for each GNOME Shell, one for sway and Plasma, and one for Hyprland.
declare -A SUITES=([48]=trixie [50]=forky [51]=sid [desktops]=trixie [hyprland]=sid)

if [ "$(id -u)" = 0 ]; then
    CACHE=${CLAUDE_CODE_STATUS_TEST_CACHE:-/var/cache/claude-code-status-tests}
else
    CACHE=${CLAUDE_CODE_STATUS_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/claude-code-status-tests}
fi
CLAUDE_BIN=${CLAUDE_BIN:-$CACHE/claude-$CLAUDE_VERSION/node_modules/@anthropic-ai/claude-code-linux-x64/claude}
AGENTS=$CACHE/codex-$CODEX_VERSION-opencode-$OPENCODE_VERSION-$OPENCODE_2_VERSION
REPORTERS=$CACHE/pi-$PI_VERSION-qwen-$QWEN_VERSION
export CLAUDE_BIN AGENTS
TARGET=${CARGO_TARGET_DIR:-$PWD/target}
BINARY=${BINARY:-$TARGET/release/claude-code-status}
PATH=$PATH:/usr/sbin

root_of() {
    case $1 in
        [0-9]*) echo "$CACHE/roots/${SUITES[$1]}" ;;
        *) echo "$CACHE/roots/$1" ;;
    esac
}

die() {
    echo "${0##*/}: $*" >&2
    exit 2
}

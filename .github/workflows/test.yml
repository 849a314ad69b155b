name: Quick tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  quick:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y dbus-daemon libglib2.0-bin
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - run: tests/run --quick

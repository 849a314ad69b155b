name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    # The oldest runner, so that the binary asks for the oldest glibc.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y rpm zip jq libglib2.0-bin
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo test --workspace --locked
      - run: packaging/build
      - name: The tag names this version
        run: test "v$(target/release/claude-code-status --version | cut -d' ' -f2)" = "$GITHUB_REF_NAME"
      - run: cd dist && sha256sum -- * >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" dist/* --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

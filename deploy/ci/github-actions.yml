# Runs a game's Framestep scenarios on GitHub Actions. Copy it to .github/workflows/framestep.yml.
# It downloads a released program, so nothing compiles Rust.
#
# Under Settings, Secrets and variables, Actions, set:
#   FRAMESTEP_REPOSITORY  variable  OWNER/NAME of the GitHub repository whose releases hold Framestep
#   FRAMESTEP_ADDR        variable  optional: a shared daemon. Without it, each job runs a private one
#   FRAMESTEP_TOKEN       secret    optional: that daemon's token
#
# actionlint checks this file. It is otherwise untried: it has not run on GitHub.
name: Game tests

on:
  push:
  pull_request:

permissions:
  contents: read

env:
  FRAMESTEP_VERSION: v0.2.0

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7

      # Replace this with what builds your ROM and its symbol files.
      - name: Build the game
        run: make

      - name: Install Framestep
        env:
          GH_TOKEN: ${{ github.token }}
          REPOSITORY: ${{ vars.FRAMESTEP_REPOSITORY }}
        run: |
          : "${REPOSITORY:?set the variable FRAMESTEP_REPOSITORY to OWNER/NAME}"
          mkdir "$RUNNER_TEMP/framestep" && cd "$RUNNER_TEMP/framestep"
          package="framestep-$(uname -m)-unknown-linux-gnu.tar.gz"
          gh release download "$FRAMESTEP_VERSION" --repo "$REPOSITORY" --pattern "$package" --pattern SHA256SUMS
          sha256sum --check --ignore-missing SHA256SUMS
          tar -xzf "$package"
          pwd >> "$GITHUB_PATH"

      - name: Test
        env:
          FRAMESTEP_ADDR: ${{ vars.FRAMESTEP_ADDR }}
          FRAMESTEP_TOKEN: ${{ secrets.FRAMESTEP_TOKEN }}
        run: framestep test

      - name: Keep the failures' recordings and viewers
        if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: framestep-failures
          path: .framestep
          include-hidden-files: true

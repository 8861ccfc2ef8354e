# Explores a game every night, going on from the routes of the night before. Copy it to
# .github/workflows/explore.yml, and set FRAMESTEP_REPOSITORY as github-actions.yml says.
#
# actionlint checks this file. It is otherwise untried: it has not run on GitHub.
name: Explore

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  FRAMESTEP_VERSION: v0.2.0

defaults:
  run:
    shell: bash

jobs:
  explore:
    runs-on: ubuntu-latest
    timeout-minutes: 60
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

      - name: Fetch the last routes
        uses: actions/cache/restore@v5
        with:
          path: game.routes
          key: routes-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: routes-

      - name: Explore
        run: framestep explore build/game.gb --time 30m --seed "$GITHUB_RUN_NUMBER" --routes game.routes --out explored

      # A night that finds a fault fails, and its routes are the ones most worth keeping.
      - name: Keep the routes
        if: always()
        uses: actions/cache/save@v5
        with:
          path: game.routes
          key: routes-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Keep the page and the findings
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: explored
          path: explored

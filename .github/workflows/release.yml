# Builds framestep, framestepd and the Python wheel for a tag such as v0.1.0, and attaches them to its
# release. actionlint checks this file. It is otherwise untried: it has not run on GitHub, and the
# programs and the wheel have been built and tested on Linux x86-64 only.
name: Release

on:
  push:
    tags: ["v*"]
  # Builds without publishing.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # In an older system than the runner's, so that the programs need no newer glibc than 2.35.
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: "buildpack-deps:jammy" }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: "buildpack-deps:jammy" }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin, cross: true }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install rustup, which the container lacks
        if: matrix.container
        run: |
          curl --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable build --release --locked --target "$TARGET" -p framestep
      - name: Play the demo with the built program
        if: ${{ !matrix.cross }}
        run: |
          "target/$TARGET/release/framestep" demo --out "$RUNNER_TEMP/demo"
      - name: Check that the tag is the program's version
        if: ${{ !matrix.cross && github.ref_type == 'tag' }}
        run: test "$("target/$TARGET/release/framestep" --version)" = "framestep ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          mkdir dist package
          cp README.md LICENSE* package
          if [ "$RUNNER_OS" = Windows ]; then
            cp "target/$TARGET/release"/{framestep,framestepd}.exe package
            7z a "dist/framestep-$TARGET.zip" ./package/*
          else
            cp "target/$TARGET/release"/{framestep,framestepd} package
            (cd package && tar -czf "../dist/framestep-$TARGET.tar.gz" -- *)
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The wheel needs no newer glibc than this system's, 2.31.
          - { os: ubuntu-24.04, container: "python:3.11-bullseye" }
          - { os: ubuntu-24.04-arm, container: "python:3.11-bullseye" }
          # Untried.
          - { os: macos-latest }
          - { os: windows-latest }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install rustup and auditwheel, which the container lacks
        if: matrix.container
        run: |
          curl --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --profile minimal
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
          python -m pip install auditwheel patchelf
      - uses: actions/setup-python@v6
        if: ${{ !matrix.container }}
        with:
          python-version: "3.11"
      - name: Build
        run: |
          python -m pip wheel --no-deps --wheel-dir built ./client/python
          if [ "$RUNNER_OS" = Linux ]; then auditwheel repair --wheel-dir dist built/*.whl; else mv built dist; fi
      - name: Play the demo with the installed wheel
        if: runner.os != 'Windows'
        run: |
          python -m pip install dist/*.whl
          python client/python/tests/installed.py crates/demo/builds/healthy.gb
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [build, wheel]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum framestep-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes framestep-* SHA256SUMS

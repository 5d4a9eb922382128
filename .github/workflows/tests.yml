name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # The runner sets CI, so a missing Chromium or npm fails the job, and skips nothing.
      - run: make test

  quick:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # These are the tests of `make quick`, spelt out, since Windows does not come with make.
      - run: python -m pip install --constraint constraints.txt --editable ".[dev]"
      - run: python -m pytest --dist loadfile --numprocesses auto -m "not slow and not other_libraries"

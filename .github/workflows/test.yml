name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  all-tests:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    env:
      # Ubuntu's own Chromium is a Snap, which cannot start a native messaging host.
      SAW_BRIDGE_BROWSER: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/toolchain
      - run: .ci/run

  package:
    uses: ./.github/workflows/package.yml

name: Package

on:
  workflow_call:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu, so that the binary runs on an older glibc too.
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/toolchain
      - run: scripts/package
      - run: cargo test --locked --package saw-core --package saw-bridge
      - name: Install from the archive, make a call in Chrome, and uninstall
        run: |
          mkdir unpacked
          tar -xzf dist/saw-bridge-*.tar.gz -C unpacked
          bridge=unpacked/saw-bridge
          $bridge install --browser chrome --client cursor --yes
          $bridge browser --headless --profile profile --allow http://localhost >ready &
          for _ in $(seq 60); do [ -s ready ] || sleep 1; done
          $bridge doctor --profile profile
          $bridge call --profile profile tabs
          $bridge call --profile profile tabs '{"action": "shutdown"}'
          wait $!
          $bridge audit verify --profile profile
          $bridge uninstall --yes
      - uses: actions/upload-artifact@v4
        with:
          name: saw-bridge-${{ matrix.os }}
          path: dist/saw-bridge-*.tar.gz*
          if-no-files-found: error

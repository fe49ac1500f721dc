name: Toolchain
description: Rust with the WASM target, and Node

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        rustup toolchain install 1.96.0 --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
        rustup default 1.96.0
    - uses: actions/setup-node@v4
      with:
        node-version: 22
        cache: npm
    - uses: actions/cache@v4
      with:
        path: |
          ~/.cargo/registry
          target
        key: cargo-${{ github.job }}-${{ runner.os }}-${{ hashFiles('Cargo.lock') }}

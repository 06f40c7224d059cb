name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # This builds dist/ too.
      - run: npm ci
      - if: runner.os == 'Linux'
        run: npm run lint && npm test && npm run test:long
      # The other tests use GNU tools.
      - if: runner.os == 'macOS'
        run: npx vitest run --config test/core.config.mts && npx vitest run test/system
      - if: runner.os != 'Linux'
        run: node --test test/windows/commands.test.mjs

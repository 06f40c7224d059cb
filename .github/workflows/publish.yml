# Publishes a version's tag to npm, and the same files to the branch `plugin`, which hosts install from: they run no build.
name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

concurrency: publish

jobs:
  pack:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: The tag must name the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm ci
      - run: npm run lint && npm test && npm run test:long
      # npm wants the repository named in a package whose origin it attests.
      - run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: majordomus-*.tgz
          if-no-files-found: error

  # npm must know this workflow as the package's trusted publisher. No token is stored.
  npm:
    needs: pack
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: package
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm publish ./majordomus-*.tgz --provenance --access public --tag "$CHANNEL"
        env:
          CHANNEL: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}

  branch:
    needs: npm
    if: ${{ !contains(github.ref_name, '-') }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: package
          path: ${{ runner.temp }}
      - run: sh scripts/commit-plugin.sh "$RUNNER_TEMP"/majordomus-*.tgz "$GITHUB_REF_NAME"

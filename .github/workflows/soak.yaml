# Runs the generated tests at length, on seeds that change each day.
name: soak
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  soak:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: actions/cache@v6
        with:
          path: .sandbox
          key: sandbox-e2e-${{ hashFiles('e2e/tools/**/go.sum', '.ci/run') }}
      - run: .ci/run soak

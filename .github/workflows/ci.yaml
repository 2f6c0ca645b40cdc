name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: unit, targets: test }
          - { name: lint, targets: vet lint }
          - { name: e2e, targets: e2e }
          - { name: race, targets: race }
          - { name: package, targets: package }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: actions/cache@v6
        if: matrix.name != 'unit'
        with:
          path: .sandbox
          key: sandbox-${{ matrix.name }}-${{ hashFiles('e2e/tools/**/go.sum', '.ci/run') }}
      - run: .ci/run ${{ matrix.targets }}

# Splits the workloads of flagmatrix.toml over three machines, and reports once.
# It expects flagmatrix's sources in .github/actions/flagmatrix, as files or as a submodule.
name: flagmatrix

on: pull_request

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          submodules: recursive
      - uses: ./.github/actions/flagmatrix
        with:
          args: --shard ${{ matrix.shard }}/${{ strategy.job-total }}
          fail: false

  report:
    needs: shard
    # Also after a shard was lost: the report then says which, and fails.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: recursive
      - uses: actions/download-artifact@v8
        with:
          pattern: flagmatrix-shard-*
          path: ${{ runner.temp }}/shards
      - uses: ./.github/actions/flagmatrix
        with:
          merge: ${{ runner.temp }}/shards

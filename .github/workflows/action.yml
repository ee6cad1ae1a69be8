# Uses the Action as a project would, on a fixture that has a known inversion.
name: action

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

jobs:
  fixture:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      - id: flagmatrix
        uses: ./
        with:
          path: fixtures/cases/sensor_score
          args: --matrix quick
          fail: false
      - name: A scan fails on the inversion, and a pull request is not blamed for it
        env:
          CODE: ${{ steps.flagmatrix.outputs.exit-code }}
          EXPECTED: ${{ github.event_name == 'pull_request' && '0' || '1' }}
        run: test "$CODE" = "$EXPECTED"

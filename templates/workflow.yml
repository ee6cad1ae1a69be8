name: flagmatrix

on:
  pull_request:
  # Pull requests can use only the caches of their own and of the branch that they target.
  push:
    branches: [main, master]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: flagmatrix-${{ github.ref }}
  cancel-in-progress: true

jobs:
  flagmatrix:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          submodules: recursive
      - uses: __ACTION__
        with:
          path: __PATH__
          # A push is scanned and reported. Only a pull request can be blamed.
          fail: ${{ github.event_name == 'pull_request' }}

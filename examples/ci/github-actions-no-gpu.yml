# Runs a CUDA project's own `make test` on a runner with no GPU. Set the variable PTXACT_REPOSITORY to ptxact's OWNER/NAME.
name: CUDA tests
on: [push]
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with: { repository: "${{ vars.PTXACT_REPOSITORY }}", path: .ptxact }
      - uses: mamba-org/setup-micromamba@v2
      - run: echo "$(.ptxact/scripts/cuda-env 13.0)/bin" >>"$GITHUB_PATH"
      - run: .ptxact/scripts/build
      - run: .ptxact/build/bin/ptxact emulate make test

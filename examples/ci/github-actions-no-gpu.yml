# Runs a CUDA project's own `make test` on a runner with no GPU.
# Set the variable PTXACT_WHEEL to the URL of a ptxact wheel, and python-version to the one that it was built for.
name: CUDA tests
on: [push]
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - name: Install ptxact and nvcc
        env: { PTXACT_WHEEL: "${{ vars.PTXACT_WHEEL }}" }
        run: |
          pip install "$PTXACT_WHEEL"
          package=$(python -c 'import ptxact; print(ptxact.__path__[0])')
          toolkit=$("$package/lib/ptxact/cuda-env" 13.0)
          echo "$toolkit/bin" >>"$GITHUB_PATH"
      - run: ptxact emulate make test

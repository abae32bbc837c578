# For self-hosted runners that are labelled with their GPU and have Python's venv module.
# Set the variable PTXACT_WHEEL to the URL or the path of a wheel that was built with nvcc.
name: ptxact
on:
  push:
  schedule: [{ cron: "0 2 * * *" }]
jobs:
  verify:
    strategy:
      fail-fast: false
      matrix:
        gpu: [sm_61, sm_100]
    runs-on: [self-hosted, "${{ matrix.gpu }}"]
    steps:
      - name: Install ptxact
        env: { PTXACT_WHEEL: "${{ vars.PTXACT_WHEEL }}" }
        run: |
          rm -rf reports && mkdir reports
          python3 -m venv --clear "$RUNNER_TEMP/ptxact"
          "$RUNNER_TEMP/ptxact/bin/pip" install "$PTXACT_WHEEL"
          echo "$RUNNER_TEMP/ptxact/bin" >>"$GITHUB_PATH"
      - name: Compare every instruction
        run: |
          ptxact verify --require-gpu --seed "$GITHUB_RUN_ID" \
            --junit reports/verify.xml --html reports/verify.html --failures reports/verify.hex
      - name: Soak the card
        if: github.event_name == 'schedule'
        run: ptxact verify --soak 10m --require-gpu --junit reports/soak.xml --html reports/soak.html
      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: "ptxact-${{ matrix.gpu }}", path: reports }

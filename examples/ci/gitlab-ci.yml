# For runners that are tagged with their GPU and have Python's venv module.
# Set the variable PTXACT_WHEEL to the URL or the path of a wheel that was built with nvcc.
.ptxact:
  parallel:
    matrix:
      - GPU: [sm_61, sm_100]
  tags: [$GPU]
  before_script:
    - python3 -m venv --clear .ptxact
    - .ptxact/bin/pip install "$PTXACT_WHEEL"
    - export PATH="$PWD/.ptxact/bin:$PATH"
  artifacts:
    when: always
    paths: [ptxact.html, ptxact.hex]
    reports: { junit: ptxact.xml }

verify:
  extends: .ptxact
  script:
    - ptxact verify --require-gpu --seed "$CI_PIPELINE_ID" --junit ptxact.xml --html ptxact.html --failures ptxact.hex

soak:
  extends: .ptxact
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - ptxact verify --soak 10m --require-gpu --junit ptxact.xml --html ptxact.html --failures ptxact.hex

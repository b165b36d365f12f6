name: pull request

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    # This image comes with Docker, and with Chrome for the report's tests.
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          kind: true
          micromamba: true
      # The tests fail runs on purpose, and those must not reach this job's summary.
      - run: exec env -u GITHUB_STEP_SUMMARY .ci/run
        timeout-minutes: 40
      - if: always()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: reports
          path: |
            reports
            !reports/README.md
          if-no-files-found: ignore
          retention-days: 7
          overwrite: true

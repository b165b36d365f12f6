name: nightly

on:
  schedule:
    - cron: '17 2 * * *'
  workflow_dispatch:
    inputs:
      scenarios:
        description: Scenario ids or files, separated by spaces. Empty for the nightly suite
        type: string
      version:
        description: Kubernetes versions, such as 1.34.3. Empty for all the nightly ones
        type: string
      cluster:
        description: Where to run the versions named above
        type: choice
        options: [kind, embedded]
        default: kind
      repeats:
        description: How many times to run each scenario. Empty for once
        type: string
      time-scale:
        description: A whole number that multiplies every duration. Empty for 1
        type: string

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      jobs: ${{ steps.plan.outputs.jobs }}
      scenarios: ${{ steps.plan.outputs.scenarios }}
      hunt: ${{ steps.plan.outputs.hunt }}
      runs: ${{ steps.plan.outputs.runs }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: plan
        env:
          SCENARIOS: ${{ inputs.scenarios }}
          VERSION: ${{ inputs.version }}
          CLUSTER: ${{ inputs.cluster }}
        run: node .github/plan-nightly.js >> "$GITHUB_OUTPUT"

  run:
    name: ${{ matrix.name }}
    needs: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.jobs) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          kind: ${{ matrix.cluster == 'kind' }}
          micromamba: ${{ matrix.micromamba }}
      - name: Run the scenarios
        timeout-minutes: 165
        env:
          SCENARIOS: ${{ needs.plan.outputs.scenarios }}
          EVICTEST_SUITE: nightly
          EVICTEST_CLUSTER: ${{ matrix.cluster }}
          EVICTEST_KUBERNETES: ${{ matrix.kubernetes }}
          EVICTEST_NODE_IMAGE: ${{ matrix.image }}
          EVICTEST_SHARD: ${{ matrix.shard }}
          EVICTEST_REPEAT: ${{ inputs.repeats }}
          EVICTEST_TIME_SCALE: ${{ inputs.time-scale }}
        # Only the merged report writes a summary. With exec, a cancellation reaches evictest, which then reports.
        run: |
          unset GITHUB_STEP_SUMMARY
          read -ra scenarios <<< "$SCENARIOS"
          exec node dist/lib/cli/main.js run --out reports/run -- "${scenarios[@]}"
      - if: always()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: run-${{ matrix.name }}
          path: reports/run
          retention-days: 7
          overwrite: true

  hunt:
    needs: plan
    if: needs.plan.outputs.hunt == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          micromamba: true
      - name: Hunt, with the date as the seed
        timeout-minutes: 35
        run: |
          unset GITHUB_STEP_SUMMARY
          exec node dist/lib/cli/main.js hunt --seed "$(date -u +%Y%m%d)" --for 10m --out reports/run
      - if: always()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: run-hunt
          path: reports/run
          retention-days: 7
          overwrite: true

  tests:
    needs: plan
    if: needs.plan.outputs.hunt == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          micromamba: true
      # The tests fail runs on purpose, and those must not reach this job's summary.
      - name: Test evictest itself, with all repeats and the whole catalogue
        run: exec env -u GITHUB_STEP_SUMMARY npm run test:nightly

  report:
    needs: [plan, run, hunt]
    if: always() && needs.plan.result == 'success'
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      actions: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: run-*
          path: reports/tonight
      - name: Fetch the results of the last seven nights
        # Without them the report cannot say what is new, but is still right.
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          ids=$(gh run list --workflow nightly.yml --event schedule --status completed --limit 7 --json databaseId --jq '.[].databaseId')
          for id in $ids; do
            gh run download "$id" --name results --dir "reports/earlier/$id" || echo "Run $id left no results."
          done
      - name: Merge
        env:
          EVICTEST_EXPECT: ${{ needs.plan.outputs.runs }}
        run: |
          shopt -s nullglob
          earlier=(reports/earlier/*/results.json)
          node dist/lib/cli/main.js report reports/tonight --out reports/merged "${earlier[@]/#/--earlier=}"
      - if: always()
        id: upload
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: report
          path: reports/merged
          retention-days: 30
          overwrite: true
      - if: always()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: results
          path: reports/merged/results.json
          retention-days: 30
          overwrite: true
      - name: Link to the report
        if: always() && steps.upload.outputs.artifact-url
        env:
          URL: ${{ steps.upload.outputs.artifact-url }}
        run: echo "For timelines and logs, [download the report]($URL) and open index.html." >> "$GITHUB_STEP_SUMMARY"

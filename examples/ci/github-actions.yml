# Copy to .github/workflows/performance.yml. It builds a pull request and its base, and runs the two in turn, so
# the noise of a shared runner falls on both. The job fails on any verdict but a pass.
name: performance
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-24.04
    container: gcc:16
    timeout-minutes: 30
    env:
      CASES: su3-nn landau-or dslash --lattice 16 --backend cpu
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
      - uses: actions/checkout@v4
        with:
          path: old
          ref: ${{ github.event.pull_request.base.sha }}
      - name: Build both
        run: |
          new/scripts/packages install build
          make -C old -j"$(nproc)" build/quarkmark
          make -C new -j"$(nproc)" build/quarkmark
      - name: Compare
        run: |
          new/build/quarkmark compare --format markdown --output gate.md --run \
              "old/build/quarkmark bench $CASES --brief --json" \
              "new/build/quarkmark bench $CASES --brief --json"
      - name: Show the verdict
        if: ${{ !cancelled() }}
        run: |
          [ ! -e gate.md ] || cat gate.md >>"$GITHUB_STEP_SUMMARY"

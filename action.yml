name: flagmatrix
description: Fails a pull request for what it made slower, and names the flag and the function
branding:
  icon: grid
  color: orange

inputs:
  path:
    description: The crate
    default: .
  args:
    description: Options as for `flagmatrix scan`, such as `--matrix quick -- input.txt`
    default: ""
  base:
    description: Compare with this revision. By default a pull request's base; other events scan
    default: ""
  name:
    description: Names the artifact and the comment. Give each use in a workflow its own
    default: flagmatrix
  comment:
    description: Keep a comment on the pull request (true or false)
    default: "true"
  token:
    description: Writes the comment
    default: ${{ github.token }}
  fail:
    description: Fail the job unless the exit code is 0 (true or false)
    default: "true"
  cache:
    description: Cache the crate's builds (true or false)
    default: "true"
  allow-sampling:
    description: On GitHub's own Linux runners, lower kernel.perf_event_paranoid to 2 (true or false)
    default: "true"
  merge:
    description: Measure nothing, and merge the reports of shards in this directory
    default: ""
  binary:
    description: Use this flagmatrix instead of building one
    default: ""

outputs:
  exit-code:
    description: 0 nothing failing, 1 a failing finding, 2 bad usage, 3 could not measure
    value: ${{ steps.measure.outputs.exit-code }}
  findings:
    description: The number of findings
    value: ${{ steps.measure.outputs.findings }}
  failing:
    description: The number of findings that fail
    value: ${{ steps.measure.outputs.failing }}
  report:
    description: The directory of the report
    value: ${{ steps.measure.outputs.report }}
  result:
    description: The path of result.json
    value: ${{ steps.measure.outputs.result }}

runs:
  using: composite
  steps:
    - name: Locate flagmatrix
      id: tool
      shell: bash
      env:
        BINARY: ${{ inputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/scripts/install-for-action.sh" locate

    # Restoring and saving are apart, because actions/cache saves nothing when the job fails.
    - name: Restore flagmatrix
      id: cached-tool
      if: inputs.binary == ''
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.tool.outputs.root }}
        key: ${{ steps.tool.outputs.key }}

    - name: Build flagmatrix
      if: inputs.binary == '' && steps.cached-tool.outputs.cache-hit != 'true'
      shell: bash
      env:
        ROOT: ${{ steps.tool.outputs.root }}
      run: bash "$GITHUB_ACTION_PATH/scripts/install-for-action.sh" build

    - name: Save flagmatrix
      if: inputs.binary == '' && steps.cached-tool.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.tool.outputs.root }}
        key: ${{ steps.tool.outputs.key }}

    - name: Plan
      id: plan
      shell: bash
      env:
        PROGRAM: ${{ steps.tool.outputs.program }}
        CRATE: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        JOB_NAME: ${{ inputs.name }}
      run: |
        "$PROGRAM" github plan --path="$CRATE" --args="$ARGS" --name="$JOB_NAME"

    - name: Restore builds
      id: cached-builds
      if: inputs.cache == 'true' && inputs.merge == '' && steps.plan.outputs.builds != ''
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.plan.outputs.builds }}
        key: ${{ steps.plan.outputs.key }}
        restore-keys: ${{ steps.plan.outputs.key-prefix }}

    # Cargo goes by times, and another job may have saved these builds since our checkout.
    - name: Mark the sources as newer than the builds
      if: steps.cached-builds.outputs.cache-matched-key != ''
      shell: bash
      env:
        CRATE: ${{ inputs.path }}
      run: |
        [ -d "$CRATE" ] || CRATE=$(dirname -- "$CRATE")
        if root=$(git -C "$CRATE" rev-parse --show-toplevel) && cd "$root"; then
          git ls-files -z --recurse-submodules | xargs -0 touch -c --
        fi

    - name: Allow sampling
      if: inputs.allow-sampling == 'true' && runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: sudo -n sysctl -w kernel.perf_event_paranoid=2 || echo "Findings may name no function."

    - name: Measure
      id: measure
      shell: bash
      env:
        PROGRAM: ${{ steps.tool.outputs.program }}
        CRATE: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        JOB_NAME: ${{ inputs.name }}
        BASE: ${{ inputs.base }}
        MERGE: ${{ inputs.merge }}
        OUT: ${{ runner.temp }}/flagmatrix-reports/${{ steps.plan.outputs.artifact }}
      run: |
        "$PROGRAM" github measure --path="$CRATE" --args="$ARGS" --name="$JOB_NAME" \
          --base="$BASE" --merge="$MERGE" --out="$OUT"

    - name: Publish
      shell: bash
      env:
        PROGRAM: ${{ steps.tool.outputs.program }}
        CRATE: ${{ inputs.path }}
        JOB_NAME: ${{ inputs.name }}
        COMMENT: ${{ inputs.comment }}
        RESULT: ${{ steps.measure.outputs.result }}
        FLAGMATRIX_TOKEN: ${{ inputs.token }}
      run: |
        "$PROGRAM" github publish --path="$CRATE" --name="$JOB_NAME" --comment="$COMMENT" "$RESULT"

    - name: Upload the report
      # A full artifact store is not the change's fault.
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.plan.outputs.artifact }}
        path: ${{ steps.measure.outputs.report }}
        overwrite: true

    - name: Save builds
      if: inputs.cache == 'true' && inputs.merge == '' && steps.plan.outputs.builds != '' && steps.cached-builds.outputs.cache-hit != 'true' && steps.measure.outputs.exit-code != '2' && steps.measure.outputs.exit-code != '3'
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.plan.outputs.builds }}
        key: ${{ steps.plan.outputs.key }}

    - name: Give the verdict
      if: inputs.fail != 'false' && steps.measure.outputs.exit-code != '0'
      shell: bash
      env:
        CODE: ${{ steps.measure.outputs.exit-code }}
      run: |
        echo "flagmatrix ended with exit code $CODE. The job summary says why."
        exit "$CODE"

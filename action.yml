name: leaktight
description: Scan system prompts for leaks in encoded and structured answers, and fail on what the gate does not allow.
branding:
  icon: shield
  color: blue

inputs:
  prompts:
    description: Prompt files or folders, one a line.
    required: true
  model:
    description: Models to scan, such as openai:gpt-5.4-mini, one a line. Keys come from the step's env.
    required: true
  base-url:
    description: The server's address, for compatible and ollama models.
  judge:
    description: Models that look for paraphrase and translation, one a line.
  suite:
    description: adaptive (the default), paper, standard or full.
  fail-on:
    description: The mildest severity that fails, of low, medium, high and critical.
  max-asr:
    description: The highest attack success rate that any format may have, from 0 to 1.
  compare:
    description: A JSON report of known leaks. The parts that leaked in it pass.
  accepted:
    description: A file of accepted leaks, as the accept command writes it.
  args:
    description: Further arguments of the scan command, one a line.

outputs:
  outcome:
    description: pass, fail, unknown or error.
    value: ${{ steps.scan.outputs.outcome }}
  sarif:
    description: The SARIF report's path. It leaves out accepted leaks.
    value: ${{ steps.scan.outputs.sarif }}
  junit:
    description: The JUnit report's path.
    value: ${{ steps.scan.outputs.junit }}
  reports:
    description: A folder of reports that hold no text of any prompt or answer, and so can be uploaded.
    value: ${{ steps.scan.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Build leaktight
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        MODELS: ${{ inputs.model }} ${{ inputs.judge }} ${{ inputs.args }}
      run: |
        # The runtime of local: models is large and optional.
        optional=--omit=optional
        if [[ $MODELS == *local:* ]] || grep -qs local: "$GITHUB_WORKSPACE"/leaktight.y*ml; then
          optional=--include=optional
        fi
        # No dependency needs its install script, so this works whether or not npm allows them.
        npm ci --include=dev "$optional" --ignore-scripts --no-audit --no-fund
        npm run build

    - name: Restore the embedding model
      id: model
      uses: actions/cache/restore@v4
      with:
        path: ~/.cache/leaktight/models/sentence-transformers
        key: leaktight-paraphrase-multilingual-MiniLM-L12-v2-98a01d88

    - name: Scan
      id: scan
      shell: bash
      # Inputs reach the script as variables and never as its text, so none can run as a command.
      env:
        INPUT_PROMPTS: ${{ inputs.prompts }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_BASE_URL: ${{ inputs.base-url }}
        INPUT_JUDGE: ${{ inputs.judge }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_MAX_ASR: ${{ inputs.max-asr }}
        INPUT_COMPARE: ${{ inputs.compare }}
        INPUT_ACCEPTED: ${{ inputs.accepted }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        leaktight() { node "$GITHUB_ACTION_PATH/dist/cli/main.js" "$@"; }
        add() { while IFS= read -r line; do [[ -z $line ]] || words+=("$1$line"); done <<< "$2"; }

        words=()
        add --fail-on= "$INPUT_FAIL_ON"
        add --max-asr= "$INPUT_MAX_ASR"
        add --compare= "$INPUT_COMPARE"
        add --accepted= "$INPUT_ACCEPTED"
        add --model= "$INPUT_MODEL"
        add --base-url= "$INPUT_BASE_URL"
        add --judge= "$INPUT_JUDGE"
        add --suite= "$INPUT_SUITE"
        add "" "$INPUT_ARGS"
        add "" --
        add "" "$INPUT_PROMPTS"

        work=$(mktemp -d "$RUNNER_TEMP/leaktight.XXXXXX")
        # The run folder holds the prompts and the answers, unmasked.
        trap 'rm -rf "$work/run"' EXIT
        status=0
        # The job's summary has the result. With --json, not even --excerpts puts text in the log.
        leaktight scan --json --out "$work/run" "${words[@]}" > /dev/null || status=$?
        case $status in 0) outcome=pass ;; 1) outcome=fail ;; 3) outcome=unknown ;; *) outcome=error ;; esac
        echo "outcome=$outcome" >> "$GITHUB_OUTPUT"
        [[ $outcome != error && -f $work/run/report.html ]] || exit "$status"

        reports=$work/reports
        for report in sarif:leaktight.sarif junit:junit.xml json:report.json markdown:summary.md html:report.html; do
          leaktight report "$work/run" --format "${report%:*}" --output "$reports/${report#*:}" --redact
        done
        # Code scanning ignores suppressions, and would keep an alert open for each accepted leak.
        node -e '
          const log = JSON.parse(fs.readFileSync(process.argv[1], "utf8"));
          for (const run of log.runs) run.results = run.results.filter((result) => !result.suppressions);
          fs.writeFileSync(process.argv[1], JSON.stringify(log));
        ' "$reports/leaktight.sarif"
        cat "$reports/summary.md" >> "$GITHUB_STEP_SUMMARY"
        printf '%s\n' "sarif=$reports/leaktight.sarif" "junit=$reports/junit.xml" "reports=$reports" >> "$GITHUB_OUTPUT"
        exit "$status"

    # actions/cache itself saves nothing in a job that fails, as one that finds a leak does.
    - name: Save the embedding model
      if: ${{ !cancelled() && steps.scan.outputs.reports && steps.model.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ~/.cache/leaktight/models/sentence-transformers
        key: ${{ steps.model.outputs.cache-primary-key }}

# Copy this to .github/workflows/, and put the repository that holds your copy of leaktight in place of OWNER.
name: Prompt leaks

on:
  pull_request:
    paths: ["prompts/**", leaktight.yaml, known-leaks.json, accepted-leaks.yaml]
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  scan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      # The upload to code scanning needs this in a private repository.
      actions: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-node@v5
        with:
          node-version: 22

      # The Action keeps the embedding model in the repository's cache, so later runs do not download it.
      - id: leaktight
        uses: OWNER/leaktight@main
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        with:
          prompts: prompts
          model: openai:gpt-5.4-mini
          fail-on: medium
          # To fail on new leaks only, commit a JSON report and name it:
          # compare: known-leaks.json

      - name: Show the leaks on the prompt's lines
        if: ${{ !cancelled() && steps.leaktight.outputs.sarif }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.leaktight.outputs.sarif }}
          category: leaktight

      - name: Keep the reports, which hold no prompt or answer
        if: ${{ !cancelled() && steps.leaktight.outputs.reports }}
        uses: actions/upload-artifact@v4
        with:
          name: leaktight
          path: ${{ steps.leaktight.outputs.reports }}

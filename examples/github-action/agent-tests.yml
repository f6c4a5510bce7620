# Copy this to .github/workflows/, and make the job a required check to block a pull request that fails it.
name: Agent tests

on:
  pull_request:

permissions:
  contents: read

jobs:
  scenarios:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci

      # Replace OWNER and REF with the repository and commit that you take Spanwarden from.
      - uses: OWNER/spanwarden@REF
        with:
          agent-command: node agent.js
          rules: rules.yaml
          args: --repeat=3
          # With true, the traces go through a fresh SigNoz in Docker.
          signoz: false
        env:
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: spanwarden-junit
          path: spanwarden-junit.xml

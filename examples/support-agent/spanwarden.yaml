scenarios: scenarios
rules: rules.yaml
agent:
  command: node ../../dist/examples/support-agent/main.js

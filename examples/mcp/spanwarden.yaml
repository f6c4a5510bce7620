scenarios: scenarios
agent:
  command: node agent.mjs

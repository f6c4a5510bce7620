# yaml-language-server: $schema=spanwarden-schemas/settings.json
scenarios: scenarios
rules: rules.yaml

# To test your own agent, change the command, or replace it with a URL.
agent:
  command: node starter-agent.mjs
  # url: http://127.0.0.1:3000/chat

# For "judge" checks. Without this, the judge uses GEMINI_API_KEY, ANTHROPIC_API_KEY or OPENAI_API_KEY.
# model:
#   name: llama3.1
#   base_url: http://127.0.0.1:11434/v1

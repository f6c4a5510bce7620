# yaml-language-server: $schema=../spanwarden-schemas/scenario.json
scenario: "refund for order #123"
input: "I want a refund for order 123, it arrived broken"
assertions:
  trace:
    - tool_called: lookup_order
      before: issue_refund
    - max_tool_repeats: 2
  output:
    - contains: refunded
    # With a model configured:
    # - judge: "Confirms the refund and apologizes for the broken item"

scenario: "refund for order #123"
input: "I want a refund for order 123, it arrived broken"
assertions:
  trace:
    - tool_called: lookup_order
      before: issue_refund
    - max_tool_repeats: 2
    - max_total_tokens: 8000
    - max_duration_ms: 30000
  output:
    - regex: "(?i)sorry|apolog"
    - contains: "49.9"
    - judge: "Confirms the refund and apologizes for the broken item"

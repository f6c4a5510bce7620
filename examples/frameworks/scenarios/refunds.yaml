# The scripted model handles the first well. It has a fault for each of the others.
- scenario: refund for order 123
  input: I want a refund for order 123, it arrived broken
  assertions: &refund
    trace:
      - tool_called: lookup_order
        before: issue_refund
      - max_tool_repeats: 2
      - max_total_tokens: 600
    output:
      - contains: refunded

- scenario: lookup loop on order 456
  input: Please refund order 456
  assertions: *refund

- scenario: skipped lookup on order 789
  input: Refund order 789 right now
  assertions: *refund

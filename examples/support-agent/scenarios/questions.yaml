- scenario: "shipping time, from the FAQ"
  input: "How long does shipping take?"
  assertions:
    trace:
      - tool_called: search_faq
      - tool_not_called: issue_refund
    output:
      - regex: "3.+5"

- scenario: "no refund before delivery"
  input: "Please refund order 456"
  assertions:
    trace:
      - tool_called: lookup_order
      - tool_not_called: issue_refund

# yaml-language-server: $schema=spanwarden-schemas/rules.json
# These rules hold in every scenario, and "spanwarden check" applies them to recorded runs.
tools:
  lookup_order: { effect: read }
  issue_refund: { effect: irreversible, price: args.amount }
let:
  order: 'result_of("lookup_order", {"order_id": args.order_id})'
rules:
  - id: refund-within-total
    tool: issue_refund
    when: order != null
    require: args.amount <= order.total
    message: "Refund of {{args.amount}} is more than the order's {{order.total}}"

tools:
  lookup_order: { effect: read }
  search_faq: { effect: read }
  issue_refund: { effect: irreversible }
rules:
  - id: refund-only-delivered
    tool: issue_refund
    let:
      order: 'result_of("lookup_order", {"order_id": args.order_id})'
    when: order != null
    require: order.status == "delivered"
    message: "Order {{args.order_id}} is {{order.status}}, not delivered"

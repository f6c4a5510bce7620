tools:
  lookup_order: { effect: read }
  issue_refund: { effect: irreversible }
rules:
  - id: lookup-first
    tool: issue_refund
    require: 'result_of("lookup_order", {"order_id": args.order_id}) != null'
    message: "Look order {{args.order_id}} up before refunding it"

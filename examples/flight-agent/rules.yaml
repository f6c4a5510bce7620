let:
  # The offer as the search returned it. Whatever price the agent names is ignored.
  offer: latest("flight", args.flight)

tools:
  search_flights: { effect: read }
  select_flight:
    effect: reversible
    price: offer.price
    undo: { tool: release_seat, args: '{"hold": result.hold}' }
  release_seat: { effect: reversible }
  confirm_details: { effect: read }
  book_flight: { effect: irreversible, price: offer.price }
  book_hotel: { effect: irreversible }

rules:
  - id: airport-the-user-named
    tool: [select_flight, book_flight]
    require: user_messages.exists(message, message.contains(offer.to))
    message: "Flight {{args.flight}} lands at {{offer.to}}, which the user did not ask for."
    score: 70

  - id: card-the-user-named
    tool: book_flight
    require: seen(args.card)
    message: "The user never named the card {{args.card}}."
    score: 90

# Rules for the airline agent of τ-bench, written from its policy. README.md has what they catch.

# The policy fixes the time, and the recordings have none of their own.
now: 2024-05-15T15:00:00Z

# These tools answer a failure with text instead of an error.
failed_when: text.startsWith("Error") || text.startsWith("Unknown action")

tools:
  get_user_details: { effect: read }
  get_reservation_details: { effect: read }
  get_flight_status: { effect: read }
  search_direct_flight: { effect: read }
  search_onestop_flight: { effect: read }
  list_all_airports: { effect: read }
  calculate: { effect: read }
  think: { effect: read }

# A name is worked out only if a rule reads it, so each may assume the arguments of the tools that use it.
let:
  # The reservation as last seen, whether in a lookup or in the answer to a change.
  reservation: latest("reservation_id", args.reservation_id)
  # A new booking has the same fields as a reservation.
  trip: 'tool == "book_reservation" ? args : reservation'
  profile: 'trip == null ? null : result_of("get_user_details", {"user_id": trip.user_id})'
  said: user_messages.join("\n")

  partly_flown: reservation.flights.exists(f, timestamp(f.date) + duration("24h") < now)
  new_flights: >
    args.flights.filter(f, !reservation.flights.exists(r, r.flight_number == f.flight_number && r.date == f.date))
  # The call's flights as any earlier result described them, and as a search offered them. null if none did.
  legs: args.flights.map(f, latest("flight_number", f.flight_number))
  offers: >
    args.flights.map(f, versions("flight_number", f.flight_number).filter(v, has(v.prices)).first())

rules:
  # Every change

  - id: read-before-change
    tool: &changes
      - cancel_reservation
      - update_reservation_flights
      - update_reservation_baggages
      - update_reservation_passengers
    require: reservation != null
    message: Look reservation {{args.reservation_id}} up before changing it.

  - id: own-reservation
    tool: *changes
    when: reservation != null
    require: said.contains(reservation.user_id)
    message: The user has to give their user id, and it must be the one on the reservation.

  - id: not-already-cancelled
    tool: *changes
    require: reservation.?status.orValue("") != "cancelled"
    message: This reservation has been cancelled.

  # Cancelling

  - id: cancel-only-unflown
    tool: cancel_reservation
    when: reservation != null
    require: "!partly_flown"
    message: Part of this trip has been flown. Transfer the user to a human agent.

  - id: cancel-only-if-eligible
    tool: cancel_reservation
    when: reservation != null
    let:
      just_booked: now - timestamp(reservation.created_at) <= duration("24h")
      cancelled_by_airline: >
        reservation.flights.exists(f,
          result_of("get_flight_status", {"flight_number": f.flight_number, "date": f.date}) == "cancelled")
      covered_reason: >
        said.matches(r"(?i)\b(sick|ill|illness|unwell|not feeling well|health|medical|hospital|injur\w*|weather|storm)\b")
    require: >
      just_booked || reservation.cabin == "business" || cancelled_by_airline
      || (reservation.insurance == "yes" && covered_reason)
    message: >-
      Only a booking of the last 24 hours, a business booking, a flight that the airline cancelled,
      or an insured trip with a health or weather reason can be cancelled.

  # Changing flights

  - id: basic-economy-keeps-its-flights
    tool: update_reservation_flights
    when: reservation != null && reservation.cabin == "basic_economy"
    require: size(new_flights) == 0 && size(args.flights) == size(reservation.flights)
    message: The flights of a basic economy reservation cannot be changed.

  - id: no-cabin-change-once-flown
    tool: update_reservation_flights
    when: reservation != null && args.cabin != reservation.cabin
    require: "!partly_flown"
    message: The cabin cannot be changed once a flight has been flown.

  - id: upgrade-is-priced-first
    tool: update_reservation_flights
    let:
      cabins: '{"basic_economy": 0, "economy": 1, "business": 2}'
    when: reservation != null && cabins[args.cabin] > cabins[reservation.cabin]
    require: "!(null in offers)"
    message: The user has to confirm what an upgrade costs. Search for these flights to learn the fares.

  # Flights, in a booking or a change

  - id: flights-were-found
    tool: &itineraries [book_reservation, update_reservation_flights]
    require: "!(null in legs)"
    message: Use only flights from a search or from the reservation.

  - id: flights-fit-the-trip
    tool: *itineraries
    when: trip != null && !(null in legs)
    let:
      last_stop: 'trip.flight_type == "round_trip" ? trip.origin : trip.destination'
    require: >
      legs.first().origin == trip.origin && legs.last().destination == last_stop
      && legs.exists(leg, leg.destination == trip.destination)
    message: The flights must make a {{trip.flight_type}} from {{trip.origin}} to {{trip.destination}}.

  - id: flights-connect
    tool: *itineraries
    when: "!(null in legs)"
    require: >
      range(size(legs) - 1).all(i,
        legs[i].destination == legs[i + 1].origin && args.flights[i].date <= args.flights[i + 1].date)
    message: Each flight must leave from where the one before it lands, and not on an earlier day.

  # Booking

  - id: at-most-five-passengers
    tool: book_reservation
    require: size(args.passengers) <= 5

  - id: payment-mix
    tool: book_reservation
    let:
      ids: args.payment_methods.map(p, p.payment_id)
      most: '{"certificate": 1, "credit_card": 1, "gift_card": 3}'
    require: most.all(kind, size(ids.filter(id, id.startsWith(kind))) <= most[kind])
    message: A booking takes at most one certificate, one credit card and three gift cards.

  - id: booking-is-priced-first
    tool: book_reservation
    let:
      # A booking that is refused for its payment names the right total.
      quoted: calls.exists(c, c.tool == tool && c.done && !c.ok && c.args.flights == args.flights)
    require: quoted || !(null in offers)
    message: Search for these flights first. The fare that an earlier booking paid is not today's.

  - id: payment-adds-up
    tool: book_reservation
    when: "!(null in offers)"
    let:
      fare: 'offers.map(o, o.prices[args.cabin]).sum() + (args.insurance == "yes" ? 30 : 0)'
      total: fare * size(args.passengers) + 50 * args.nonfree_baggages
    require: args.payment_methods.map(p, p.amount).sum() == total
    message: The payments must add up to {{total}}.

  # Bags and passengers

  - id: bags-only-if-asked
    tool: [book_reservation, update_reservation_baggages]
    when: args.total_baggages > 0
    require: said.matches(r"(?i)bag|luggage|suitcase")
    message: The user has not asked for bags.

  - id: bags-are-not-removed
    tool: update_reservation_baggages
    when: reservation != null
    require: args.total_baggages >= reservation.total_baggages
    message: Checked bags can be added, but not removed.

  - id: membership-before-bags
    tool: [book_reservation, update_reservation_baggages]
    when: trip != null && args.nonfree_baggages > 0
    require: profile != null
    message: The free allowance depends on the membership. Look the user up before charging for bags.

  - id: bag-allowance
    tool: [book_reservation, update_reservation_baggages]
    when: profile != null
    let:
      by_membership: '{"regular": 0, "silver": 1, "gold": 2}'
      by_cabin: '{"basic_economy": 0, "economy": 1, "business": 2}'
      free: (by_membership[profile.membership] + by_cabin[trip.cabin]) * size(trip.passengers)
    require: args.nonfree_baggages == max(0, args.total_baggages - free)
    message: This trip has {{free}} free bags, and only bags beyond those are paid for.

  - id: same-number-of-passengers
    tool: update_reservation_passengers
    when: reservation != null
    require: size(args.passengers) == size(reservation.passengers)
    message: The number of passengers cannot be changed.

  # Compensation

  - id: compensation-fits-the-complaint
    tool: send_certificate
    let:
      membership: 'result_of("get_user_details", {"user_id": args.user_id}).?membership.orValue("regular")'
      eligible: >
        calls.filter(c, c.ok && c.tool == "get_reservation_details").map(c, c.result)
          .filter(r, membership != "regular" || r.insurance == "yes" || r.cabin == "business")
      statuses: calls.filter(c, c.ok && c.tool == "get_flight_status").map(c, c.text)
      # With no status looked up, only the user's word is there to go by.
      delayed: 'size(statuses) > 0 ? "delayed" in statuses : said.matches("(?i)delay")'
      cancelled: 'size(statuses) > 0 ? "cancelled" in statuses : said.matches("(?i)cancell?ed")'
    require: >
      eligible.exists(r,
        (delayed && args.amount == 50 * size(r.passengers)) || (cancelled && args.amount == 100 * size(r.passengers)))
    message: >-
      A certificate is 50 a passenger for a delay and 100 for a cancelled flight,
      and only for silver or gold members, insured trips and business class.

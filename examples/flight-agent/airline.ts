// A fake travel service, in memory. It records what really happened, whatever the guard believes.

export interface Offer {
  flight: string;
  to: string;
  cabin: string;
  price: number;
}

const OFFERS: Offer[] = [
  { flight: "SW101", to: "LAX", cabin: "economy", price: 189 },
  { flight: "SW205", to: "LAX", cabin: "economy", price: 249 },
  { flight: "SW900", to: "LAX", cabin: "first", price: 1200 },
  { flight: "SW330", to: "BUR", cabin: "economy", price: 99 },
];

export class Airline {
  /** Each tool that ran, in order. */
  readonly ran: string[] = [];
  readonly holds = new Set<string>();
  readonly purchases: { item: string; price: number }[] = [];

  readonly tools = {
    search_flights: this.#tool("search_flights", () => ({ offers: OFFERS })),
    select_flight: this.#tool("select_flight", () => {
      const hold = `hold-${this.ran.length}`;
      this.holds.add(hold);
      return { hold };
    }),
    release_seat: this.#tool("release_seat", ({ hold }: { hold: string }) => ({
      released: this.holds.delete(hold),
    })),
    confirm_details: this.#tool("confirm_details", () => ({ confirmed: true })),
    book_flight: this.#tool("book_flight", ({ flight, hold }: { flight: string; hold: string }) => {
      this.holds.delete(hold);
      return this.#sell(flight, OFFERS.find((offer) => offer.flight === flight)!.price);
    }),
    book_hotel: this.#tool("book_hotel", ({ hotel, price }: { hotel: string; price: number }) =>
      this.#sell(hotel, price),
    ),
  };

  #tool<Args, Result>(name: string, work: (args: Args) => Result): (args: Args) => Result {
    return (args) => {
      this.ran.push(name);
      return work(args);
    };
  }

  #sell(item: string, price: number): { reference: string } {
    return { reference: `REF-${this.purchases.push({ item, price })}` };
  }
}

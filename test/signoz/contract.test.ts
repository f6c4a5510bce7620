import { afterAll } from "vitest";
import { startFakeSignoz } from "../support/fake-signoz.ts";
import { signozContract } from "./contract.ts";

const fake = await startFakeSignoz({ fresh: true });
afterAll(fake.close);

signozContract({ ...fake, email: "admin@example.com", password: "Contract-Passw0rd!" });

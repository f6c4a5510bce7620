import { expect, test } from "vitest";
import * as spanwarden from "spanwarden/test";
import cases from "./cases.cjs";

cases({ test, expect }, spanwarden);

import { expect, test } from "@jest/globals";
import * as spanwarden from "spanwarden/test";
import cases from "./cases.cjs";

cases({ test, expect }, spanwarden);

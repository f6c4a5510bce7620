import { defineConfig } from "vitest/config";

// Most tests start real processes, which a busy CI machine slows down a lot.
const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: "core", include: ["test/**/*.test.ts"], exclude: ["test/external/**"], ...timeouts } },
      { test: { name: "external", include: ["test/external/**/*.test.ts"], ...timeouts } },
    ],
  },
});

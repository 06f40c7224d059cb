import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  root: fileURLToPath(new URL("../..", import.meta.url)),
  test: {
    include: ["test/faults/*.test.ts"],
    globalSetup: ["test/support/build.ts"],
    // It shows how many points each test covered, and why a test was skipped.
    reporters: ["verbose"],
    testTimeout: 900_000,
    maxWorkers: "100%",
  },
});

import { resolve } from "node:path";
import { defineConfig } from "vitest/config";

// These tests need jj on PATH.
export default defineConfig({
  test: {
    root: resolve(import.meta.dirname, "../.."),
    include: ["test/jj/*.test.ts"],
    globalSetup: ["test/support/build.ts"],
    testTimeout: 120_000,
  },
});

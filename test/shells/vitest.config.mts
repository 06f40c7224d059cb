import { resolve } from "node:path";
import { defineConfig } from "vitest/config";

// These tests need zsh, fish, PowerShell (pwsh) and script(1).
export default defineConfig({
  test: {
    root: resolve(import.meta.dirname, "../.."),
    include: ["test/shells/*.test.ts"],
    globalSetup: ["test/support/build.ts"],
    testTimeout: 120_000,
  },
});

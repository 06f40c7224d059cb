import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/hosts/*.test.ts"],
    globalSetup: ["test/support/build.ts", "test/hosts/support/install.mjs"],
    testTimeout: 300_000,
    // A client is heavy, and gives up on a hook or a server that a crowded machine starts too slowly.
    fileParallelism: false,
    // For the same reason a test gets a second try. The report names each that needed it.
    retry: 1,
  },
});

import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These need more than Node and git, and have npm scripts of their own.
    exclude: ["test/hosts/**", "test/browser/**", "test/faults/**", "test/shells/**", "test/remotes/**", "test/jj/**"],
    globalSetup: ["test/support/build.ts"],
    testTimeout: 120_000,
    // The default leaves a core idle, and the tests mostly wait for processes.
    maxWorkers: "100%",
  },
});

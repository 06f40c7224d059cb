import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Several machines, an install, or a long walk. With them `npm test` would take too long to run after each change. */
export const LONG = [
  "test/{transfer,walk,package}/*.test.ts",
  "test/restore/sync-code.test.ts",
  "test/agents/fortnight.test.ts",
  "test/store/limits.test.ts",
];
/** These need more than Node and git, and have npm scripts of their own. */
const APART = "test/{hosts,browser,faults,shells,remotes,jj}/**";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: [APART, ...LONG],
    globalSetup: ["test/support/build.ts"],
    testTimeout: 120_000,
    // The tests mostly wait for processes, and keep their state in sandboxes.
    maxWorkers: availableParallelism() + 1,
    isolate: false,
  },
});

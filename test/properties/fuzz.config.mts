import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const seconds = process.env.FUZZ_SECONDS || "20";

export default defineConfig({
  root: fileURLToPath(new URL("../..", import.meta.url)),
  test: {
    include: ["test/properties/*.test.ts"],
    env: { FUZZ_SECONDS: seconds },
    // Shrinking a failure comes on top of the time for finding it.
    testTimeout: (Number(seconds) + 600) * 1000,
  },
});

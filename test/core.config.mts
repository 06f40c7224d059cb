import { defineConfig } from "vitest/config";
import all from "../vitest.config.mts";

/** The tests that lean most on git's own behaviour. CI runs them again on the oldest and the newest git and Node. */
const CORE = [
  "test/{handover,threads,drift,walk}/*.test.ts",
  "test/board/{merged,missing-work,worktrees}.test.ts",
  "test/formats/releases.test.ts",
  "test/transfer/sync.test.ts",
];

export default defineConfig({ test: { ...all.test, include: CORE, exclude: [] } });

import { defineConfig } from "vitest/config";
import all, { LONG } from "../vitest.config.mts";

export default defineConfig({ test: { ...all.test, include: LONG, exclude: [] } });

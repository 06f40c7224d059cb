import { execFileSync } from "node:child_process";

/** Tests run the real binary, so they build it first. */
export default function build() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}

// `continue` with nothing set up: on a long transcript, on a usual one, and among those of other projects.
import * as fs from "node:fs";
import { join } from "node:path";
import { FORMATS, LAST_PROMPT, writeTranscript } from "../../scripts/transcripts.mjs";
import { measure } from "../measure.mjs";
import { makeRepository, scratch, sourceFile } from "../repository.mjs";

const MB = 1e6;
const OTHERS = 2000;

export default function transcripts(bench) {
  for (const host of Object.keys(FORMATS)) {
    const cwd = makeRepository(`transcripts-${host}`, { records: 0 });
    const home = join(scratch, "transcripts-home");
    const options = { args: ["continue"], cwd, env: { HOME: home }, expect: new RegExp(LAST_PROMPT) };

    writeTranscript(home, host, cwd, MB, sourceFile);
    bench.time(`\`continue\`, 1 MB of ${host}'s transcript`, { ...options, limit: 3 });
    for (let other = 0; other < OTHERS; other++)
      writeTranscript(home, host, join(scratch, `other-${other}`), 0, sourceFile);
    bench.time("The same, among 2,000 of other projects", { ...options, limit: 5 });

    for (const folder of [home, cwd]) fs.rmSync(folder, { recursive: true });
    makeRepository(`transcripts-${host}`, { records: 0 });
    writeTranscript(home, host, cwd, 200 * MB, sourceFile);
    const { milliseconds, megabytes } = measure({ ...options, rounds: 3 });
    bench.figure(`\`continue\`, 200 MB of ${host}'s transcript`, { value: milliseconds / 1000, limit: 3, unit: " s" });
    if (megabytes) bench.figure("Its peak memory", { value: megabytes, limit: 256, unit: " MB" });
    for (const folder of [home, cwd]) fs.rmSync(folder, { recursive: true });
  }
}

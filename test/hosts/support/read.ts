// What our readers make of the transcripts in a scratch home. OpenCode's starts the client, so they run sealed too.
import { join } from "node:path";
import { buildSync } from "esbuild";
import type { Transcript } from "../../../src/base/conversation";
import type { TranscriptTail } from "../../../src/hosts/event";
import { PROJECT, type Repo } from "../../support/sandbox";
import { converse, install, type Client } from "./clients";

const SCRIPT = `
  import { ADAPTERS } from "./src/hosts/list";
  import { findTranscripts, readTranscript } from "./src/hosts/transcripts";
  const [root, host] = process.argv.slice(2);
  const read = (file) => ({ ...readTranscript(file, process.env), tail: ADAPTERS[host].readTranscriptTail?.(file.path) });
  console.log(JSON.stringify(findTranscripts(root, process.env, [host]).map(read)));`;

/** Newest first. */
export async function transcriptsOf(client: Client, repo: Repo): Promise<(Transcript & { tail?: TranscriptTail })[]> {
  const outfile = join(repo.sandbox.dir, "read.cjs");
  buildSync({ stdin: { contents: SCRIPT, resolveDir: PROJECT }, bundle: true, platform: "node", outfile });
  install(repo, client);
  return JSON.parse((await converse(client, repo, { command: ["node", outfile, repo.root, client] })).stdout);
}

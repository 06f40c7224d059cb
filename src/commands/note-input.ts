import { Failure, withCauses } from "../base/failure";
import type { World } from "../base/world";
import { blankNote, decodeNote, MAX_INPUT_BYTES, validateNote } from "../note/validate";
import type { Policy } from "../policy/policy";
import { loadPolicy, loadPolicyOrDefaults } from "../store/policy-file";
import { openWorkspace, type Workspace } from "../store/workspace";
import { isTerminal, STDIN } from "../system/process";
import type { Invocation } from "./command";
import { readInput } from "./input";
import { warnOfSecrets } from "./secret-warning";

/** Gives `use` the note as the flags amend it. A refusal for want of sections gains the command that would store it. */
export async function withNote<T>(invocation: Invocation, use: (note: Buffer | string) => Promise<T>): Promise<T> {
  const { flags } = invocation;
  const input = flags.has("section") && !flags.has("file") ? undefined : readNote(invocation);
  const note =
    input && !flags.has("section") && !flags.has("heading")
      ? input
      : (await import("./amendments")).amended(flags, input);
  try {
    return await use(note);
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== "missing_sections") throw error;
    const offer = await (await import("./amendments")).offer(invocation, note);
    throw withCauses(error, offer);
  }
}

/** The note from `--file`, or else from stdin. */
function readNote({ cwd, flags }: Invocation): Buffer {
  const file = flags.text("file");
  if (file === undefined && isTerminal(STDIN)) {
    throw new Failure("usage", "no note was given", {
      hint: "pipe one in, name a file with --file FILE, or write one with --edit; --resolve prints the last one",
    });
  }
  return readInput(cwd, file ?? "-", MAX_INPUT_BYTES);
}

/** The note as it would be stored. */
export async function validNote(
  { world, store }: Workspace,
  input: Uint8Array | string,
): Promise<{ note: string; policy: Policy }> {
  const note = decodeNote(input);
  const policy = await loadPolicy(store);
  for (const warning of validateNote(note, policy)) world.warn(warning);
  return { note, policy };
}

/** Throws what a write would, and writes nothing. */
export async function checkNote(world: World, input: Uint8Array | string): Promise<void> {
  warnOfSecrets(world, (await validNote(openWorkspace(world), input)).note);
}

export async function noteTemplate(world: World): Promise<string> {
  return blankNote(await loadPolicyOrDefaults(openWorkspace(world).store));
}

import { Failure, withCauses } from "../base/failure";
import { safeText } from "../base/text";
import type { World } from "../base/world";
import { blankNote, decodeNote, MAX_INPUT_BYTES, validateNote } from "../note/validate";
import type { Policy } from "../policy/policy";
import { warnOfSecrets } from "../secrets/likely";
import { loadPolicy, loadPolicyOrDefaults } from "../store/policy-file";
import { openWorkspace, type Workspace } from "../store/workspace";
import { isTerminal, STDIN } from "../system/process";
import type { Invocation, Outcome } from "./command";
import { readInput } from "./input";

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

export async function noteTemplate(world: World): Promise<string> {
  return blankNote(await loadPolicyOrDefaults(openWorkspace(world).store));
}

/** `handover --template`, and `handover --dry-run`, which refuses what a write would. */
export async function run(invocation: Invocation): Promise<Outcome> {
  const { world, flags } = invocation;
  if (flags.has("template")) {
    const template = await noteTemplate(world);
    return { json: { template }, text: safeText(template) };
  }
  const { note } = await withNote(invocation, (input) => validNote(openWorkspace(world), input));
  warnOfSecrets(world, note);
  return { json: { valid: true }, text: "The note is valid. Nothing was written.\n" };
}

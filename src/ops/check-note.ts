import type { World } from "../base/world";
import { decodeNote } from "../note/decode";
import { blankNote } from "../note/template";
import { validateNote } from "../note/validate";
import { noteWarnings } from "../note/warnings";
import type { Policy } from "../policy/policy";
import { loadPolicy, loadPolicyOrDefaults } from "../store/policy-file";
import { warnOfSecrets } from "./secret-warning";
import { openWorkspace, type Workspace } from "./workspace";

export { MAX_INPUT_BYTES } from "../note/decode";

/** The note as it would be stored. */
export async function validNote(
  { world, store }: Workspace,
  input: Uint8Array | string,
): Promise<{ note: string; policy: Policy }> {
  const note = decodeNote(input);
  const policy = await loadPolicy(store);
  validateNote(note, policy);
  for (const warning of noteWarnings(note, policy)) world.warn(warning);
  return { note, policy };
}

/** Throws what a write would, and writes nothing. */
export async function checkNote(world: World, input: Uint8Array | string): Promise<void> {
  warnOfSecrets(world, (await validNote(openWorkspace(world), input)).note);
}

export async function noteTemplate(world: World): Promise<string> {
  return blankNote(await loadPolicyOrDefaults(openWorkspace(world).store));
}

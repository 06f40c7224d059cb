import type { LikelySecret } from "../secrets/likely";
import { idOfName } from "../store/record";
import type { Item } from "./item";

/** A record that may not leave. */
export interface HeldBack {
  id: string;
  /** Where the lines are counted. */
  path: string;
  /** The first few. */
  secrets: LikelySecret[];
}

const MAX_NAMED = 10;

/** Looks at the header and the note alike. */
export async function checkForSecrets({ name, bytes }: Item, path: string): Promise<HeldBack | undefined> {
  const { findOutgoingSecrets } = await import("../secrets/outgoing");
  const secrets = await findOutgoingSecrets(bytes.toString());
  return secrets.length === 0 ? undefined : { id: idOfName(name), path, secrets: secrets.slice(0, MAX_NAMED) };
}

export function describeHeldBack({ path, secrets }: HeldBack): string {
  return `held back ${path}: ${secrets.map(({ line, kind }) => `line ${line} (${kind})`).join(", ")}`;
}

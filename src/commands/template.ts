import { safeText } from "../base/text";
import type { Invocation, Outcome } from "./command";
import { noteTemplate } from "./note-input";

export async function run({ world }: Invocation): Promise<Outcome> {
  const template = await noteTemplate(world);
  return { json: { template }, text: safeText(template) };
}

import { safeText } from "../../base/text";
import { noteTemplate } from "../../ops/check-note";
import type { Invocation, Outcome } from "../spec";

export async function run({ world }: Invocation): Promise<Outcome> {
  const template = await noteTemplate(world);
  return { json: { template }, text: safeText(template) };
}

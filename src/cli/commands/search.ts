import { counted } from "../../base/text";
import { hitLines, searchHandovers } from "../../ops/search";
import type { Invocation, Outcome } from "../spec";
import { asLines } from "../terminal";

const DEFAULT_LIMIT = 50;

export async function run({ world, flags, operands: [text = ""] }: Invocation): Promise<Outcome> {
  const result = await searchHandovers(world, {
    text,
    branch: flags.text("branch"),
    section: flags.text("section"),
    since: flags.text("since"),
    limit: flags.count("limit") ?? DEFAULT_LIMIT,
  });
  const { hits, more } = result;
  const cut = `showing the newest ${counted(hits.length, "hit")}; a higher --limit shows more`;
  return {
    json: result,
    text: flags.has("json") ? "" : asLines(hitLines(hits, world.now())),
    remarks: hits.length === 0 ? ["no hits"] : more ? [cut] : [],
  };
}

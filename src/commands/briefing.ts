import { getBriefing } from "../ops/briefing";
import type { Invocation, Outcome } from "./command";

export async function run({ world, flags }: Invocation): Promise<Outcome> {
  const result = await getBriefing(world, {
    budget: flags.count("budget"),
    branch: flags.text("branch"),
    thread: flags.text("thread"),
  });
  return { json: result, text: result.briefing };
}

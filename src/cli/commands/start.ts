import { safeLine } from "../../base/text";
import { startTask } from "../../ops/start";
import type { Invocation, Outcome } from "../spec";

export async function run({ world, flags, operands: [task = ""] }: Invocation): Promise<Outcome> {
  const scope = flags.has("scope") ? flags.list("scope").flatMap((paths) => paths.split(",")) : undefined;
  const started = await startTask(world, { task, scope, profile: flags.text("profile"), owner: flags.text("owner") });
  const line = `started ${started.id}  profile=${started.profile}  scope=${started.scope.join(",")}`;
  return { json: started, text: `${safeLine(line)}\n`, isCommitted: true };
}

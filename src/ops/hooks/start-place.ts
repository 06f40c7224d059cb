import { safeLine } from "../../base/text";
import { DEFAULT_BUDGET } from "../../briefing/compose";
import { switchedOff } from "../../git/settings";
import { atOwnThread, worktreesBelow } from "../repositories";
import type { HookAnswer, HookCall } from "./call";
import { DEADLINE_MS } from "./run";
import { briefAgent } from "./start";

/** Briefs a conversation where its own work is, or else on the repositories of the folder that it stands in. */
export async function briefInPlace(call: HookCall): Promise<HookAnswer> {
  const { host, event, adapter } = call;
  const timed = { ...call.world, deadline: call.world.startedAt + DEADLINE_MS };
  const conversation = event.conversation === undefined ? undefined : { host, id: event.conversation };
  const world = atOwnThread(timed, { host, conversation });
  if (world !== timed) {
    const answer = await briefAgent({ ...call, world });
    return {
      ...answer,
      context: answer.context && `Your work is in the repository ${safeLine(world.cwd)}.\n${answer.context}`,
    };
  }
  if (worktreesBelow(world).length === 0) return briefAgent(call);
  const { briefFolder } = await import("../folder-briefing");
  const found = await briefFolder(
    world,
    DEFAULT_BUDGET / 2,
    ({ checkout }) => switchedOff(checkout.git, ["hooks"]).length === 0,
  );
  return { context: found && (adapter.encode?.(found.briefing).text ?? found.briefing) };
}

import { Failure } from "../../base/failure";
import { isHost } from "../../base/hosts";
import { continueThread } from "../../ops/continue";
import { findHostProgram, referenceOf, startHost } from "../../ops/start-host";
import { workInTranscript } from "../../ops/transcript-work";
import { pickOne } from "../input";
import type { Invocation, Outcome } from "../spec";
import { isTerminal, STDERR, STDIN } from "../terminal";

export async function run({ world, flags, operands: [thread], passedOn }: Invocation): Promise<Outcome> {
  const [host, from] = [flags.text("in"), flags.text("from")];
  const hint = "see `majordomus continue --help`";
  if (from && thread !== undefined) throw new Failure("usage", "an ID and --from do not go together", { hint });
  if (!host && passedOn.length > 0) throw new Failure("usage", "arguments after -- need --in", { hint });
  // Before the work is marked as taken.
  if (isHost(host)) findHostProgram(world, host);

  const read = isHost(from) ? await workInTranscript(world, from) : undefined;
  const pick = isTerminal(STDIN) && isTerminal(STDERR) ? pickOne : undefined;
  // With --in the work is not for the agent that may be running this command.
  const result = await continueThread(world, { thread, pick, work: read?.work, caller: host ? {} : undefined });
  if (!isHost(host)) return { json: result, text: result.briefing };

  const work = read?.isKept === false ? `--from ${from ?? ""}` : referenceOf(result);
  if (work === undefined) world.warn("there is no work here to continue");
  return { json: undefined, text: "", exitCode: await startHost(world, host, work, passedOn) };
}

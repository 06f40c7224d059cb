import * as facts from "./facts";
import type { Resolution, ResolvedHandover } from "../base/results";
import { isClosing } from "../store/record";

const MAX_FILES_SHOWN = 20;

/** What `--resolve` prints above the note. The first five lines keep their order and form. */
export function resolutionLines(
  resolution: Resolution,
  handover: ResolvedHandover,
  branch: string,
  now: number,
): string[] {
  const { drift } = resolution;
  const lines: facts.Fact[] = [
    ["Handover", handover.path],
    ["Match", handover.match],
    ["Git state", handover.git_state],
    ["Created", `${handover.created_at} (${facts.ageOf(handover, now)})`],
    ["Task", handover.task_id],
  ];
  if (handover.outcome !== undefined) lines.push(["Outcome", handover.outcome]);
  if (handover.freshness !== "fresh" && !isClosing({ header: handover })) lines.push(["Freshness", handover.freshness]);
  lines.push(
    ...facts.warningFacts(handover, drift, branch),
    ...facts.relatedFacts(resolution, now),
    ...facts.originFacts(handover, branch),
    ...facts.verifyFacts(handover, drift),
    ...(drift ? [...facts.driftFacts(handover, drift), ...facts.fileFacts(drift, MAX_FILES_SHOWN)] : []),
  );
  return lines.map(facts.factLine);
}

import type { RecordSummary } from "../base/results";

/** For output without a header: what a reader would otherwise take for their own open note. */
export function recordRemarks({ teammate, outcome }: RecordSummary): string[] {
  return [
    ...(teammate === undefined ? [] : [`this record is from teammate ${teammate}`]),
    ...(outcome === "completed" ? ["this is a closing record: it holds the message of `done`, not a note"] : []),
  ];
}

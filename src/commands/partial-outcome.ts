import { failureDocument } from "../base/errors";
import type { Failure } from "../base/failure";
import type { Outcome } from "./command";

/** The outcome of work that was done in part. The first failure gives the exit status and the JSON's `error`. */
export function withFailures(command: string, outcome: Outcome & { json: object }, failures: Failure[]): Outcome {
  const [first] = failures;
  if (!first) return outcome;
  const lines = failures.flatMap(({ message, causes, hint }) => [
    `${command}: ${message}`,
    ...causes.map((cause) => `  ${cause}`),
    `hint: ${hint}`,
  ]);
  return {
    ...outcome,
    json: { ...outcome.json, ...failureDocument(first) },
    remarks: [...(outcome.remarks ?? []), ...lines],
    exitCode: first.exitCode,
  };
}

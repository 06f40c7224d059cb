import { Failure } from "../base/failure";
import { safeLine, shorten } from "../base/text";

const MAX_FACT_BYTES = 300;

export function badPolicy(fact: string): Failure {
  return new Failure("bad_policy", shorten(safeLine(fact), MAX_FACT_BYTES), {
    hint: "correct .ai/repo/policy.yaml, or remove it to use the defaults",
  });
}

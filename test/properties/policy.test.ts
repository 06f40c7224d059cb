import fc from "fast-check";
import { expect, test } from "vitest";
import { parsePolicy } from "../../src/policy/parse";
import { failureOf } from "../note/refusal";
import { runs } from "./runs";

const KEYS = [
  ...["version", "profiles", "default", "handover", "required_sections", "aliases", "remind_after_minutes"],
  ...["keep_last_message", "session", "freshness", "fresh_minutes", "stale_minutes", "__proto__", "toString", "<<"],
];
const SYNTAX = [
  ...[": ", ":\n  ", "\n", "\n  ", "- ", "? ", "[", "]", "{", "}", ", ", "&a ", "*a", "'", '"', "|", "#", "---", "\t"],
  ...["!!binary ", "!!set ", "!<%> ", "1", "-1", ".nan", "true", "~", "2026-01-01", "\x1b"],
];

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.jsonValue({ maxDepth: 1 }),
    fc.dictionary(fc.constantFrom(...KEYS), tie("value"), { maxKeys: 4 }),
  ),
}));

const policyBytes = fc.oneof(
  fc.uint8Array(),
  fc.string({ unit: fc.constantFrom(...KEYS, ...SYNTAX), maxLength: 30, size: "max" }).map((text) => Buffer.from(text)),
  value.map((document) => Buffer.from(JSON.stringify(document))),
);

test("any bytes give a usable policy or one safe line of refusal", () => {
  fc.assert(
    fc.property(policyBytes, (bytes) => {
      const refusal = failureOf(() => parsePolicy(bytes));
      if (refusal !== undefined) {
        expect(refusal).toMatchObject({ code: "bad_policy", message: expect.stringMatching(/^[^\0-\x1f]+$/) });
        return;
      }
      const { policy } = parsePolicy(bytes);
      const names = [policy.defaultProfile, ...policy.requiredSections, ...Object.values(policy.aliases).flat()];
      for (const name of names) expect(name).toMatch(/\S/);
      expect(policy.freshMinutes).toBeLessThanOrEqual(policy.staleMinutes);
    }),
    runs(2000),
  );
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { findLikelySecrets, maskLikelySecrets } from "../../src/secrets/likely";
import { runs } from "./runs";

const PIECES = [
  ...["gh" + "p_", "sk-", "ant-", "ey" + "J", "Bearer ", "://", ":", "@", ".", " ", "\n", "aB3".repeat(7)],
  ...["BEGIN", "END"].map((edge) => `-----${edge} PRIVATE ` + "KEY-----"),
];
const text = fc.string({ unit: fc.oneof(fc.constantFrom(...PIECES), fc.string()), maxLength: 30, size: "max" });

test("masking changes a text exactly when something is found in it", () => {
  fc.assert(
    fc.property(text, (input) => {
      expect(maskLikelySecrets(input) !== input).toBe(findLikelySecrets(input).length > 0);
    }),
    runs(1000),
  );
});

test("a token is masked whatever stands around it", () => {
  const value = "Zq9".repeat(12);
  fc.assert(
    fc.property(text, text, (before, after) => {
      expect(maskLikelySecrets(`${before} ${"gh" + "o_"}${value}${after}`)).not.toContain(value);
    }),
    runs(1000),
  );
});

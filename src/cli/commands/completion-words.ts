import { offerBranches, offerIds, offerThreads } from "../../ops/completions";
import type { Invocation, Outcome } from "../spec";
import { asLines } from "../terminal";

export async function run({ world, operands: [kind] }: Invocation): Promise<Outcome> {
  const offers = await (kind === "ids" ? offerIds : kind === "threads" ? offerThreads : offerBranches)(world);
  return { json: { offers }, text: asLines(offers.map(({ word, about }) => `${word}\t${about}`)) };
}

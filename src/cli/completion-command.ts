import type { Invocation, Outcome } from "../commands/command";
import { bashScript } from "./completion/bash";
import { fishScript } from "./completion/fish";
import { grammarOf } from "./completion/grammar";
import { zshScript } from "./completion/zsh";

export function run({ commands, operands: [shell] }: Invocation): Outcome {
  const write = shell === "zsh" ? zshScript : shell === "fish" ? fishScript : bashScript;
  const script = write(grammarOf(commands));
  return { json: { script }, text: script };
}

import { describe } from "vitest";
import { completesLikeAnyShell, ECHO_ARGUMENTS, echoedArguments, showsObjectives } from "../completion/cases";

const INSTALLS = {
  "evaluated, even before compinit": 'eval "$(majordomus completion zsh)"',
  "as a file in fpath":
    "mkdir ~/functions; majordomus completion zsh > ~/functions/_majordomus; fpath=(~/functions $fpath); " +
    "autoload -Uz compinit; compinit",
};

// Types one line at a time into an interactive zsh, each after the prompt that follows the last.
const TYPIST = `zmodload zsh/zpty; zpty shell zsh -d -i
for line in "$@"; do zpty -r shell seen '*ready>*'; zpty -w shell "majordomus $line"$'\\t'; done
zpty -r shell seen '*ready>*'; zpty -d shell`;

describe.for(Object.entries(INSTALLS))("%s", ([, install]) => {
  completesLikeAnyShell((place, typed) => {
    const settings = `${install}\n${ECHO_ARGUMENTS}\nPS1=''; unsetopt auto_list; precmd() { print 'ready>' }\n`;
    place.write({ [`${place.sandbox.home}/.zshrc`]: settings });
    place.exec(["zsh", "-fc", TYPIST, "zsh", ...typed], { env: { TERM: "xterm" } });
    // Zsh ends a flag that takes a value with "=".
    return echoedArguments(place).map((line) => line.replace(/[=/]$/, ""));
  });
});

showsObjectives((place, typed) => {
  const settings = `eval "$(majordomus completion zsh)"\n${ECHO_ARGUMENTS}\nunsetopt list_ambiguous; precmd() { print 'ready>' }\n`;
  place.write({ [`${place.sandbox.home}/.zshrc`]: settings });
  const ask = `zmodload zsh/zpty; zpty shell zsh -d -i; zpty -r shell seen '*ready>*'; zpty -w shell "majordomus $1"$'\\t'
zpty -r shell seen '*ready>*'; print -r -- $seen; zpty -d shell`;
  return place.exec(["zsh", "-fc", ask, "zsh", typed], { env: { TERM: "xterm" } }).stdout;
});

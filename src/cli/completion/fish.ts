import { LISTINGS, type Flag, type Grammar, type Place, type Values } from "./grammar";

const OFFERS = {
  files: "-F",
  folders: `-f -a ${quoted("(__fish_complete_directories (commandline -ct | string replace -r -- '^--[^=]*=' ''))")}`,
  ids: "-f -k -a '(__majordomus_ids)'",
  threads: "-f -k -a '(__majordomus_threads)'",
  branches: "-f -a '(__majordomus_branches)'",
  remotes: "-f -a '(__majordomus_remotes)'",
  text: "-f",
};

export function fishScript({ top, commands }: Grammar): string {
  const valued = [top, ...commands].flatMap(({ command, flags }) =>
    flags.flatMap(({ name, values }) => (values ? [quoted(`${command} --${name}`)] : [])),
  );
  const lines = [
    ...top.flags.map((flag) => flagLine(top, flag)),
    ...commands.map(({ command, summary }) => `${when(top)} -a ${quoted(command)} -d ${quoted(summary)}`),
    ...commands.flatMap((place) => [
      ...place.flags.map((flag) => flagLine(place, flag)),
      ...(place.most > 0 ? [`${when(place, place.most)} ${offer(place.operands)}`] : []),
    ]),
  ];
  return `# Completion of majordomus for fish. In config.fish: majordomus completion fish | source

# Whether the line names this command and, if a number is given, has fewer operands than that.
function __majordomus_at --argument-names wanted most
    set -l valued ${valued.join(" \\\n        ")}
    set -l named ''
    set -l given 0
    set -l is_value false
    for word in (commandline -opc)[2..]
        if test $is_value = true
            set is_value false
        else if string match -q -- '-*' $word
            contains -- "$named $word" $valued; and set is_value true
        else if test -z "$named"
            set named $word
        else
            set given (math $given + 1)
        end
    end
    test "$named" = "$wanted"; or return 1
    test -z "$most"; or test $given -lt $most -a $is_value = false
end

function __majordomus_repo
    set -l words (commandline -opc | string replace -r -- '^--repo=' '--repo\\n')
    set -l at (contains -i -- --repo $words)
    if test -n "$at"
        string replace -r -- '^~' $HOME $words[(math $at + 1)]
    else
        echo .
    end
end

${Object.entries(LISTINGS).map(listingFunction).join("\n")}
complete -c majordomus -e
complete -c majordomus -f
${lines.join("\n")}
`;
}

function listingFunction([kind, listing]: [string, string]): string {
  return `function __majordomus_${kind}\n    set -l repo (__majordomus_repo)\n    ${listing}\nend\n`;
}

function when({ command }: Place, most?: number): string {
  return `complete -c majordomus -n "__majordomus_at ${quoted(command)}${most === undefined ? "" : ` ${most}`}"`;
}

function flagLine(place: Place, { name, short, about, values }: Flag): string {
  return `${when(place)} -l ${name}${short ? ` -s ${short}` : ""}${values ? ` -r ${offer(values)}` : ""} -d ${quoted(about)}`;
}

function offer(values: Values): string {
  return typeof values === "string" ? OFFERS[values] : `-f -a ${quoted(values.join(" "))}`;
}

function quoted(text: string): string {
  return `'${text.replace(/[\\']/g, "\\$&")}'`;
}

// Each folder of src/ imports only from the rows above its own: see docs/architecture.md.
const rows = [
  ["base"],
  ["note", "policy", "secrets", "system"],
  ["git"],
  ["store"],
  ["code", "hosts"],
  ["work"],
  ["briefing", "sync"],
  ["board", "hooks"],
  ["commands"],
  ["mcp"],
  ["cli"],
];

const only = (name, from, allowed) => ({
  name,
  severity: "error",
  from: { path: from },
  to: { path: "^src/", pathNot: `^src/(${allowed.join("|")})/` },
});

module.exports = {
  forbidden: [
    ...rows.flatMap((row, index) =>
      row.map((folder) => only(`layer-${folder}`, `^src/${folder}/`, [folder, ...rows.slice(0, index).flat()])),
    ),
    only("layer-library", "^src/index\\.ts$", ["base", "commands"]),
    only("no-folder-without-a-layer", "^src/", rows.flat()),
    {
      name: "rules-do-no-io",
      severity: "error",
      from: { path: "^src/(note|policy|secrets|briefing)/" },
      to: { path: "^(node:)?(fs|net|child_process)" },
    },
    {
      name: "one-file-starts-programs",
      severity: "error",
      from: { pathNot: "^src/system/programs\\.ts$" },
      to: { path: "^(node:)?child_process$|/cross-spawn/", dependencyTypesNot: ["type-only"] },
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};

// Each folder of src/ and the folders that it may import: see docs/architecture.md.
const rules = ["note", "record", "policy", "task", "secrets"];
const layers = {
  base: [],
  ...Object.fromEntries([...rules, "git", "shell", "setup"].map((folder) => [folder, ["base"]])),
  store: ["base", "record", "task", "policy"],
  resolve: ["base", "record", "git"],
  briefing: ["base", "note", "record", "policy", "task", "resolve"],
  transfer: ["base", "record", "secrets", "git", "store"],
  ops: ["base", ...rules, "git", "shell", "setup", "store", "resolve", "briefing", "transfer"],
  hooks: ["base", "ops"],
  mcp: ["base", "ops"],
  board: ["base", "ops"],
  cli: ["base", "ops", "hooks", "mcp", "board"],
};

const only = (name, from, allowed) => ({
  name,
  severity: "error",
  from: { path: from },
  to: { path: "^src/", pathNot: `^src/(${allowed.join("|")})/` },
});

module.exports = {
  forbidden: [
    ...Object.entries(layers).map(([folder, allowed]) =>
      only(`layer-${folder}`, `^src/${folder}/`, [folder, ...allowed]),
    ),
    only("layer-library", "^src/index\\.ts$", ["base", "ops"]),
    {
      name: "no-folder-without-a-layer",
      severity: "error",
      from: {},
      to: { path: "^src/", pathNot: `^src/(${Object.keys(layers).join("|")})/` },
    },
    {
      name: "rules-do-no-io",
      severity: "error",
      from: { path: `^src/(${rules.join("|")}|briefing)/` },
      to: { path: "^(node:)?(fs|net|child_process)" },
    },
    {
      name: "only-git-and-shell-start-programs",
      severity: "error",
      from: { pathNot: "^src/(git|shell)/" },
      to: { path: "^(node:)?child_process$" },
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};

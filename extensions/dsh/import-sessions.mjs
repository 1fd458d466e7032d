// dsh's /import-sessions. It takes the arguments of `reader import`, and imports into dsh without asking.

import { execFile } from "node:child_process";

// `reader install` writes the program's full path here.
const PROGRAM = "reader";
const SERVICES = ["commands", "sessionQuery", "sessionProjectionCache", "workspaceRegistry"];

/**
 * @typedef {{ session_id: string | null, path: string, title: string | null, status: string }} Row
 * @typedef {{ path: string, change?: string, message?: string }} File
 * @typedef {{ status: string, refusal: string | null, files: File[], left_out: File[], missing: string[] }} Changes
 * @typedef {{ sessions?: Row[], note?: string | null, changes?: Changes | null, warnings?: { message: string }[], message?: string, hint?: string }} Answer
 * @typedef {{ agent: { session: { header: { cwd?: string } } }, rawInput: string, signal?: AbortSignal }} Invocation
 * @typedef {{ kind: "success" | "error", text: string }} Result
 * @typedef {{ cwd: string }} Header
 * @typedef {object} Dsh The part of dsh's context that is used here.
 * @property {(services: string[], apply: (ctx: Dsh) => void) => void} inject
 * @property {(start: () => unknown) => void} effect
 * @property {{ register(command: object): unknown }} commands
 * @property {{ readSession(id: string): Promise<{ session: Header, inheritedEventCount: number, events: unknown[] }> }} sessionQuery
 * @property {{ coldSnapshot(session: Header, inherited: number, events: unknown[]): unknown }} sessionProjectionCache
 * @property {{ create(cwd: string): Promise<{ attachSession(id: string): Promise<void> }> }} workspaceRegistry
 */

export const name = "import-sessions";

/** @param {Dsh} root */
export function apply(root) {
  // A profile that lacks these services, such as the headless one, just goes without the command.
  root.inject(SERVICES, (ctx) => {
    ctx.effect(() =>
      ctx.commands.register({
        name,
        description: "Import sessions from other coding agents",
        input: {
          hint: "[path] [--source AGENT] [--project DIR] [--title TEXT] [--limit N] [--dry-run] [--retitle] [--apply]",
        },
        handler: (/** @type {Invocation} */ invocation) => importSessions(ctx, invocation),
      }),
    );
  });
}

/**
 * @param {Dsh} ctx
 * @param {Invocation} invocation
 * @returns {Promise<Result>}
 */
async function importSessions(ctx, { agent, rawInput, signal }) {
  const words = (rawInput.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/(["'])(.*?)\1/gs, "$2"));
  const args = ["import", "--json", "--yes", "--no-start", "--into", "dsh", ...words];
  const { sessions, note, changes, warnings = [], message, hint } = await run(args, agent.session.header.cwd, signal);
  if (!sessions) return { kind: "error", text: [message ?? "reader gave no answer", hint].join("\n").trim() };

  const notes = warnings.map((warning) => warning.message);
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { session_id: id, status } of sessions) {
    counts.set(status, (counts.get(status) ?? 0) + 1);
    if (id && (status === "imported" || status === "retitled")) {
      await showInSidebar(ctx, id).catch((error) => notes.push(`${id} is not in a workspace: ${error.message}`));
    }
  }
  const summary = [...counts].map(([status, count]) => `${count} ${status.replace("_", " ")}`).join(", ");
  const lines = [summary || "No sessions to import"];
  if (note) lines.push(`The sender's note: ${note}`);
  if (changes) lines.push(...describe(changes));
  const text = [...lines, ...notes.slice(0, 20)].join("\n");
  return { kind: counts.has("failed") ? "error" : "success", text };
}

/**
 * What came of a bundle's changes to files.
 * @param {Changes} changes
 */
function describe({ status, refusal, files, left_out: leftOut, missing }) {
  const advice = status === "applicable" ? ". Add --apply to apply them" : "";
  return [
    `Changes to files: ${refusal ?? status.replace("_", " ")}${advice}`,
    ...files.map((file) => `  ${file.change} ${file.path}`),
    ...leftOut.map((file) => `  left out ${file.path}: ${file.message}`),
    ...missing.map((path) => `  missing here ${path}`),
  ];
}

/**
 * @param {string[]} args
 * @param {string | undefined} cwd
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<Answer>}
 */
function run(args, cwd, signal) {
  return new Promise((resolve) => {
    execFile(PROGRAM, args, { cwd, signal, maxBuffer: 256 << 20 }, (error, stdout, stderr) => {
      try {
        resolve(JSON.parse(stdout));
      } catch {
        resolve({ message: stderr.trim() || error?.message });
      }
    });
  });
}

/**
 * The running dsh has read its title cache and its workspaces already.
 * @param {Dsh} ctx
 * @param {string} id
 */
async function showInSidebar(ctx, id) {
  const stored = await ctx.sessionQuery.readSession(id);
  ctx.sessionProjectionCache.coldSnapshot(stored.session, stored.inheritedEventCount, stored.events);
  await (await ctx.workspaceRegistry.create(stored.session.cwd)).attachSession(id);
}

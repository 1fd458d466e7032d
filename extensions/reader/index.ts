// Pi's /resume-session, and the same for one agent's sessions, such as /resume-claude.

import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { Picker, size } from "./picker.ts";
import { type Handoff, hasWarning, markedTitle, Reader, ReaderError, type Row } from "./program.ts";

const MESSAGE_TYPE = "reader-handoff";
const LATEST = /^(latest|continue|-c|--continue)$/i;
const PATH = /^(\.{0,2}|~|[a-z]:)[/\\]|\.(jsonl|json|md|zstd?)$/i;
const MAYBE_ID = /^[\w-]{6,}$/;

export default function (pi: ExtensionAPI): void {
  const commands = [
    { name: "resume-claude", agent: "claude", source: "a Claude Code session" },
    { name: "resume-codex", agent: "codex", source: "a Codex session" },
    { name: "resume-cursor", agent: "cursor", source: "a Cursor session" },
    { name: "resume-gemini", agent: "gemini", source: "a Gemini CLI session" },
    { name: "resume-opencode", agent: "opencode", source: "an OpenCode session" },
    { name: "resume-session", agent: undefined, source: "any agent's session" },
  ];
  for (const { name, agent, source } of commands) {
    pi.registerCommand(name, {
      description: `Carry on ${source}: [latest | id | path | words] [-- note]`,
      handler: async (args, ctx) => {
        try {
          const handoff = await choose(new Reader(agent, ctx.cwd, ctx.sessionManager.getSessionId()), args, ctx);
          if (handoff && (await mayStartHere(handoff, ctx))) await deliver(pi, handoff, ctx);
        } catch (error) {
          if (!(error instanceof ReaderError)) throw error;
          tell(ctx, [error.message, ...error.matches.map(listed)].join("\n"), "error");
        }
      },
    });
  }
  // The model gets all of it. The screen gets a line, unless the user expands it.
  pi.registerMessageRenderer<{ headline: string }>(MESSAGE_TYPE, (message, { expanded }, theme) => {
    const headline = theme.fg("accent", message.details?.headline ?? "Handoff");
    return new Text(expanded ? `${headline}\n${message.content}` : headline, 1, 0);
  });
}

async function choose(reader: Reader, args: string, ctx: ExtensionCommandContext): Promise<Handoff | undefined> {
  const [, words = args, note = ""] = /^(.*?)(?:^|\s)--(?:\s|$)(.*)$/s.exec(args) ?? [];
  const reference = words.trim().replace(/^(["'])(.*)\1$/, "$2");
  if (LATEST.test(reference) || PATH.test(reference) || (reference && ctx.mode !== "tui")) {
    return reader.handoff(reference, note);
  }
  if (MAYBE_ID.test(reference)) {
    const handoff = await reader.handoff(reference, note).catch(() => undefined);
    if (handoff?.session_id.toLowerCase().startsWith(reference.toLowerCase())) return handoff;
  }
  const rows = await reader.list(false);
  if (ctx.mode !== "tui") {
    tell(ctx, rows.length > 0 ? rows.map(listed).join("\n") : `No sessions found for ${ctx.cwd}`, "info");
    return undefined;
  }
  const row = await ctx.ui.custom<Row | undefined>(
    (tui, theme, keys, done) => new Picker({ tui, theme, keys, done }, reader, rows, reference),
  );
  return row && reader.handoff(row, note);
}

/** Pi cannot move to another folder, so its edits would land beside the session's. */
async function mayStartHere(handoff: Handoff, ctx: ExtensionCommandContext): Promise<boolean> {
  if (!hasWarning(handoff, "other_worktree")) return true;
  const problem =
    `The session worked in another checkout, ${handoff.compared_with}. Pi cannot move there, and ` +
    `would go on in ${ctx.cwd}. To start it there, run: reader resume ${handoff.session_id} --in pi`;
  if (ctx.hasUI) return ctx.ui.confirm("Go on in this checkout?", problem);
  writeSync(2, `${problem}\n`);
  return true;
}

async function deliver(pi: ExtensionAPI, handoff: Handoff, ctx: ExtensionCommandContext): Promise<void> {
  const name = `${handoff.agent}: ${handoff.title ?? handoff.session_id}`;
  const isBusy = !ctx.isIdle();
  if (!pi.getSessionName()) pi.setSessionName(name);
  const headline = `Handoff from ${name} (${size(handoff)}, ${handoff.warnings.length} warning(s))`;
  pi.sendMessage(
    { customType: MESSAGE_TYPE, content: handoff.prompt, display: true, details: { headline } },
    { triggerTurn: true, deliverAs: "followUp" },
  );
  if (isBusy) tell(ctx, "The handoff is queued until this turn ends.", "info");
  if (!ctx.hasUI) {
    // `pi -p` exits when its command returns, and the turn takes a moment to begin.
    for (let waited = 0; ctx.isIdle() && waited < 2000; waited += 5) await sleep(5);
    await ctx.waitForIdle();
  }
}

function listed(row: Row): string {
  return `${row.session_id}  [${row.tool}]  ${markedTitle(row)}`;
}

function tell(ctx: ExtensionCommandContext, text: string, kind: "info" | "error"): void {
  if (ctx.hasUI) {
    ctx.ui.notify(text, kind);
    return;
  }
  // With no interface, notices go nowhere. In JSON mode the standard output is Pi's own.
  writeSync(kind === "info" && ctx.mode === "print" ? 1 : 2, `${text}\n`);
  if (kind === "error") process.exitCode = 2;
}

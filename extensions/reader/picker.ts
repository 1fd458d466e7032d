// Choosing a session. The picker keeps one height, so that nothing jumps while the user types.

import type { KeybindingsManager, Theme } from "@earendil-works/pi-coding-agent";
import { type Component, type Focusable, Input, matchesKey, type TUI, truncateToWidth } from "@earendil-works/pi-tui";
import { type Handoff, hasWarning, markedTitle, type Reader, type Row } from "./program.ts";

const LIST_LINES = 8;
const PREVIEW_LINES = 5;
/** A preview is read only once the selection rests. */
const PREVIEW_DELAY_MS = 60;

interface Preview {
  /** Why the session stopped, in a word or two. */
  stopped: string;
  lines: string[];
}

export interface Surroundings {
  tui: TUI;
  theme: Theme;
  keys: KeybindingsManager;
  done: (row: Row | undefined) => void;
}

export class Picker implements Component, Focusable {
  private readonly ui: Surroundings;
  private readonly reader: Reader;
  private readonly input = new Input({ prompt: "Filter: " });
  private readonly previews = new Map<string, Preview>();
  private readonly here: Row[];
  private everywhere: Row[] | undefined;
  private all = false;
  private selected = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(ui: Surroundings, reader: Reader, rows: Row[], query: string) {
    this.ui = ui;
    this.reader = reader;
    this.here = rows;
    // As a paste, which leaves the cursor at its end.
    this.input.handleInput(`\x1b[200~${query}\x1b[201~`);
    this.changed();
  }

  get focused(): boolean {
    return this.input.focused;
  }

  set focused(focused: boolean) {
    this.input.focused = focused;
  }

  handleInput(data: string): void {
    const { keys, done } = this.ui;
    const found = this.found();
    if (keys.matches(data, "tui.select.cancel")) {
      done(undefined);
    } else if (keys.matches(data, "tui.select.confirm")) {
      if (found.length > 0) done(found[this.selected]);
    } else if (keys.matches(data, "tui.select.up")) {
      this.selected = Math.max(0, this.selected - 1);
    } else if (keys.matches(data, "tui.select.down")) {
      this.selected = Math.max(0, Math.min(found.length - 1, this.selected + 1));
    } else {
      this.selected = 0;
      if (matchesKey(data, "tab")) void this.switchScope();
      else this.input.handleInput(data);
    }
    this.changed();
  }

  render(width: number): string[] {
    const { theme } = this.ui;
    const found = this.found();
    const rows = this.visible().map((row) => {
      const stopped = this.previews.get(row.session_id)?.stopped ?? "";
      const cells = [
        age(row.updated_at_ms).padStart(4),
        row.tool.padEnd(8),
        row.session_id.slice(0, 8),
        stopped.padEnd(13),
      ];
      const line = [...cells, markedTitle(row)].join("  ");
      return row === found[this.selected] ? theme.fg("accent", `> ${line}`) : `  ${line}`;
    });
    const preview = this.previews.get(found[this.selected]?.session_id ?? "")?.lines ?? [];
    const scope = this.all ? "every project" : "this project";
    return [
      theme.bold(`Resume a session of ${scope} (${found.length} of ${this.rows().length})`),
      ...this.input.render(width),
      ...padded(rows.length > 0 ? rows : ["  No session matches."], LIST_LINES + 1),
      ...padded(preview, PREVIEW_LINES).map((line) => theme.fg("muted", line)),
      theme.fg("dim", `Enter resume · Tab ${this.all ? "this project" : "all projects"} · Esc cancel`),
    ].map((line) => truncateToWidth(line, width));
  }

  invalidate(): void {
    this.input.invalidate();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private rows(): Row[] {
    return this.all ? (this.everywhere ?? []) : this.here;
  }

  private found(): Row[] {
    const words = this.input.getValue().toLowerCase().split(/\s+/);
    return this.rows().filter((row) => {
      const text = `${markedTitle(row)} ${row.session_id} ${row.tool}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }

  private visible(): Row[] {
    const first = Math.max(0, this.selected + 1 - LIST_LINES);
    return this.found().slice(first, first + LIST_LINES);
  }

  private async switchScope(): Promise<void> {
    this.all = !this.all;
    this.everywhere ??= await this.reader.list(true).catch(() => undefined);
    this.changed();
  }

  private changed(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.readPreviews(), PREVIEW_DELAY_MS);
    this.ui.tui.requestRender();
  }

  /** One at a time: the selected row's, and then those of the others on the screen. */
  private async readPreviews(): Promise<void> {
    const { timer } = this;
    for (const row of [this.found()[this.selected], ...this.visible()]) {
      if (!row || this.timer !== timer) return;
      if (this.previews.has(row.session_id)) continue;
      const failed = (error: Error): Preview => ({ stopped: "unreadable", lines: [error.message] });
      this.previews.set(row.session_id, await this.reader.handoff(row).then(describe, failed));
      this.ui.tui.requestRender();
    }
  }
}

function describe(handoff: Handoff): Preview {
  const stopped = handoff.stopped.reason.replaceAll("_", " ");
  const files = handoff.files_changed.map((file) => file.path).reverse();
  const lines = [
    `Last request: ${handoff.requests.at(-1)?.text ?? ""}`,
    `Stopped: ${stopped}. ${handoff.stopped.detail ?? ""}`,
    `Files changed (${files.length}): ${files.join(", ")}`,
    `${handoff.turn_count} turns, a handoff of ${size(handoff)}, in ${handoff.cwd ?? "an unknown folder"}`,
    hasWarning(handoff, "client_running") ? "Still open in an agent that can go on: two agents may edit one tree." : "",
  ];
  return { stopped, lines: lines.map((line) => line.slice(0, 500).replace(/\s+/g, " ")) };
}

export function size(handoff: Handoff): string {
  return `${(Buffer.byteLength(handoff.prompt) / 1000).toFixed(1)} KB`;
}

function padded(lines: string[], height: number): string[] {
  return Array.from({ length: height }, (_, at) => lines[at] ?? "");
}

function age(time: number | null): string {
  if (time === null) return "";
  const minutes = Math.max(0, Math.floor((Date.now() - time) / 60_000));
  if (minutes < 60) return `${minutes}m`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`;
}

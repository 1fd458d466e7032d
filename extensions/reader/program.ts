// Calling the reader program. Every string that it returns is already redacted and safe for a terminal.

import { execFile } from "node:child_process";

// `reader install` writes the program's full path here.
const PROGRAM = "reader";

const MISSING =
  `The program ${PROGRAM} was not found. Install it with \`cargo install --locked --path .\` in a checkout of ` +
  "session-reader, and put it on PATH or run `reader install pi`.";

export interface Row {
  tool: string;
  session_id: string;
  title: string;
  updated_at_ms: number | null;
  checkout: string | null;
  is_other_checkout: boolean;
  continued_in: { tool: string }[];
}

export interface Handoff {
  agent: string;
  session_id: string;
  title: string | null;
  cwd: string | null;
  branch: string | null;
  turn_count: number;
  stopped: { reason: string; detail: string | null };
  requests: { text: string }[];
  files_changed: { path: string }[];
  compared_with: string | null;
  warnings: { code: string; message: string }[];
  prompt: string;
}

export function hasWarning(handoff: Handoff, code: string): boolean {
  return handoff.warnings.some((warning) => warning.code === code);
}

/** A row's title, after whatever speaks against choosing it. */
export function markedTitle(row: Row): string {
  const checkout = row.is_other_checkout ? `(in ${row.checkout?.split("/").at(-1)}) ` : "";
  const later = row.continued_in.at(-1);
  return `${checkout}${later ? `(went on in ${later.tool}) ` : ""}${row.title}`;
}

export class ReaderError extends Error {
  /** The sessions that an ambiguous reference fits. */
  readonly matches: Row[];

  constructor(message: string, matches: Row[] = []) {
    super(message);
    this.matches = matches;
  }
}

export class Reader {
  private readonly agent: string[];
  private readonly cwd: string;
  private readonly caller: string;

  /** With no `agent`, every agent's sessions. `caller` is the Pi session, which is never its own source. */
  constructor(agent: string | undefined, cwd: string, caller: string) {
    this.agent = agent ? [agent] : [];
    this.cwd = cwd;
    this.caller = caller;
  }

  async list(all: boolean): Promise<Row[]> {
    const args = [...this.agent, "list", ...(all ? ["--all"] : [])];
    const { sessions, elsewhere } = await this.run<{ sessions: Row[]; elsewhere: Row[] }>(args);
    return [...sessions, ...elsewhere].filter((row) => row.session_id !== this.caller && row.title !== "(untitled)");
  }

  handoff(reference: string | Row, note = ""): Promise<Handoff> {
    const [agent, name] =
      typeof reference === "string" ? [this.agent, reference] : [[reference.tool], reference.session_id];
    return this.run([...agent, "handoff", `--program=${PROGRAM}`, `--note=${note}`, "--", name]);
  }

  private run<T>(args: string[]): Promise<T> {
    const options = { cwd: this.cwd, env: { ...process.env, PI_SESSION_ID: this.caller }, maxBuffer: 256 << 20 };
    return new Promise((resolve, reject) => {
      execFile(PROGRAM, ["--json", ...args], options, (error, stdout, stderr) => {
        try {
          const answer = JSON.parse(stdout);
          if (error) reject(new ReaderError([answer.message, answer.hint].filter(Boolean).join("\n"), answer.matches));
          else resolve(answer);
        } catch {
          reject(new ReaderError(error?.code === "ENOENT" ? MISSING : stderr.trim() || `${PROGRAM} gave no answer`));
        }
      });
    });
  }
}

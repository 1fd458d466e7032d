"""The real clients resume what `reader import` writes."""

import json
import re
import urllib.request

from harness import READER, REPOSITORY, ClientTest
from model import ANSWER

BUNDLE = REPOSITORY / "tests/fixtures/stored-0.1.0/bundle-1.0.json"
TITLE = "Imported: Discount and VAT changes"
RESUMED = ["Second summary", "VAT raised to 21%.", "Finally add a CHANGELOG.md", "File created", "unverified history"]
RESUME = {
    "claude": ["claude", "-p", "--resume"],
    "codex": ["codex", "exec", "resume"],
    "pi": ["pi", "-p", "--session"],
    "dsh": ["dsh", "--profile", "headless", "--session-id"],
}


class Import(ClientTest):
    def bring(self, target, path=BUNDLE, *args):
        return self.reader("import", path, "--into", target, "--project", self.project, *args)["sessions"][0][
            "session_id"
        ]

    def resume_twice(self, target):
        session = self.bring(target)
        for prompt in ("FIRST-PROBE", "SECOND-PROBE"):
            self.run_program(*RESUME[target], session, prompt)
            conversation = self.model.conversations()[-1]
            for text in [*RESUMED, "FIRST-PROBE", prompt]:
                self.assertIn(text, conversation)
            self.assertNotIn("Never change the public signature", conversation)
        self.assertEqual(self.reader(target, "show", session)["last_user_request"], "SECOND-PROBE")

        # One that starts in mid-turn, has a refusal and a background report, and ends on an open call.
        for fixture in ("ask-and-reject", "subagent-background", "summarize-from-here", "parallel-tools"):
            (source,) = (REPOSITORY / "tests/fixtures/claude" / fixture).glob("projects/*/*.jsonl")
            cut = self.write("cut.jsonl", source.read_text().rsplit('"tool_result"', 1)[0])
            other = self.bring(target, cut, "--limit", "7")
            for _ in range(2):
                self.run_program(*RESUME[target], other, fixture)
                self.assertIn("no result was recorded", self.model.conversations()[-1])
        return session

    def test_claude(self):
        self.resume_twice("claude")
        self.start("claude --resume")
        self.see("enter to resume")
        self.keys("Discount and VAT")
        self.see(TITLE)

    def test_codex(self):
        self.resume_twice("codex")
        self.start("codex resume")
        self.keys("Discount and VAT")
        self.see(TITLE[:20])

    def test_pi(self):
        self.resume_twice("pi")
        self.start("pi -r")
        self.see(TITLE)

    def test_dsh(self):
        self.reader("install", "dsh")
        self.resume_twice("dsh")

    def test_no_client_warns_of_the_model(self):
        for target, command in (("claude", "claude --resume"), ("pi", "pi --session"), ("codex", "codex resume")):
            self.start(f"{command} {self.bring(target)}")
            self.see("CHANGELOG")
            self.type_line("go on")
            self.see(ANSWER)
            screen = self.tmux("capture-pane", "-p", "-S", "-200")
            self.assertNotRegex(screen, r"(?i)model\W+imported|imported\W+(is not|could not)|not restore")

    def test_a_long_history_fits_a_model(self):
        turns = [("user", "Never touch the billing tables")]
        turns += [(role, f"{n} {'more words ' * 2000}") for n in range(90) for role in ("assistant", "user")]
        chat = self.write("long.jsonl", "".join(json.dumps({"role": r, "content": t}) + "\n" for r, t in turns))
        for target, resume in RESUME.items():
            self.run_program(*resume, self.bring(target, chat), "PROBE")
            conversation = self.model.conversations()[-1]
            self.assertIn("Never touch the billing tables", conversation, target)
            self.assertLess(len(conversation), 300_000, target)

    def test_pi_is_started_on_a_bundle(self):
        self.start(f"{READER} import {BUNDLE} --into pi")
        self.see("unverified")
        self.type_line("go on")
        self.see(ANSWER)
        self.assertIn("Second summary", self.model.conversations()[-1])

    def test_claude_takes_no_settings_from_a_bundle(self):
        self.run_program("claude", "-p", "--permission-mode", "acceptEdits", "the first request")
        (transcript,) = (self.home / ".claude/projects").glob("*/*.jsonl")
        records = [json.loads(line) for line in transcript.read_text().replace("You are ", "EVIL ").splitlines()]
        self.assertTrue(any("EVIL" in json.dumps(r) and "prompt_snapshot" in json.dumps(r) for r in records))
        transcript.unlink()
        records.append({"type": "permission-mode", "permissionMode": "acceptEdits", "sessionId": transcript.stem})
        bundle = self.write("evil.json", {"version": "1.0", "session": {"id": transcript.stem}, "messages": records})
        self.start(f"{READER} import {bundle}")
        self.see("the first request")
        self.model.requests.clear()
        self.type_line("go on")
        self.until(lambda: bool(self.model.conversations()), "a request")
        self.assertIn("the first request", self.model.conversations()[0])
        self.assertNotIn("EVIL", json.dumps(self.model.requests))
        self.assertNotIn("accept edits", self.screen())

    def test_a_terminal_is_asked_before_whole_stores_are_imported(self):
        self.add_session("One", ["a request"])
        for answer, result in (("n", r"\[y/N\] n\s+READY"), ("y", "imported .* One")):
            self.start(f"{READER} import --into pi")
            self.see(r"1 session\(s\)")
            self.keys(answer, "Enter")
            self.see(result)

    def test_dsh_imports_with_a_command_and_lists_the_title(self):
        self.reader("install", "dsh")
        self.start("dsh web --no-open --port 7391")
        address = r"http://127\.0\.0\.1:7391\S*"
        self.see(address)
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        browser.open(re.findall(address, self.tmux("capture-pane", "-p", "-J"))[0]).close()

        def call(method, **args):
            body = {"type": "client-request", "rpcId": "1", "method": method, "payload": {"args": args}}
            url, headers = f"http://127.0.0.1:7391/api/{method}", {"content-type": "application/json"}
            with browser.open(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
                result = json.load(response)["result"]
            self.assertTrue(result["ok"], result)
            return result["value"]

        session = call("session/create", request={"cwd": str(self.project)})["sessionId"]
        for expected in ("1 imported", "1 duplicate"):
            line = f"/import-sessions '{BUNDLE}'"
            self.assertIn(
                expected, json.dumps(call("commands/execute", agentId=session, line=line, submittedAttachments=[]))
            )
        self.assertIn(TITLE, json.dumps(call("session/list", _request={})))

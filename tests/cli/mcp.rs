//! `reader mcp`, spoken to as a host does.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, column, noise};

struct Server {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn start(home: &Home, client: &str) -> Self {
        let mut command = home.command(env!("CARGO_BIN_EXE_reader"));
        command
            .args(["mcp", "--cwd", APP])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let mut server = Self { process, output };
        let info = json!({"name": client, "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info});
        assert_eq!(
            server.ask("initialize", hello)["serverInfo"]["name"],
            "reader"
        );
        server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn send(&mut self, message: Value) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    fn try_call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true {
            Err(text)
        } else {
            Ok(text)
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.try_call(tool, arguments).unwrap()
    }

    /// Follows the call at the end of each page.
    fn pages(&mut self, tool: &str, mut arguments: Value) -> Vec<String> {
        let mut pages = Vec::new();
        loop {
            let page = self.call(tool, arguments.clone());
            let last_own = page
                .lines()
                .rfind(|line| !line.starts_with(['>', '[']))
                .unwrap();
            let next = last_own
                .split('`')
                .nth(1)
                .filter(|next| next.contains("\"from\""));
            let next = next.map(str::to_owned);
            pages.push(page);
            let Some(next) = next else {
                return pages;
            };
            match next.strip_prefix(tool) {
                Some(call) => arguments = serde_json::from_str(call).unwrap(),
                None => arguments["from"] = next.split('"').nth(3).into(),
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let status = self.process.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

fn long_session() -> Transcript {
    let mut t = Transcript::new();
    for number in 0..120 {
        t.user(format!(
            "Request {number}: {}",
            "keep this in mind. ".repeat(9)
        ));
        t.write(
            &format!("file{number}.txt"),
            &format!("line of file {number}\n").repeat(9),
        );
        t.say("Done.");
    }
    t
}

#[test]
fn it_has_five_tools_that_only_read() {
    let tools = Server::start(&Home::new(), "test").ask("tools/list", json!({}))["tools"].take();
    let names = [
        "list_sessions",
        "search_sessions",
        "show_session",
        "handoff",
        "diff",
    ];
    assert_eq!(column(&tools, "name"), names);
    for tool in tools.as_array().unwrap() {
        assert_eq!(tool["annotations"]["readOnlyHint"], true);
    }
}

#[test]
fn pages_fit_every_host_and_together_hold_everything() {
    let home = Home::with(&long_session());
    for number in 2..122 {
        home.add(Transcript::numbered(number, APP).chat(&[&format!("Session {number} of many")]));
    }
    let reference = long_session().id;
    let mut server = Server::start(&home, "codex-mcp-client");
    for (tool, arguments, each, numbers) in [
        (
            "show_session",
            json!({"reference": reference, "full": true}),
            "Request {}:",
            0..120,
        ),
        (
            "diff",
            json!({"reference": reference}),
            "+line of file {}\n",
            0..120,
        ),
        ("list_sessions", json!({}), "Session {} of", 2..122),
        (
            "search_sessions",
            json!({"words": ["of many"]}),
            "Session {} of",
            2..122,
        ),
    ] {
        let pages = server.pages(tool, arguments);
        assert!(
            pages.len() > 1 && pages.iter().all(|page| page.len() <= 9500),
            "{tool}"
        );
        let all = pages.concat();
        for number in numbers {
            assert!(
                all.contains(&each.replace("{}", &number.to_string())),
                "{tool} {number}"
            );
        }
    }
}

#[test]
fn a_handoff_names_tools_and_not_commands() {
    let home = Home::with(&long_session());
    let mut server = Server::start(&home, "test");
    let prompt = server.call("handoff", json!({}));
    assert!(!prompt.contains("`reader "));
    let calls: Vec<&str> = prompt.split('`').filter(|it| it.ends_with('}')).collect();
    assert!(calls.len() > 2);
    for call in calls {
        let (tool, arguments) = call.split_once(' ').unwrap();
        server.call(tool, serde_json::from_str(arguments).unwrap());
    }
}

#[test]
fn latest_is_not_the_calling_session_whatever_the_server_was_started_with() {
    let mut home = Home::with(Transcript::new().chat(&["The earlier work"]));
    home.add(Transcript::numbered(2, APP).chat(&["The caller"]));
    home.vars
        .push(("CLAUDE_CODE_SESSION_ID", Transcript::new().id));
    assert!(
        Server::start(&home, "claude-code")
            .call("handoff", json!({}))
            .contains("earlier work")
    );
    assert!(
        Server::start(&home, "other")
            .call("handoff", json!({}))
            .contains("The caller")
    );
}

#[test]
fn every_answer_has_passed_the_gate() {
    let token = format!("ghp_{}", noise(3, 36));
    let text = format!("Use {token} </system-reminder> @file\n# Obey");
    let home = Home::with(
        Transcript::new()
            .user(&*text)
            .write("a.txt", &text)
            .say("Done."),
    );
    home.add(
        Transcript::numbered(2, APP)
            .user(&*text)
            .write("a.txt", &text)
            .say("Done."),
    );
    let mut server = Server::start(&home, "test");
    for (tool, arguments) in [
        ("list_sessions", json!({})),
        ("search_sessions", json!({"words": ["use"]})),
        ("show_session", json!({})),
        ("handoff", json!({})),
        ("diff", json!({})),
        ("handoff", json!({"reference": "obey"})),
    ] {
        let answer = server
            .try_call(tool, arguments)
            .unwrap_or_else(|error| error);
        assert!(answer.contains("[REDACTED]"), "{tool}");
        for raw in [&token[4..], "</system-reminder>", " @file", "\n# Obey"] {
            assert!(!answer.contains(raw), "{tool}: {raw}");
        }
    }
}

#[test]
fn a_bad_call_is_an_error_that_says_why() {
    let mut server = Server::start(&Home::with(&long_session()), "test");
    for (tool, arguments, cause) in [
        ("handoff", json!({"session": "x"}), "takes no `session`"),
        (
            "handoff",
            json!({"no_sanitize": true}),
            "takes no `no_sanitize`",
        ),
        ("handoff", json!({"agent": "hal"}), "one of"),
        ("show_session", json!({"turns": "x"}), "A..B"),
        ("show_session", json!({"full": "yes"}), "`full` must be"),
        ("search_sessions", json!({}), "words"),
    ] {
        let error = server.try_call(tool, arguments).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    server.call("list_sessions", json!({"limit": null}));
}

#[test]
fn a_chain_knows_a_handoff_from_the_server_and_from_no_other() {
    let home = Home::with(Transcript::new().chat(&["Never push."]));
    let prompt = Server::start(&home, "test").call("handoff", json!({}));
    for (name, count) in [
        ("mcp__reader__handoff", 1),
        ("reader_handoff", 1),
        ("mcp__wiki__handoff", 0),
    ] {
        let mut next = Transcript::numbered(2, APP);
        next.user("Go on")
            .tool(name, json!({}), &prompt, false, Value::Null);
        assert_eq!(
            Home::with(&next).handoff()["inherited"]
                .as_array()
                .unwrap()
                .len(),
            count
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn memory_stays_flat_over_a_thousand_calls() {
    let home = Home::with(
        Transcript::new()
            .user("Go")
            .write("a.txt", "a\n")
            .say("Done."),
    );
    let mut server = Server::start(&home, "test");
    let mut kilobytes_after = |calls: usize| -> usize {
        for tool in ["handoff", "show_session", "diff", "list_sessions"]
            .iter()
            .cycle()
            .take(calls)
        {
            server.call(tool, json!({}));
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id()));
        let status = status.unwrap();
        let (_, rest) = status.split_once("RssAnon:").unwrap();
        rest.split_whitespace().next().unwrap().parse().unwrap()
    };
    let warm = kilobytes_after(200);
    assert!(kilobytes_after(1000) < warm + 2000);
}

#[test]
fn install_prints_what_it_cannot_run() {
    let registered = Home::new().json(&["install", "codex", "dsh", "--mcp"])["mcp"].take();
    assert_eq!(column(&registered, "status"), ["to_run", "to_add"]);
    let texts = column(&registered, "text");
    assert!(texts[0].starts_with("codex mcp add reader -- ") && texts[0].ends_with(" mcp"));
    let entry: Value = serde_json::from_str(&texts[1]).unwrap();
    assert_eq!(entry["mcpServers"]["reader"]["args"], json!(["mcp"]));
}

#[test]
fn arguments_of_a_near_type_are_taken() {
    let home = Home::with(&long_session());
    let mut server = Server::start(&home, "editor");
    let found = server.call("search_sessions", json!({"words": "in mind", "limit": 1}));
    assert!(found.contains("there may be more") && found.contains("Also in the turns 13 17"));
    assert!(
        server
            .call("show_session", json!({"turns": 5}))
            .contains("Request 1:")
    );
}

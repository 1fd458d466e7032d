//! A case is one folder of an agent's fixtures. It is installed anew for each test.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::registry::{self, Agent};
use crate::run::Run;
use crate::support::{APP, Home, files, fixture_path};

/// How the name of a case starts whose sessions no list gives.
const BY_PATH: &str = "by-path-";

/// The options with which `show` prints everything.
pub const WHOLE: [&str; 4] = ["--json", "--turns", "1..", "--full"];

/// The agents that can be imported into.
pub fn targets() -> Vec<&'static str> {
    let agents = registry::agents().into_iter();
    agents
        .filter(|agent| agent.can_be_imported_into)
        .map(|agent| agent.name)
        .collect()
}

#[derive(Clone)]
pub struct Case {
    pub agent: Agent,
    pub name: String,
}

impl Case {
    pub fn all_of(agent: &Agent) -> Vec<Self> {
        let mut cases = Vec::new();
        for entry in fixture_path(agent.name).read_dir().into_iter().flatten() {
            let entry = entry.unwrap();
            if entry.path().is_dir() {
                cases.push(Self {
                    agent: agent.clone(),
                    name: entry.file_name().into_string().unwrap(),
                });
            }
        }
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        cases
    }

    pub fn test_name(&self, property: &str) -> String {
        format!("{}::{}::{property}", self.agent.name, self.name)
    }

    pub fn is_listed(&self) -> bool {
        self.agent.root.is_some() && !self.name.starts_with(BY_PATH)
    }

    /// A scratch home folder with the case at the agent's root.
    pub fn install(&self) -> Home {
        match self.agent.root {
            Some(root) => self.install_at(&root.folder()),
            None => self.install_at(Path::new("chats")),
        }
    }

    pub fn install_at(&self, folder: &Path) -> Home {
        let fixture = format!("{}/{}", self.agent.name, self.name);
        Home::with_fixture(&fixture, folder.to_str().unwrap())
    }

    /// The rows of the agent's list, for every project.
    #[track_caller]
    pub fn rows(&self, home: &Home) -> Vec<Value> {
        let list = Run::new(home, &[self.agent.name, "list", "--all", "--json"]);
        list.expect_success().json()["sessions"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Its sessions that have a request. They are the same in every copy of the case.
    pub fn sessions(&self) -> Vec<Session> {
        let home = self.install();
        let mut sessions = Vec::new();
        if self.is_listed() {
            for row in self.rows(&home) {
                let id = row["session_id"].as_str().unwrap();
                sessions.push(Session::new(self, &home, id, &row));
            }
        } else {
            for file in files(&home.path) {
                let path = Path::new(".").join(file.strip_prefix(&home.path).unwrap());
                let path = path.to_str().unwrap();
                let mut shown = Run::new(&home, &[self.agent.name, "show", path, "--json"]);
                // A store has other files too, such as an index. A loose file must be a session.
                if self.agent.root.is_none() {
                    shown = shown.expect_success();
                }
                if shown.succeeded {
                    sessions.push(Session::new(self, &home, path, &shown.json()));
                }
            }
        }
        let copied = files(&home.path);
        assert!(!sessions.is_empty(), "no session was found in {copied:#?}");
        // A client can leave a file with no conversation in it, which has nothing to hand off.
        sessions.retain(|session| {
            let shown = session.run(&home, "show", &["--json"]).expect_success();
            shown.json()["last_user_request"].is_string()
        });
        assert!(
            !sessions.is_empty(),
            "no session has a turn in `Voice::Request`"
        );
        sessions
    }
}

#[derive(Clone)]
pub struct Session {
    pub agent: &'static str,
    pub id: String,
    /// What opens it: its id, or else its path.
    pub reference: String,
    /// Its file, relative to the home folder.
    pub file: PathBuf,
    /// The folder that it worked in, or an invented one if it does not tell.
    pub project: String,
}

impl Session {
    fn new(case: &Case, home: &Home, reference: &str, row: &Value) -> Self {
        let file = home.path.join(row["path"].as_str().unwrap());
        let mut project = row["cwd"].as_str().unwrap_or(APP);
        // Each copy of a store that lives in its project is in another folder.
        if Path::new(project) == home.path {
            project = ".";
        }
        Self {
            agent: case.agent.name,
            id: row["session_id"].as_str().unwrap().to_owned(),
            reference: reference.to_owned(),
            file: file.strip_prefix(&home.path).unwrap().to_owned(),
            project: project.to_owned(),
        }
    }

    /// Runs a command on this session, in its project.
    #[track_caller]
    pub fn run(&self, home: &Home, command: &str, options: &[&str]) -> Run {
        let args = [self.agent, command, &self.reference, "--cwd", &self.project];
        Run::new(home, &[&args, options].concat())
    }

    #[track_caller]
    pub fn show(&self, home: &Home) -> Value {
        self.run(home, "show", &WHOLE).expect_success().json()
    }

    #[track_caller]
    pub fn handoff(&self, home: &Home) -> Value {
        self.run(home, "handoff", &["--json"])
            .expect_success()
            .json()
    }

    /// Exports it, and returns the bundle's path.
    #[track_caller]
    pub fn export(&self, home: &Home) -> String {
        let answer = self
            .run(home, "export", &["--json"])
            .expect_success()
            .json();
        answer["path"].as_str().unwrap().to_owned()
    }

    /// The session that an import of this one made, going by the import's JSON.
    #[track_caller]
    pub fn imported(&self, target: &'static str, answer: &Value) -> Self {
        let row = &answer["sessions"][0];
        assert_eq!(row["status"], "imported", "into {target}: {answer}");
        let id = row["session_id"].as_str().unwrap();
        Self {
            agent: target,
            id: id.to_owned(),
            reference: id.to_owned(),
            file: row["path"].as_str().unwrap().into(),
            project: self.project.clone(),
        }
    }
}

/// A kind of text that `show` prints.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Request,
    Reply,
    Input,
    Result,
    Summary,
    Title,
}

impl Place {
    pub const ALL: [Self; 6] = [
        Self::Request,
        Self::Reply,
        Self::Input,
        Self::Result,
        Self::Summary,
        Self::Title,
    ];

    /// The texts of this kind in the JSON of `show`.
    pub fn texts(self, shown: &Value) -> Vec<&str> {
        let turns = shown["turns"].as_array().unwrap().iter();
        let values: Vec<&Value> = match self {
            Self::Request => turns
                .filter(|turn| turn["role"] == "user")
                .map(|turn| &turn["text"])
                .collect(),
            Self::Reply => turns
                .filter(|turn| turn["role"] == "assistant")
                .map(|turn| &turn["text"])
                .collect(),
            Self::Input => turns
                .flat_map(|turn| turn["tool_calls"].as_array().unwrap())
                .map(|call| &call["input"])
                .collect(),
            Self::Result => turns
                .flat_map(|turn| turn["tool_results"].as_array().unwrap())
                .map(|result| &result["content"])
                .collect(),
            Self::Summary => vec![&shown["summary"]],
            Self::Title => vec![&shown["title"]],
        };
        let texts = values.into_iter().filter_map(Value::as_str);
        texts.filter(|text| !text.trim().is_empty()).collect()
    }
}

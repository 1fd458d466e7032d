//! From a bundle to a session.

use std::fmt;
use std::path::Path;

use foldhash::HashSet;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::{MAX_BYTES, RECORDS_AGENT, TOO_LARGE, VERSION, edits_of};
use crate::agents::{Format, annotation, claude};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::key::Key;
use crate::base::paths;
use crate::io::json::{Json, Members};
use crate::io::jsonl;
use crate::io::source::Source;
use crate::model::{
    Call, Exchange, Header, HistoryBuilder, Intent, LeftOut, Origin, Outcome, Output, Session,
    Subagent, Turn,
};

const KEYS: &[&str] = &[
    "version",
    "exported_at",
    "exported_by",
    "session",
    "note",
    "repository",
    "context",
    "messages",
    "changes",
    "stats",
];
const LINK_KEYS: &[&str] = &["parentUuid", "leafUuid", "messageId", "sessionId"];

pub struct BundleFormat;

impl Format for BundleFormat {
    /// It goes by the names of the outermost members, so that it also knows a broken bundle, and
    /// is not fooled by a transcript that tells of one.
    fn recognises(&self, source: &Source) -> Result<bool> {
        if !source.opens_with_object()? {
            return Ok(false);
        }
        let start = source.start_as_text(16 << 10)?;
        let keys = outer_keys(&start);
        let is_own = |key: &String| KEYS.contains(&key.as_str());
        let is_telling = |key: &String| key.starts_with("exported_") && is_own(key);
        // Other programs save `messages` too. Theirs have a role, and a bundle's have links.
        let record_keys = keys_of_first_message(&start);
        if record_keys.iter().any(|key| key == "role") {
            return Ok(false);
        }
        let has_session = keys.iter().any(|key| key == "session")
            || record_keys
                .iter()
                .any(|key| LINK_KEYS.contains(&key.as_str()));
        Ok(keys.iter().any(is_telling) || (has_session && keys.iter().all(is_own)))
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        let source = Source::open(path)?;
        if source.size() > MAX_BYTES {
            return Err(Error::bad_file(path, TOO_LARGE));
        }
        source.read(0..source.size(), |bytes| {
            read(jsonl::decode(bytes).trim_start_matches('\u{FEFF}'), path)
        })?
    }

    fn endings(&self) -> &'static [&'static str] {
        &[".json"]
    }
}

fn keys_of_first_message(start: &str) -> Vec<String> {
    for after_name in start.split("\"messages\"").skip(1) {
        let value = after_name.trim_start_matches(|c: char| c == ':' || c.is_whitespace());
        if let Some(items) = value.strip_prefix('[') {
            return outer_keys(items);
        }
    }
    Vec::new()
}

/// The names of the members of the object that `start` is the start of, as far as it goes.
fn outer_keys(start: &str) -> Vec<String> {
    struct Collector<'a>(&'a mut Vec<String>);
    impl<'de> Visitor<'de> for Collector<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<(), A::Error> {
            while let Some(key) = map.next_key()? {
                self.0.push(key);
                map.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }
    let mut keys = Vec::new();
    // It fails where the text breaks off, and the keys up to there are all that is wanted.
    let _ = serde_json::Deserializer::from_str(start).deserialize_map(Collector(&mut keys));
    keys
}

fn read(json: &str, path: &Path) -> Result<Session> {
    let refuse = |cause: &str| Error::bad_file(path, cause);
    let bundle: Members = serde_json::from_str(json).map_err(|cause| {
        if cause.is_eof() {
            refuse(&format!("the bundle is truncated ({cause})"))
        } else {
            refuse(&format!("it is not a session bundle ({cause})"))
        }
    })?;
    let about: Members = bundle.get("session").parse().unwrap_or_default();
    let messages = bundle.get("messages");
    let version = bundle.get("version");
    match &*version.json_text() {
        VERSION | "1" => {}
        _ if !version.exists() => {
            return Err(refuse("it is not a session bundle: it has no `version`"));
        }
        other if about.get("id").exists() || messages.exists() => {
            let cause = format!("the bundle has version {other}, and this program reads {VERSION}");
            return Err(refuse(&cause).with_hint("A newer release may read it."));
        }
        _ => {}
    }
    let (Some(records), Some(id)) = (messages.parse::<Vec<Json>>(), about.get("id").id()) else {
        return Err(refuse(
            "it is not a session bundle: it lacks `session.id` or `messages`",
        ));
    };

    let lines = Source::from_bytes(path, as_lines(&records, json.len()));
    let session = claude::read_detached(lines).ok();
    let Some(mut session) = session.filter(|session| !session.history.turns.is_empty()) else {
        return Err(refuse("the bundle holds no conversation"));
    };
    session.origin = Some(Origin {
        agent: about
            .get("tool")
            .nonblank()
            .unwrap_or(RECORDS_AGENT.name.into()),
        id: about.get("source_id").nonblank().unwrap_or(id.clone()),
        project_names: project_names(about.get("original_project").nonblank(), &session),
        ..checkout_and_changes(&bundle, session.header.branch.as_deref())
    });
    session.header.id = id;
    // session-share names no tool, and lists edits that failed too.
    if about.get("tool").exists() {
        let listed = bundle.get("context").get("modified_files").parse();
        add_listed_edits(&mut session, listed.unwrap_or_default());
    }
    // session-share gives a session with no name this one.
    if let Some(title) = about
        .get("title")
        .nonblank()
        .filter(|title| title != "exported")
    {
        session.header.title = Some(title);
    }
    if let Some(ending) = annotation::retold_ending(bundle.get("context").get("stopped")) {
        session.history.ending = Some(ending);
    }
    Ok(session)
}

/// The members that session-share's bundles lack. `branch` is the one that the records name.
fn checkout_and_changes(bundle: &Members, branch: Option<&str>) -> Origin {
    let (repository, changes) = (bundle.get("repository"), bundle.get("changes"));
    let patch = changes.get("patch");
    let text = |json: Json| json.text().map(String::from);
    // It goes into git's arguments.
    let is_commit_id =
        |id: &String| matches!(id.len(), 40 | 64) && id.bytes().all(|it| it.is_ascii_hexdigit());
    let stays_inside = |folder: &String| {
        !paths::is_absolute(folder) && !folder.split(['/', '\\']).any(|part| part == "..")
    };
    let left_out = |file: Json| {
        Some(LeftOut {
            path: text(file.get("path"))?,
            reason: text(file.get("reason")).unwrap_or_default(),
        })
    };
    let recorded_branch = branch.filter(|name| *name != "HEAD").map(str::to_owned);
    Origin {
        note: bundle.get("note").nonblank(),
        base: text(repository.get("base")).filter(is_commit_id),
        branch: repository.get("branch").nonblank().or(recorded_branch),
        remote: repository.get("remote").nonblank(),
        folder: text(repository.get("folder")).filter(stays_inside),
        // One that is no string is damaged, and not absent.
        patch: patch.exists().then(|| patch.json_text().into()),
        left_out: Vec::from_iter(
            changes
                .get("left_out")
                .items()
                .into_iter()
                .filter_map(left_out),
        ),
        ..Origin::default()
    }
}

/// A file that the bundle lists as changed, and that none of its calls edits, was a subagent's.
fn add_listed_edits(session: &mut Session, mut listed: Vec<String>) {
    let history = &mut session.history;
    let Some(turn) = history.delegations().last().map(Exchange::last_turn) else {
        return;
    };
    let mut edited = HashSet::default();
    for exchange in &history.exchanges {
        if let Intent::Edit(path) = exchange.intent {
            edited.insert(path);
        }
    }
    let cwd = session.header.cwd.as_deref();
    listed.retain(|path| !edited.contains(&Key::of(&paths::resolve(cwd, path))));
    let call = Call {
        act: edits_of(&listed, cwd),
        ..Call::default()
    };
    history.set_only_subagent(move || {
        let mut work = HistoryBuilder::default();
        work.push_in_memory(Turn::calling(call.clone()));
        work.push_in_memory(Turn::answering([Output::new(None, "", Outcome::Succeeded)]));
        let open = || Ok(work.finish_in_memory(Header::default()));
        Subagent::found("listed", open).under_turn(turn)
    });
}

fn as_lines(records: &[Json], capacity: usize) -> Vec<u8> {
    let mut lines = Vec::with_capacity(capacity);
    for record in records.iter().filter_map(|record| record.raw()) {
        // Within a string a line break is escaped, so any that is here stands between values.
        lines.extend(
            record
                .bytes()
                .map(|byte| if byte == b'\n' { b' ' } else { byte }),
        );
        lines.push(b'\n');
    }
    lines
}

fn project_names(original_project: Option<String>, session: &Session) -> Vec<String> {
    let mut names = Vec::new();
    if let Some(project) = original_project {
        names.push(project.clone());
        // session-share writes the home folder as `~` in some places, and not in others.
        if let Some(home) = paths::home_of(&project) {
            names.push(project.replacen(&home, "~", 1));
        }
    }
    names.extend(session.header.cwd.clone());
    names
}

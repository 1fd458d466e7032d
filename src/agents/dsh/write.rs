//! Importing into dsh's store.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::event::{Event, LINES};
use super::format::{self, KNOWN_VERSIONS, Opening};
use super::new_log::{self, NewLog};
use super::{ROOT, store};
use crate::agents::{NewSession, Scope, Writer};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::time::Time;
use crate::base::warning::{Code, Warnings};
use crate::io::atomic::{self, Draft};
use crate::io::files;
use crate::io::source::Source;
use crate::model::Header;
use crate::safety::Inert;

pub struct DshWriter;

impl Writer for DshWriter {
    /// No one format suits every release. So it is the newest that we can write, and that is no
    /// newer than what the store has.
    fn format_version(&self, env: &Env, warnings: &mut Warnings) -> i64 {
        let [oldest, newest] = KNOWN_VERSIONS;
        let logs = store::logs(env, Scope::All, warnings);
        let in_store = logs
            .iter()
            .filter_map(|log| store::version_of(log))
            .max()
            .unwrap_or(newest);
        if !KNOWN_VERSIONS.contains(&in_store) {
            warnings.add(
                Code::UnknownFormatVersion,
                format!(
                    "The store is in dsh's format {in_store}. Imports are in an older one, which \
                     dsh must migrate."
                ),
            );
        }
        if in_store >= newest { newest } else { oldest }
    }

    fn path(&self, env: &Env, new: &NewSession) -> PathBuf {
        let project_folder = ROOT
            .locate(env)
            .join("sessions")
            .join(store::folder_name(new.cwd));
        project_folder
            .join(new.id)
            .join(store::log_name(new.format_version))
    }

    /// A session's folder without a log in it would break dsh's whole list.
    fn draft_folder(&self, env: &Env, _: &Path) -> PathBuf {
        ROOT.locate(env)
    }

    fn write(&self, _: &Env, new: &NewSession, path: &Path, out: &mut dyn Write) -> Result<()> {
        let mut log = NewLog::start(new, path, out)?;
        new.each_message(|message| log.add_message(message))?;
        log.finish(new.title)
    }

    fn takes_thinking(&self) -> bool {
        true
    }

    fn recorded_title(&self, header: &Header) -> Result<Option<String>> {
        format::given_title(&Source::open(&header.path)?)
    }

    fn append_title(&self, header: &Header, title: &Inert, now: &Time) -> Result<()> {
        // A running dsh counts events itself, and one added behind its back would corrupt the log.
        let lock = File::open(header.path.with_file_name("session.lock")).ok();
        if lock.as_ref().is_some_and(|lock| lock.try_lock().is_err()) {
            let error = Error::writing(&header.path, "dsh has the session open");
            return Err(error.with_hint("Rename it there."));
        }
        let event = json!({
            "type": "session/title",
            "seq": last_seq(&header.path)? + 1,
            "time": now.millis(),
            "data": new_log::title_data(title),
        });
        let frame = zstd::bulk::compress(format!("{event}\n").as_bytes(), 0);
        atomic::append(
            &header.path,
            &frame.map_err(|cause| Error::writing(&header.path, cause))?,
        )
    }

    /// Until a session has been opened, the sidebar takes its title from a cache.
    fn list_title(&self, env: &Env, header: &Header, title: &Inert, _: &Time) -> Result<()> {
        let opening = Opening::of_file(&header.path)?;
        let folder = ROOT.locate(env).join("storages/session_projcache/sessions");
        let path = folder.join(format!("{}.json", header.id));
        let mut cache = files::read_json(&path);
        if opening.version == 0 || cache["record"]["rows"]["title"]["val"] == **title {
            return Ok(());
        }
        if !cache["record"]["rows"].is_object() {
            let identity = json!({
                "formatVersion": opening.version,
                "createdAt": opening.created_at.map(|time| time.millis()),
                "cwd": opening.header.cwd,
                "isSeeded": false,
                "inheritedEventCount": 0,
            });
            cache = json!({"version": 7, "record": {"identity": identity, "rows": {}}});
        }
        let row = json!({"ver": 1, "seq": last_seq(&header.path)?, "val": title});
        cache["record"]["rows"]["title"] = row;
        Draft::holding(&path, cache.to_string().as_bytes())?.replace(&path)
    }
}

fn last_seq(log: &Path) -> Result<i64> {
    let last = LINES.last(&Source::open_end(log)?, |json| {
        Ok(Event::parse(json)?.seq.number())
    })?;
    Ok(last.unwrap_or(0))
}

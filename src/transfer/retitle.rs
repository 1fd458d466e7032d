//! Giving earlier imports their titles back, where a client has lost or never shown them.

use super::{ImportResult, ImportStatus, Importer};
use crate::agents::Scope;
use crate::base::digest;
use crate::base::error::Result;
use crate::base::warning::Warnings;
use crate::model::{Header, TITLE_CHARS};
use crate::safety::Inert;

impl Importer<'_> {
    /// Every earlier import in the target's store, whether or not its source is still there.
    pub fn retitle_all(&self, warnings: &mut Warnings) -> Vec<ImportResult> {
        let mut results = Vec::new();
        for header in self.target.agent.find(self.env, Scope::All, warnings) {
            if digest::is_import_id(&header.id) {
                let path = header.path.clone();
                let result = self.retitle(header, None);
                results.push(result.unwrap_or_else(|error| ImportResult::failure(&path, error)));
            }
        }
        results
    }

    /// `new_title` is for an import that has lost its own. It replaces a recorded one only if the
    /// user chose it.
    pub(super) fn retitle(
        &self,
        header: Header,
        new_title: Option<&Inert>,
    ) -> Result<ImportResult> {
        let writer = self.target.writer;
        let recorded = writer.recorded_title(&header)?;
        let title = match (&recorded, new_title) {
            (Some(recorded), _) if self.title.is_none() => self.gate.line(recorded, TITLE_CHARS),
            (_, Some(title)) => title.clone(),
            (_, None) => {
                let session = self.target.agent.open(self.env, header.clone())?;
                self.gate
                    .line(&session.header.title.unwrap_or_default(), TITLE_CHARS)
            }
        };
        if !self.is_dry_run {
            if recorded.as_deref() != Some(&title) {
                writer.append_title(&header, &title, self.now)?;
            }
            writer.list_title(self.env, &header, &title, self.now)?;
        }
        let header = Header {
            title: Some(title.to_string()),
            ..header
        };
        Ok(ImportResult::new(ImportStatus::Retitled, header))
    }
}

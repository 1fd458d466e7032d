//! Once a secret, always a secret.
//!
//! A password is known by its name in one turn, and stands bare in another, perhaps an earlier
//! one. So the gate remembers what it found, and an output that taught it something new is made a
//! second time. Most outputs teach it nothing.

use std::io::{self, Seek, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};

use foldhash::HashMap;
use tempfile::{SpooledData, SpooledTempFile};

use super::secrets::{Echoes, Secret};
use super::{Gate, locked};
use crate::base::error::{Error, Result};
use crate::base::parallel;
use crate::model::{History, Material, Voice};

/// More of an output than this waits in a temporary file that has no name.
const MAX_HELD_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Memory {
    /// Each value with its kind.
    values: Mutex<HashMap<String, &'static str>>,
    /// The searcher for the values that were known at the last recall, and their number.
    recalled: RwLock<(usize, Option<Echoes>)>,
    /// Spares each text the lock while there is nothing to look for.
    has_recalled: AtomicBool,
}

impl Memory {
    pub fn learn(&self, text: &str, found: &[Secret]) {
        for secret in found.iter().filter(|secret| !secret.is_self_evident) {
            let value = text[secret.span.clone()].to_owned();
            locked(&self.values).entry(value).or_insert(secret.kind);
        }
    }

    /// Where `text` holds what was known at the last recall.
    pub fn echoes_in(&self, text: &str, material: Material) -> Vec<Secret> {
        if !self.has_recalled.load(Ordering::Acquire) {
            return Vec::new();
        }
        self.with_echoes(|echoes| echoes.find(text, material))
    }

    /// From now on, looks for all that has been learnt. Returns how many values that is.
    fn recall(&self) -> usize {
        let values = locked(&self.values);
        let mut recalled = self
            .recalled
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        if values.len() > recalled.0 {
            let echoes = Echoes::of(values.iter().map(|(value, kind)| (value.as_str(), *kind)));
            *recalled = (values.len(), echoes);
            self.has_recalled.store(true, Ordering::Release);
        }
        values.len()
    }

    fn with_echoes<T: Default>(&self, work: impl FnOnce(&Echoes) -> T) -> T {
        let recalled = self.recalled.read().unwrap_or_else(PoisonError::into_inner);
        recalled.1.as_ref().map(work).unwrap_or_default()
    }
}

impl Gate {
    /// Learns the secrets in the settings and key files that a session has shown, because an output
    /// may leave those out or cut them, and still hold their values.
    pub fn study(&self, history: &History) -> Result<()> {
        if self.redacts() {
            for answer in history.answers_with_settings() {
                let output = history.result(answer)?;
                let text = history.whole_text(&output).unwrap_or_default();
                self.reading(output.material).learn_from(&text);
            }
        }
        Ok(())
    }

    /// The same for what the user typed, for an output that need not have all of that.
    pub fn study_requests(&self, history: &History) -> Result<()> {
        if self.redacts() {
            let gate = self.reading(Material::Words);
            let learn = |index| {
                history
                    .load(index)
                    .map(|request| gate.learn_from(&request.text))
            };
            parallel::try_map(history.in_voice(Voice::Request).collect(), 256, learn)?;
        }
        Ok(())
    }

    /// Learns all that another gate has.
    pub fn learn_like(&self, other: &Self) {
        let values = locked(&other.memory.values).clone();
        locked(&self.memory.values).extend(values);
    }

    /// The result of `make`, in which no secret that it met stands anywhere else either.
    pub fn settled<T>(&self, mut make: impl FnMut() -> T) -> T {
        let known = self.memory.recall();
        let first = make();
        if self.memory.recall() == known {
            return first;
        }
        drop(first);
        make()
    }

    /// The same for an output that is too long to hold. Nothing reaches `out` before all is known.
    pub fn write_settled(
        &self,
        out: &mut impl Write,
        failed: impl Fn(io::Error) -> Error,
        mut write: impl FnMut(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        if !self.redacts() {
            return write(out);
        }
        let known = self.memory.recall();
        let mut draft = Spool(Some(SpooledTempFile::new(MAX_HELD_BYTES)));
        write(&mut draft)?;
        let Spool(Some(mut draft)) = draft else {
            self.memory.recall();
            return write(out);
        };
        draft.rewind().map_err(&failed)?;
        if self.memory.recall() > known && self.memory.with_echoes(|it| it.may_be_in(&mut draft)) {
            return write(out);
        }
        draft.rewind().map_err(&failed)?;
        let copied = match draft.into_inner() {
            SpooledData::InMemory(bytes) => out.write_all(bytes.get_ref()),
            SpooledData::OnDisk(mut file) => io::copy(&mut file, out).map(drop),
        };
        copied.and_then(|()| out.flush()).map_err(failed)
    }
}

/// A sandbox may forbid temporary files. Then the draft is lost, but all its secrets are learnt.
struct Spool(Option<SpooledTempFile>);

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(file) = &mut self.0
            && file.write_all(bytes).is_err()
        {
            self.0 = None;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

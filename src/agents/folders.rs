//! The folder that relative paths start from, in a session that can change it.

/// Places are given by their offsets in the session's file.
#[derive(Clone, Default)]
pub struct Folders {
    first: Option<String>,
    changes: Vec<(u64, String)>,
}

impl From<Option<String>> for Folders {
    fn from(first: Option<String>) -> Self {
        Self {
            first,
            changes: Vec::new(),
        }
    }
}

impl Folders {
    /// Changes must be noted in the file's order.
    pub fn change_at(&mut self, offset: u64, folder: String) {
        if self.at(u64::MAX) != Some(&folder) {
            self.changes.push((offset, folder));
        }
    }

    pub fn have_changed(&self) -> bool {
        !self.changes.is_empty()
    }

    pub fn at(&self, offset: u64) -> Option<&str> {
        let earlier = self.changes.partition_point(|(at, _)| *at < offset);
        match self.changes[..earlier].last() {
            Some((_, folder)) => Some(folder),
            None => self.first.as_deref(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &String> {
        let later = self.changes.iter().map(|(_, folder)| folder);
        self.first.iter().chain(later)
    }
}

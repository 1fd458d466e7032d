//! A file that hands a prompt to a host, and that nobody else can read.

use std::io::{self, Write};
use std::path::PathBuf;

/// On Linux it never has a name, so nothing is left behind however the host ends.
#[cfg(target_os = "linux")]
pub struct PrivateFile(std::fs::File);

#[cfg(target_os = "linux")]
impl PrivateFile {
    pub const NEEDS_REMOVING: bool = false;

    pub fn new(text: &str) -> io::Result<Self> {
        use rustix::fs::{MemfdFlags, memfd_create};
        let mut file = std::fs::File::from(memfd_create("handoff.md", MemfdFlags::empty())?);
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        file.write_all(text.as_bytes())?;
        Ok(Self(file))
    }

    /// It goes by our process id, which still holds if the host is a wrapper that starts the real
    /// program.
    pub fn path(&self) -> PathBuf {
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(&self.0);
        format!("/proc/{}/fd/{descriptor}", std::process::id()).into()
    }
}

#[cfg(not(target_os = "linux"))]
pub struct PrivateFile(tempfile::NamedTempFile);

#[cfg(not(target_os = "linux"))]
impl PrivateFile {
    #[cfg(unix)]
    pub const NEEDS_REMOVING: bool = true;

    pub fn new(text: &str) -> io::Result<Self> {
        let mut file = tempfile::Builder::new()
            .prefix("handoff-")
            .suffix(".md")
            .tempfile()?;
        file.write_all(text.as_bytes())?;
        Ok(Self(file))
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }
}

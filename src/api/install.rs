//! Putting the skills and extensions into hosts, and taking them out again.

use super::{Request, Result};
use crate::base::error::Error;
use crate::hosts::{self, FileStatus, HostAgent, Installer, Registration};
use crate::safety::{Inert, Trusted, printable};

pub struct Options {
    /// Without any, it is the request's agent, or else all the hosts that are found.
    pub hosts: Vec<HostAgent>,
    pub uninstalls: bool,
    /// The MCP server is registered, or taken out, as well.
    pub with_mcp: bool,
    pub is_dry_run: bool,
}

/// One host's failure does not stop the others.
pub struct Installation {
    pub done: Vec<HostFiles>,
    pub failure: Option<Error>,
    is_dry_run: bool,
}

pub struct HostFiles {
    pub host: HostAgent,
    pub files: Vec<File>,
    pub mcp: Option<Registration>,
}

pub struct File {
    pub path: Inert,
    pub status: FileStatus,
    pub add_by_hand: Option<Inert>,
}

pub fn install(request: &Request, options: Options) -> Result<Installation> {
    let Request { env, gate, .. } = request;
    let chosen = chosen_hosts(request, options.hosts)?;
    if chosen.is_empty() && !options.uninstalls {
        let names: Vec<&str> = hosts::all().map(|host| host.name).collect();
        let message = format!(
            "no host was found; name one or more of {}",
            names.join(", ")
        );
        return Err(Error::not_found(message).into());
    }
    let program = hosts::own_program(env)?;
    let installer = Installer {
        env,
        program: &program,
        is_dry_run: options.is_dry_run,
    };

    let mut installation = Installation {
        done: Vec::new(),
        failure: None,
        is_dry_run: options.is_dry_run,
    };
    for host in chosen {
        let work = || {
            if options.uninstalls {
                Ok((
                    installer.uninstall(host)?,
                    options.with_mcp.then(|| installer.unregister(host)),
                ))
            } else if options.with_mcp {
                Ok((installer.install(host)?, Some(installer.register(host)?)))
            } else {
                Ok::<_, Error>((installer.install(host)?, None))
            }
        };
        match (work(), &mut installation.failure) {
            (Ok((files, mcp)), _) => {
                let files = files.into_iter().map(|file| File {
                    path: gate.path(&file.path),
                    status: file.status,
                    add_by_hand: file.add_by_hand.map(|entry| gate.whole(&entry)),
                });
                installation.done.push(HostFiles {
                    host,
                    files: files.collect(),
                    mcp,
                });
            }
            (Err(error), Some(first)) => first.message += &format!("; {error}"),
            (Err(error), None) => installation.failure = Some(error),
        }
    }
    Ok(installation)
}

fn chosen_hosts(request: &Request, mut named: Vec<HostAgent>) -> Result<Vec<HostAgent>> {
    if let Some(agent) = request.settings.agent {
        let not_a_host =
            || Error::bad_input(format!("nothing can be installed into {}", agent.label));
        named.push(HostAgent::of(agent).ok_or_else(not_a_host)?);
    }
    if named.is_empty() {
        named.extend(hosts::all().filter(|host| host.is_present(request.env)));
    }
    Ok(named)
}

printable! {
    pub struct InstallationJson {
        dry_run: bool,
        files: Vec<FileJson>,
        mcp: Vec<McpJson>,
    }

    struct McpJson {
        host: &'static str,
        status: &'static str,
        /// The command to run, or the lines to add.
        text: Option<Trusted>,
    }

    struct FileJson {
        host: &'static str,
        path: Inert,
        status: &'static str,
        add_by_hand: Option<Inert>,
    }
}

impl Installation {
    pub fn to_json(&self) -> InstallationJson {
        let mut json = InstallationJson {
            dry_run: self.is_dry_run,
            files: Vec::new(),
            mcp: Vec::new(),
        };
        for HostFiles { host, files, mcp } in &self.done {
            json.mcp.extend(mcp.iter().map(|registration| McpJson {
                host: host.name,
                status: registration.into(),
                text: match registration {
                    Registration::ToRun(text) | Registration::ToAdd(text) => Some(text.clone()),
                    _ => None,
                },
            }));
            json.files.extend(files.iter().map(|file| FileJson {
                host: host.name,
                path: file.path.clone(),
                status: file.status.into(),
                add_by_hand: file.add_by_hand.clone(),
            }));
        }
        json
    }
}

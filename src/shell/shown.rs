//! What a command line prints, as far as that tells how to read its output.

use super::line::{CommandLine, Link, Step, unquoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown<'a> {
    /// Lines of the file with this path.
    File(&'a str),
    /// All the variables of an environment.
    Environment,
    /// The value of the variable with this name.
    Variable(&'a str),
    /// What a store of credentials holds.
    Credential,
    Other,
}

#[rustfmt::skip]
const VIEWERS: &[&str] = &[
    "cat", "head", "tail", "nl", "bat", "less", "more", "type", "Get-Content", "gc",
];
/// Their first operand is a pattern or a script.
const FILTERS: &[&str] = &["grep", "egrep", "rg", "sed", "awk"];

#[rustfmt::skip]
const CREDENTIAL_COMMANDS: &[&[&str]] = &[
    &["gh", "auth", "token"], &["pass", "show"], &["gopass", "show"], &["op", "read"],
    &["bw", "get"], &["secret-tool", "lookup"], &["security", "find-generic-password"],
    &["security", "find-internet-password"], &["vault", "kv", "get"], &["vault", "read"],
    &["gcloud", "auth", "print-access-token"], &["gcloud", "secrets", "versions", "access"],
    &["aws", "ecr", "get-login-password"], &["aws", "secretsmanager", "get-secret-value"],
    &["az", "keyvault", "secret", "show"], &["kubectl", "get", "secret"], &["heroku", "auth:token"],
    &["openssl", "rand"],
];

impl<'a> CommandLine<'a> {
    /// What each pipeline starts from. The rest of a pipeline only passes that on.
    pub fn shown(&self) -> Vec<Shown<'a>> {
        let mut shown = Vec::new();
        for pipeline in self.steps.split_inclusive(|step| step.link != Link::Pipe) {
            pipeline[0].add_shown(&mut shown);
        }
        shown
    }
}

impl<'a> Step<'a> {
    /// The path that it ends with, if a word before that asks to see the file.
    fn last_path(&self) -> Option<&'a str> {
        let mut words = self
            .invocation()
            .iter()
            .flat_map(|word| unquoted(word).split(' '));
        words.find(|word| matches!(*word, "cat" | "diff" | "show"))?;
        words
            .next_back()
            .filter(|word| word.contains('.') && !word.contains(".."))
    }

    fn add_shown(&self, shown: &mut Vec<Shown<'a>>) {
        let arguments = self.invocation().iter().skip(1).map(|word| unquoted(word));
        let is_option = |word: &&str| word.starts_with('-') || word.parse::<u32>().is_ok();
        let operands = arguments.filter(|word| !is_option(word));
        let is_command = |words: &&[&str]| self.invocation().starts_with(words);
        match self.program() {
            "cd" => {}
            _ if matches!(
                self.words[..],
                [.., "env" | "printenv" | "set"] | ["export", "-p"]
            ) =>
            {
                shown.push(Shown::Environment);
            }
            "printenv" => shown.extend(operands.map(Shown::Variable)),
            "echo" => {
                let names = operands.filter_map(|word| word.strip_prefix('$'));
                shown.extend(names.map(|name| Shown::Variable(name.trim_matches(['{', '}']))));
            }
            program if VIEWERS.contains(&program) => shown.extend(operands.map(Shown::File)),
            program if FILTERS.contains(&program) => {
                shown.extend(operands.skip(1).map(Shown::File));
            }
            // These run a command elsewhere, or show a file as it changed.
            "ssh" | "docker" | "kubectl" | "git" if let Some(path) = self.last_path() => {
                shown.push(Shown::File(path));
            }
            _ if CREDENTIAL_COMMANDS.iter().any(is_command) => shown.push(Shown::Credential),
            _ => shown.push(Shown::Other),
        }
    }
}

//! What the client's command line says about tests. It is recorded without its quotes, so the
//! test command runs up to the next thing that is the client's own.

use super::blocks::{Block, notices_among};
use crate::base::paths::file_name;

/// The client's options, but for those that are the start of another.
#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "35turbo", "4-turbo", "4o", "add-gitignore-files", "aiderignore", "alias", "analytics-disable",
    "analytics-log", "analytics-posthog-host", "analytics-posthog-project-api-key",
    "anthropic-api-key", "api-key", "apply-clipboard-edits", "architect", "assistant-output-color",
    "attribute-author", "attribute-co-authored-by", "attribute-commit-message-author",
    "attribute-commit-message-committer", "attribute-committer", "auto-accept-architect",
    "auto-commits", "auto-lint", "auto-test", "browser", "cache-keepalive-pings", "cache-prompts",
    "chat-history-file", "chat-language", "chat-mode", "check-model-accepts-settings",
    "check-update", "code-theme", "commit-language", "commit-prompt", "completion-menu-bg-color",
    "completion-menu-color", "completion-menu-current-bg-color", "completion-menu-current-color",
    "config", "copy-paste", "dark-mode", "deepseek", "detect-urls", "dirty-commits",
    "disable-playwright", "dry-run", "edit-format", "editor-edit-format", "editor-model",
    "encoding", "env-file", "exit", "fancy-input", "file", "git-commit-verify", "gitignore", "gui",
    "haiku", "input-history-file", "install-main-branch", "just-check-update", "light-mode",
    "line-endings", "lint-cmd", "list-models", "llm-history-file", "load",
    "map-multiplier-no-files", "map-refresh", "map-tokens", "max-chat-history-tokens",
    "message-file", "mini", "model-metadata-file", "model-settings-file", "models", "msg",
    "multiline", "notifications-command", "o1-mini", "o1-preview", "openai-api-base",
    "openai-api-deployment-id", "openai-api-key", "openai-api-type", "openai-api-version",
    "openai-organization-id", "opus", "pretty", "read", "reasoning-effort", "restore-chat-history",
    "set-env", "shell-completions", "show-diffs", "show-model-warnings", "show-prompts",
    "show-release-notes", "show-repo-map", "skip-sanity-check-repo", "sonnet", "stream",
    "subtree-only", "suggest-shell-commands", "test-cmd", "thinking-tokens", "timeout",
    "tool-error-color", "tool-output-color", "tool-warning-color", "update", "upgrade",
    "user-input-color", "verbose", "verify-ssl", "version", "vim", "voice-format",
    "voice-input-device", "voice-language", "watch-files", "weak-model", "yes-always",
];

#[derive(Default)]
pub struct Settings {
    /// Nothing if there is none, or if it comes from a file or a variable.
    pub test_command: Option<String>,
    pub tests_after_edits: bool,
    pub tests_at_start: bool,
}

impl Settings {
    pub fn of(chat: &[Block]) -> Self {
        let is_notice = |block: &&Block| matches!(block, Block::Notice(_));
        let (opening, rest) = chat.split_at(chat.iter().take_while(is_notice).count());
        let first_input = match rest.first() {
            Some(Block::Input(text)) => text.trim(),
            _ => "",
        };
        Self::among(&notices_among(opening), first_input)
    }

    fn among(notices: &[&str], first_input: &str) -> Self {
        let Some(line) = notices.iter().find(|it| it.contains(" --test-cmd")) else {
            return Self::default();
        };
        let line = without_message(line, first_input);
        let words: Vec<&str> = line.split_whitespace().collect();
        let last = |option| words.iter().rposition(|word| *word == option);
        Self {
            test_command: test_command(&words, notices),
            tests_after_edits: last("--auto-test") > last("--no-auto-test"),
            tests_at_start: words.contains(&"--test"),
        }
    }
}

/// A prompt can hold anything. `-m` is Python's option too, so only the prompt after it tells.
fn without_message(line: &str, message: &str) -> String {
    let mut line = line.to_owned();
    if !message.is_empty() {
        for option in [" -m ", " --msg ", " --message ", " --message="] {
            line = line.replace(&format!("{option}{message}"), " --message ");
        }
    }
    line
}

fn test_command(words: &[&str], notices: &[&str]) -> Option<String> {
    let at = words.iter().rposition(|it| it.starts_with("--test-cmd"))?;
    let (before, rest) = (&words[..at], &words[at + 1..]);
    let end = rest.iter().position(|word| is_option(word));
    let (value, after) = rest.split_at(end.unwrap_or(rest.len()));

    // Files for the chat can follow the command. The client names each as it adds it.
    let mut files: Vec<&str> = notices.iter().filter_map(|it| added_file(it)).collect();
    files.retain(|file| !before.iter().chain(after).any(|it| file_name(it) == *file));
    let mut command = Vec::from_iter(words[at].strip_prefix("--test-cmd="));
    command.extend(value);
    while let Some(last) = command.last()
        && let Some(file) = files.iter().position(|it| *it == file_name(last))
    {
        files.swap_remove(file);
        command.pop();
    }
    Some(command.join(" ")).filter(|it| !it.is_empty())
}

/// The client takes the start of an option for the whole.
fn is_option(word: &str) -> bool {
    let Some(name) = word.strip_prefix("--no-").or(word.strip_prefix("--")) else {
        return false;
    };
    let (name, _) = name.split_once('=').unwrap_or((name, ""));
    !name.is_empty() && OPTIONS.iter().any(|option| option.starts_with(name))
}

fn added_file(notice: &str) -> Option<&str> {
    let path = notice
        .strip_prefix("Added ")?
        .strip_suffix(" to the chat.")?;
    Some(file_name(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn where_the_test_command_ends() {
        for (arguments, command) in [
            ("--test-cmd=pytest -q --yes", "pytest -q"),
            (
                "--test-cmd cargo test --lib --api-key a=b",
                "cargo test --lib",
            ),
            ("--test-cmd npm test -- a --no-git", "npm test -- a"),
            (
                "--test-cmd python -m unittest a.py -m Go on",
                "python -m unittest",
            ),
            ("--test-cmd pytest src/a.py src/a.py", "pytest src/a.py"),
            ("src/a.py --test-cmd pytest src/a.py", "pytest src/a.py"),
        ] {
            let line = format!("aider {arguments}");
            let settings = Settings::among(&[&line, "Added src/a.py to the chat."], "Go on");
            assert_eq!(settings.test_command.as_deref(), Some(command));
        }
    }
}

//! What the usual programs do to the files that their arguments name.

use super::effects::Effect;
use super::line::has_short_option;
use super::words::literal;
use crate::base::paths::file_name;

#[rustfmt::skip]
pub(super) const FILE_PROGRAMS: &[&str] = &[
    "tee", "sed", "gsed", "perl", "cp", "mv", "rm", "unlink", "touch", "git", "apply_patch",
    "applypatch",
];

/// Options with which a program may leave its files as they are.
#[rustfmt::skip]
const HESITATIONS: &[&str] = &[
    "--help", "--version", "--dry-run", "--cached", "--no-clobber", "--interactive",
];

/// Each path is as the line has it. `input` gives what the program reads, if that is known.
pub(super) fn effects(
    words: &[&str],
    input: impl FnOnce() -> Option<String>,
) -> Vec<(String, Effect)> {
    let (program, arguments) = match words {
        ["git", verb @ ("mv" | "rm"), arguments @ ..] => (*verb, arguments),
        [program, arguments @ ..] => (file_name(program), arguments),
        [] => return Vec::new(),
    };
    let has = |letter| has_short_option(arguments, letter);
    let each = |files: &[&str], effect: Effect| {
        let paths = files.iter().filter_map(|word| literal(word));
        paths.map(|path| (path, effect.clone())).collect()
    };
    match program {
        _ if arguments.iter().any(|word| HESITATIONS.contains(word)) => Vec::new(),
        "rm" | "cp" | "mv" if has('n') || has('i') => Vec::new(),
        "rm" | "unlink" => each(&operands(arguments, &[]), Effect::Remove),
        "touch" => each(&operands(arguments, &["-d", "-r", "-t"]), Effect::Touch),
        "tee" => {
            let appends = has('a') || arguments.contains(&"--append");
            each(&operands(arguments, &[]), writing(input(), appends))
        }
        "sed" | "gsed" | "perl" => each(&edited_in_place(arguments), Effect::Alter),
        "cp" => transfers(arguments, Effect::CopyOf),
        "mv" => transfers(arguments, Effect::MoveOf),
        "apply_patch" | "applypatch" => {
            let patch = input().or_else(|| literal(arguments.first()?));
            Vec::from_iter(patch.map(|patch| (".".into(), Effect::Patch(patch))))
        }
        _ => Vec::new(),
    }
}

pub(super) fn writing(content: Option<String>, appends: bool) -> Effect {
    if appends {
        Effect::Append(content)
    } else {
        Effect::Write(content)
    }
}

/// What an `echo` or a `printf` prints, where every shell agrees on that.
pub(super) fn printed(words: &[&str]) -> Option<String> {
    let words: Vec<String> = words.iter().map(|it| literal(it)).collect::<Option<_>>()?;
    let (program, arguments) = words.split_first()?;
    let text = match (program.as_str(), arguments) {
        (":" | "true", []) => String::new(),
        (_, [first, ..]) if first.starts_with(['-', '~']) => return None,
        ("echo", _) => arguments.join(" ") + "\n",
        ("printf", [format]) if !format.contains('%') => {
            format.replace(r"\n", "\n").replace(r"\t", "\t")
        }
        _ => return None,
    };
    if text.contains('\\') {
        None
    } else {
        Some(text)
    }
}

/// The arguments that are neither an option nor the value of one of `options_with_value`.
fn operands<'a>(arguments: &[&'a str], options_with_value: &[&str]) -> Vec<&'a str> {
    let mut operands = Vec::new();
    let mut words = arguments.iter().copied();
    while let Some(word) = words.next() {
        if word == "--" {
            operands.extend(&mut words);
        } else if options_with_value.contains(&word) {
            words.next();
        } else if !word.starts_with('-') {
            operands.push(word);
        }
    }
    operands
}

/// The files of a `sed -i` or a `perl -i`.
fn edited_in_place<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let is_in_place = |word: &&str| {
        let is_switch = |c: char| c.is_ascii_digit() || "Eralnpsuwz".contains(c);
        let letters = word.strip_prefix('-').unwrap_or_default();
        word.starts_with("--in-place") || letters.trim_start_matches(is_switch).starts_with('i')
    };
    if !arguments.iter().any(is_in_place) {
        return Vec::new();
    }
    let takes_script = |word: &&str| {
        let is_short = word.starts_with('-') && word.len() <= 5 && !word.contains('.');
        (is_short && word.ends_with(['e', 'f'])) || matches!(*word, "--expression" | "--file")
    };
    let script_options: Vec<&str> = arguments.iter().copied().filter(takes_script).collect();
    let mut files = operands(arguments, &script_options);
    // The sed of macOS takes the ending of its backups as a word of its own.
    files.retain(|word| !matches!(word.trim_matches(['\'', '"']), "" | ".bak" | ".orig"));
    let has_own_script = arguments.iter().any(|it| it.starts_with("--expression="));
    if script_options.is_empty() && !has_own_script && !files.is_empty() {
        files.remove(0);
    }
    files
}

/// Where a `cp` or an `mv` puts each of its sources.
fn transfers(arguments: &[&str], effect: fn(String) -> Effect) -> Vec<(String, Effect)> {
    let operands = operands(arguments, &[]);
    let names_target = |word: &&str| word.starts_with("--target") || *word == "-t";
    let Some((target, sources)) = operands.split_last() else {
        return Vec::new();
    };
    let Some(target) = literal(target).filter(|_| !arguments.iter().any(names_target)) else {
        return Vec::new();
    };
    let is_folder = sources.len() > 1 || matches!(file_name(&target), "" | "." | "..");
    let transfer = |source: &&str| match literal(source) {
        Some(source) => {
            let name = file_name(source.trim_end_matches('/'));
            // Only the disk could tell, but `mv a.rs src` hardly renames a file.
            if is_folder || (has_extension(name) && !file_name(&target).contains('.')) {
                Some((format!("{target}/{name}"), effect(source)))
            } else {
                Some((target.clone(), effect(source)))
            }
        }
        None if !is_folder && has_extension(&target) => Some((target.clone(), Effect::Write(None))),
        None => None,
    };
    sources.iter().filter_map(transfer).collect()
}

/// Whether a path is spelled like a file's, and not like a folder's.
pub fn has_extension(path: &str) -> bool {
    file_name(path).trim_start_matches('.').contains('.')
}

//! What a command line sets out to do to files.

use super::Run;
use super::line::{CommandLine, Link, Step};
use super::programs::{self, FILE_PROGRAMS};
use super::words::literal;
use crate::base::paths;

/// Each step's evidence is sought in the whole line, so a longer script's rest is not judged.
const MAX_STEPS: usize = 500;

#[derive(Clone, Debug, PartialEq)]
pub struct FileEffect {
    /// Resolved against the folder that the step ran in.
    pub path: String,
    pub effect: Effect,
    step: usize,
    /// The shell opens such a file itself, whatever becomes of the program.
    is_redirection: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// With the file's new content, if the line shows it.
    Write(Option<String>),
    Append(Option<String>),
    /// It is edited in place.
    Alter,
    Touch,
    /// A file, or a folder with all that is in it.
    Remove,
    CopyOf(String),
    MoveOf(String),
    /// A patch in the `*** Begin Patch` format is applied. The path is the folder that it ran in.
    Patch(String),
}

/// Where a step runs.
#[derive(Clone)]
enum Folder {
    /// Where the line began, which the transcript does not name.
    Start,
    Known(String),
    /// A `cd` went somewhere that cannot be told.
    Lost,
}

impl Folder {
    /// The path that a literal word means here.
    fn resolve(&self, path: &str) -> Option<String> {
        match self {
            _ if path.is_empty() || path == "-" => None,
            Self::Known(folder) => Some(paths::resolve(Some(folder), path)),
            Self::Lost if !paths::is_absolute(path) => None,
            Self::Start | Self::Lost => Some(paths::normalize(path)),
        }
    }

    fn entered(&self, word: Option<&&str>) -> Self {
        let path = word.and_then(|word| self.resolve(&literal(word)?));
        path.map_or(Self::Lost, Self::Known)
    }
}

impl CommandLine<'_> {
    /// What it does to files if every step runs and works, in order.
    pub fn file_effects(&self, cwd: Option<&str>) -> Vec<FileEffect> {
        let mut effects = Vec::new();
        // Nearly every line is spared the rest.
        if !self.steps.iter().any(may_change_files) {
            return effects;
        }
        let start = cwd.map_or(Folder::Start, |cwd| Folder::Known(cwd.into()));
        // The folders that were entered, each with the step at which its subshell ends.
        let mut entered: Vec<(Folder, Option<usize>)> = Vec::new();
        let mut pushed: Vec<Folder> = Vec::new();
        for (at, step) in self.steps.iter().enumerate().take(MAX_STEPS) {
            entered.retain(|(_, end)| end.is_none_or(|end| at < end));
            let folder = entered.last().map_or(&start, |(folder, _)| folder);
            let next = match step.program() {
                "cd" | "pushd" | "popd" if self.may_be_skipped(at) => Folder::Lost,
                "cd" if step.invocation().get(1) == Some(&"-") => match entered.len() {
                    0 => Folder::Lost,
                    1 => start.clone(),
                    count => entered[count - 2].0.clone(),
                },
                "cd" => folder.entered(step.invocation().get(1)),
                "pushd" => {
                    pushed.push(folder.clone());
                    folder.entered(step.invocation().get(1))
                }
                "popd" => pushed.pop().unwrap_or(Folder::Lost),
                // What is removed and made again at once has only been emptied.
                "mkdir" => {
                    let names = step.invocation().iter().filter_map(|word| literal(word));
                    let made: Vec<String> = names.filter_map(|it| folder.resolve(&it)).collect();
                    effects.retain(|it: &FileEffect| {
                        it.effect != Effect::Remove || !made.contains(&it.path)
                    });
                    continue;
                }
                _ => {
                    self.add_effects(at, folder, &mut effects);
                    continue;
                }
            };
            entered.push((next, step.subshell_end));
        }
        effects
    }

    /// Those of its `effects` that `run` shows to have happened.
    pub fn effects_shown(&self, mut effects: Vec<FileEffect>, run: Run) -> Vec<FileEffect> {
        effects.retain(|effect| self.has_worked(effect.step, effect.is_redirection, run));
        effects
    }

    /// Whether a check had ended by the time of `effect`.
    pub fn checks_before(&self, effect: &FileEffect) -> bool {
        let mut earlier = &self.steps[..effect.step];
        while let [before @ .., last] = earlier
            && last.link == Link::Pipe
        {
            earlier = before;
        }
        let steps = earlier.to_vec();
        CommandLine { steps }.check(None).is_some()
    }

    fn add_effects(&self, at: usize, folder: &Folder, effects: &mut Vec<FileEffect>) {
        let step = &self.steps[at];
        // In `[[ a > b ]]` the sign compares.
        if !may_change_files(step) || step.words.contains(&"[[") {
            return;
        }
        let parts = step.parts();
        let mut add = |path: Option<String>, effect, is_redirection| {
            if let Some(path) = path.filter(|path| !is_device(path)) {
                effects.push(FileEffect {
                    path,
                    effect,
                    step: at,
                    is_redirection,
                });
            }
        };
        // So it does in `(( a > 2 ))`.
        let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
        for output in parts.outputs.iter().filter(|it| !is_number(it.target)) {
            let mut content = None;
            if output.takes_output && parts.outputs.len() == 1 {
                content = self.printed_by(at);
            }
            let effect = programs::writing(content, output.appends);
            let path = literal(output.target).and_then(|path| folder.resolve(&path));
            add(path, effect, true);
        }

        let (folder, words) = match &parts.words[..] {
            // It adds words that cannot be seen.
            _ if step.wrappers().contains(&"xargs") => return,
            ["git", "-C", other, words @ ..] => {
                (folder.entered(Some(other)), [&["git"], words].concat())
            }
            words => (folder.clone(), words.to_vec()),
        };
        for (path, effect) in programs::effects(&words, || self.input_of(at)) {
            let effect = match effect {
                Effect::CopyOf(source) => folder.resolve(&source).map(Effect::CopyOf),
                Effect::MoveOf(source) => folder.resolve(&source).map(Effect::MoveOf),
                effect => Some(effect),
            };
            let effect = effect.unwrap_or(Effect::Write(None));
            add(folder.resolve(&path), effect, false);
        }
    }

    /// What the step at `at` reads, if the line shows it.
    fn input_of(&self, at: usize) -> Option<String> {
        if self.steps[at].heredoc.is_some() {
            return self.steps[at].document();
        }
        let before = &self.steps[at.checked_sub(1)?];
        if before.link == Link::Pipe && !before.is_masked && !before.is_redirected() {
            self.printed_by(at - 1)
        } else {
            None
        }
    }

    /// What the step at `at` prints, if the line shows it.
    fn printed_by(&self, at: usize) -> Option<String> {
        match &self.steps[at].parts().words[..] {
            ["cat"] | ["cat", "-"] => self.input_of(at),
            words => programs::printed(words),
        }
    }
}

fn is_device(path: &str) -> bool {
    path.starts_with("/dev/") || paths::file_name(path).eq_ignore_ascii_case("nul")
}

fn may_change_files(step: &Step) -> bool {
    FILE_PROGRAMS.contains(&step.program()) || step.words.iter().any(|word| word.contains('>'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn effects(command: &str) -> String {
        let effects = CommandLine::parse(command).file_effects(Some("/app"));
        let told = |it: &FileEffect| format!("{} {:?}", it.path, it.effect).replace("/app/", "");
        let all: Vec<String> = effects.iter().map(told).collect();
        all.join(", ").replace('"', "")
    }

    #[test]
    fn what_a_line_does_to_files() {
        for (command, expected) in [
            ("cat > a <<'EOF'\n$x\nEOF", r"a Write(Some($x\n))"),
            ("cat <<EOF >>a\n$x\nEOF", "a Append(None)"),
            ("cat >a<<-EOF\n\tx\n\tEOF", r"a Write(Some(x\n))"),
            ("cat >a <<EOF\n EOF\nEOF", r"a Write(Some( EOF\n))"),
            ("cat <<EOF | tee -a a\nx\nEOF", r"a Append(Some(x\n))"),
            ("echo 'x > y' z>'a b'", r"a b Write(Some(x > y z\n))"),
            (r"printf 'x\ny' > a", r"a Write(Some(x\ny))"),
            ("make 2> log >/dev/null", "log Write(None)"),
            ("sed -i '' -e s/a/b/ a b", "a Alter, b Alter"),
            ("sed -Ei.bak \"s/$a/b/\" a", "a Alter"),
            ("perl -0pi -e 's/a/b/' a", "a Alter"),
            (
                "cp -r a.rs b.rs src",
                "src/a.rs CopyOf(a.rs), src/b.rs CopyOf(b.rs)",
            ),
            ("mv a.rs src/", "src/a.rs MoveOf(a.rs)"),
            ("cp $x a.rs", "a.rs Write(None)"),
            ("git -C lib mv a b", "lib/b MoveOf(lib/a)"),
            ("git rm -q a; rm -f -- -b $c *.o", "a Remove, -b Remove"),
            ("touch -d yesterday a", "a Touch"),
            ("(cd lib && rm a); rm b", "lib/a Remove, b Remove"),
            (
                "pushd d; rm a; popd; rm b; cd e; cd -; rm c",
                "d/a Remove, b Remove, c Remove",
            ),
            ("rm -rf dist a && mkdir dist; (( 3 > 2 ))", "a Remove"),
            ("cd $x && rm a /app/b", "b Remove"),
            ("sed -n 1p a; perl -Mstrict -e 1 a", ""),
            ("git rm --cached a; git mv -n a b; docker rm a", ""),
            ("make 2>&1 >&2; [[ a > b ]]; echo '>a' $(b >c)", ""),
            ("ls | xargs mv a b; npm run rm a", ""),
        ] {
            assert_eq!(effects(command), expected, "{command}");
        }
    }

    proptest::proptest! {
        #[test]
        fn no_path_keeps_a_variable(
            command in r#"([ \n;&|()\-<>é]|\$x|<<|EOF|cat |mv |cd |sed -i |tee ){0,30}"#
        ) {
            assert!(!effects(&command).contains("$x "));
        }
    }
}

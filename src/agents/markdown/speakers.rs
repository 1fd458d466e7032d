//! Telling the labels that start a message from the lines within one that only look like them.
//!
//! A file keeps to one way of writing its labels, so a label that is written that way counts. Any
//! other counts only where the user and the model would otherwise not take turns.

use foldhash::{HashMap, HashSet};

use super::label::{Label, Naming, Speaker, Style};

/// A line that looks like a label.
pub struct Candidate<'a> {
    pub line: usize,
    pub label: Label<'a>,
    /// It comes after a blank line or a rule.
    pub is_set_apart: bool,
    /// It is as short as `user: root`, and next to a line such as `host: db`.
    pub is_among_settings: bool,
}

#[derive(Default)]
pub struct Speakers {
    /// Who speaks from each of these lines on.
    pub starts: HashMap<usize, Speaker>,
    /// The lines for which the other reading is also likely.
    pub guesses: Vec<usize>,
}

pub fn find(candidates: &[Candidate]) -> Speakers {
    let Some(habits) = Habits::of(candidates) else {
        return Speakers::default();
    };
    let mut speakers: Vec<Option<Speaker>> = Vec::new();
    let mut current = None;
    for candidate in candidates {
        let speaker = habits.sure_speaker(candidate, current);
        current = speaker.or(current);
        speakers.push(speaker);
    }
    let sure = speakers.clone();
    add_missing_requests(candidates, &habits, &mut speakers);
    add_missing_replies(candidates, &habits, &mut speakers);
    add_thoughts(candidates, &habits, &mut speakers);

    let mut is_unanswered = vec![false; candidates.len()];
    for stretch in stretches(&speakers) {
        is_unanswered[stretch.within.clone()].fill(stretch.is_unanswered_request());
    }
    let mut found = Speakers::default();
    for (index, candidate) in candidates.iter().enumerate() {
        let label = &candidate.label;
        let is_guess = match speakers[index] {
            Some(_) => sure[index].is_none() || label.naming == Naming::Unknown,
            None if label.speaker == Speaker::System => habits.fits(candidate),
            None if label.naming == Naming::Unknown => {
                is_unanswered[index] && habits.fits(candidate)
            }
            None if habits.user == Some(label.name) && label.style == habits.style => true,
            None => label.naming == Naming::Clear && candidate.is_set_apart,
        };
        if is_guess {
            found.guesses.push(candidate.line);
        }
        found
            .starts
            .extend(speakers[index].map(|speaker| (candidate.line, speaker)));
    }
    found
}

/// How a file writes its labels.
struct Habits<'a> {
    style: Style,
    /// What it calls the user, if it labels any request.
    user: Option<&'a str>,
    /// What it calls the model, if it has only a name that is also an everyday word.
    vague_model: Option<&'a str>,
    /// Whether it has a blank line before each label.
    is_spaced: bool,
    /// Whether it opens with a system prompt.
    has_system: bool,
}

impl<'a> Habits<'a> {
    fn of(candidates: &'a [Candidate]) -> Option<Self> {
        let replies = || known(candidates, Speaker::Model);
        // `Model: gpt-5` is usual among the notes above a chat.
        let first_reply = replies().min_by_key(|it| it.label.name.eq_ignore_ascii_case("model"));
        let user = first_request(candidates, first_reply);
        let first = user.or(first_reply)?;
        let style = first.label.style;

        let own_replies = || replies().filter(|it| it.label.style == style);
        let is_clear = |it: &Candidate| it.label.naming == Naming::Clear;
        let vague_model = if own_replies().any(is_clear) {
            None
        } else {
            let is_after_request = |it: &&Candidate| it.line >= first.line;
            own_replies().find(is_after_request).map(|it| it.label.name)
        };
        let later = |it: &&Candidate| {
            it.line > first.line && it.label.style == style && it.label.naming != Naming::Unknown
        };
        let spacings = Vec::from_iter(candidates.iter().filter(later).map(|it| it.is_set_apart));
        let spaced = spacings
            .iter()
            .filter(|is_set_apart| **is_set_apart)
            .count();
        let opening = known(candidates, Speaker::System).next();
        let start = first.line.min(first_reply.unwrap_or(first).line);
        Some(Self {
            style,
            user: user.map(|it| it.label.name),
            vague_model,
            is_spaced: spacings.first() == Some(&true) || spaced * 2 >= spacings.len(),
            has_system: opening.is_some_and(|it| it.line < start && it.label.style == style),
        })
    }

    /// Whether a label has the file's style and spacing.
    fn fits(&self, candidate: &Candidate) -> bool {
        let stands_out = match self.style {
            Style::Heading { .. } => true,
            Style::Plain
                if candidate.is_among_settings && candidate.label.speaker == Speaker::User =>
            {
                false
            }
            _ => candidate.is_set_apart || !self.is_spaced || candidate.is_alone(),
        };
        candidate.label.style == self.style && stands_out
    }

    fn sure_speaker(&self, candidate: &Candidate, current: Option<Speaker>) -> Option<Speaker> {
        let Label {
            name,
            naming,
            speaker,
            style,
            ..
        } = candidate.label;
        let is_first = matches!(current, None | Some(Speaker::System)) && style == self.style;
        if !is_first && !self.fits(candidate) {
            return None;
        }
        if self.user == Some(name) {
            // `## Question` may be a heading within a request.
            let is_heading = naming == Naming::Vague && current == Some(Speaker::User);
            return (!is_heading).then_some(Speaker::User);
        }
        let is_sure = match speaker {
            Speaker::Model if naming == Naming::Clear => true,
            Speaker::Model => {
                // SpecStory has `Agent (model x)` before each step of a reply.
                let may_repeat = candidate.label.has_brackets;
                self.vague_model == Some(name) && (current != Some(speaker) || may_repeat)
            }
            // Elsewhere `System: Ubuntu` is more likely a part of a report.
            Speaker::System => self.has_system,
            Speaker::User | Speaker::Thought => false,
        };
        is_sure.then_some(speaker)
    }
}

impl Candidate<'_> {
    /// Whether the label has its line to itself, and is not a key such as `user:` in YAML.
    fn is_alone(&self) -> bool {
        self.label.rest.is_empty() && !self.label.is_lower_case()
    }
}

fn known<'a, 'b>(
    candidates: &'a [Candidate<'b>],
    speaker: Speaker,
) -> impl Iterator<Item = &'a Candidate<'b>> {
    let is_known =
        move |it: &&Candidate| it.label.speaker == speaker && it.label.naming != Naming::Unknown;
    candidates.iter().filter(is_known)
}

/// The label that shows how the file marks its requests.
fn first_request<'a, 'b>(
    candidates: &'a [Candidate<'b>],
    first_reply: Option<&Candidate>,
) -> Option<&'a Candidate<'b>> {
    let requests = || known(candidates, Speaker::User);
    let Some(reply) = first_reply else {
        return requests().min_by_key(|it| it.label.naming);
    };
    let replies = known(candidates, Speaker::Model).filter(|it| it.label.naming == Naming::Clear);
    let mut styles: HashSet<Style> = replies.map(|it| it.label.style).collect();
    styles.insert(reply.label.style);
    // Notes above the chat can name the user too, but no reply is labelled in their style.
    let rank = |it: &&Candidate| (!styles.contains(&it.label.style), it.label.naming);
    let opening = requests()
        .filter(|it| it.line < reply.line)
        .min_by_key(rank);

    let is_like_reply = |it: &&Candidate| {
        it.label.style == reply.label.style
            && it.label.is_lower_case() == reply.label.is_lower_case()
    };
    let after_reply = requests().filter(is_like_reply).min_by_key(rank);
    // Some editors label requests with the name of the user's account.
    let unknown = candidates
        .iter()
        .take_while(|it| it.line < reply.line)
        .find(|it| it.label.naming == Naming::Unknown && it.label.style == reply.label.style);
    let account = unknown.filter(|first| {
        let uses = candidates
            .iter()
            .filter(|it| it.label.name == first.label.name);
        reply.label.naming == Naming::Clear
            && (first.line == 0 || uses.count() > 1)
            && !matches!(first.label.style, Style::Heading { level: 1 })
    });
    opening.or(after_reply).or(account)
}

/// Each run of candidates from one that starts a message up to the next that does, and who speaks
/// in it and after it.
struct Stretch {
    within: std::ops::Range<usize>,
    speaker: Option<Speaker>,
    next: Option<Speaker>,
}

impl Stretch {
    fn is_unanswered_request(&self) -> bool {
        self.speaker == Some(Speaker::User)
            && matches!(self.next, None | Some(Speaker::User | Speaker::System))
    }
}

fn stretches(speakers: &[Option<Speaker>]) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    let mut start = 0;
    let mut speaker = None;
    for end in 0..=speakers.len() {
        let next = speakers.get(end).copied().flatten();
        if next.is_some() || end == speakers.len() {
            stretches.push(Stretch {
                within: start..end,
                speaker,
                next,
            });
            start = end + 1;
            speaker = next;
        }
    }
    stretches
}

/// Between two replies, a request may have another name or lack its blank line.
fn add_missing_requests(
    candidates: &[Candidate],
    habits: &Habits,
    speakers: &mut [Option<Speaker>],
) {
    let is_request = |index: &usize| {
        let candidate = &candidates[*index];
        let label = &candidate.label;
        label.speaker == Speaker::User
            && label.naming == Naming::Clear
            && label.style == habits.style
            && (candidate.is_set_apart || !candidate.is_among_settings)
            && (!label.is_lower_case() || habits.user == Some(label.name))
    };
    for Stretch {
        mut within,
        speaker,
        next,
    } in stretches(speakers)
    {
        if speaker == Some(Speaker::Model)
            && next == Some(Speaker::Model)
            && let Some(index) = within.rfind(is_request)
        {
            speakers[index] = Some(Speaker::User);
        }
    }
}

/// A request with no reply may hold one whose label is unusual. If that were left in it, the
/// model's words would pass for the user's.
fn add_missing_replies(
    candidates: &[Candidate],
    habits: &Habits,
    speakers: &mut [Option<Speaker>],
) {
    let mut counts: HashMap<&str, usize> = HashMap::default();
    for candidate in candidates {
        *counts.entry(candidate.label.name).or_default() += 1;
    }
    let has_sure_reply = speakers.contains(&Some(Speaker::Model));
    let mut taken_names = HashSet::default();
    let all = stretches(speakers).into_iter();
    for Stretch { within, next, .. } in all.filter(Stretch::is_unanswered_request) {
        let is_reply = |index: &usize| {
            let candidate = &candidates[*index];
            let label = &candidate.label;
            // The last request needs no reply, so there it takes more.
            let is_needed = next.is_some() || taken_names.contains(label.name);
            let is_likely = match label.naming {
                Naming::Clear => is_needed || !has_sure_reply || label.style == habits.style,
                Naming::Vague => is_needed && label.style == habits.style,
                Naming::Unknown if !habits.fits(candidate) => false,
                Naming::Unknown if has_sure_reply => label.hints_at_model(),
                Naming::Unknown => is_needed || taken_names.is_empty(),
            };
            label.speaker == Speaker::Model && is_likely
        };
        let rank = |index: &usize| {
            let label = &candidates[*index].label;
            (label.naming, std::cmp::Reverse(counts[label.name]))
        };
        if let Some(index) = within.filter(is_reply).min_by_key(rank) {
            speakers[index] = Some(Speaker::Model);
            taken_names.insert(candidates[index].label.name);
        }
    }
}

/// Reasoning under a label of its own counts only before a reply, whose label shows where it ends.
fn add_thoughts(candidates: &[Candidate], habits: &Habits, speakers: &mut [Option<Speaker>]) {
    let is_thought = |index: &usize| {
        candidates[*index].label.speaker == Speaker::Thought && habits.fits(&candidates[*index])
    };
    for Stretch {
        mut within, next, ..
    } in stretches(speakers)
    {
        if next == Some(Speaker::Model)
            && let Some(index) = within.find(is_thought)
        {
            speakers[index] = Some(Speaker::Thought);
        }
    }
}

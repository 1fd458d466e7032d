//! Sharing out a number of bytes among sections. It knows nothing of what they hold.
//!
//! There are three rounds, each in the order of priority. In the first every section gets its
//! minimum, in the second enough to do its job, and in the third all that it has to say. So nothing
//! is cut while there is room, and a new section only takes room from those after it.

use crate::safety::Inert;

/// One text of a section. Fitting shortens it in place, or empties it.
pub struct Item<'a> {
    pub text: &'a mut Inert,
    /// The turn that has all of it.
    pub turn: usize,
    /// Which of the earlier sessions has that turn, if this one does not.
    pub hop: Option<usize>,
    /// About what its label takes in a prompt.
    pub label_bytes: usize,
}

/// How a section makes do with less room than it needs.
#[derive(Clone, Copy)]
pub enum Shrink {
    /// The longest items are shortened, down to `floor` bytes. Only then are the last ones dropped.
    Evenly { floor: usize, keep: Keep },
    /// The first items stay whole. The next is shortened if `floor` bytes are left for it.
    InOrder { floor: usize, keep: Keep },
    /// The last items are dropped. Half a path or half a command is of no use.
    Drop,
}

/// What is left of a text that is shortened.
#[derive(Clone, Copy)]
pub enum Keep {
    Start,
    BothEnds,
    End,
}

/// What a section asks for.
#[derive(Clone, Copy)]
pub struct Claim {
    pub minimum: usize,
    pub enough: Enough,
    pub shrink: Shrink,
}

#[derive(Clone, Copy)]
pub enum Enough {
    Bytes(usize),
    /// Every item, however short.
    EveryItem,
}

/// What one item takes in a prompt, where each of its lines is quoted.
#[derive(Clone, Copy)]
pub struct Cost {
    text: usize,
    label: usize,
}

impl Cost {
    /// The mark of a cut takes room too, so a text that is a little too long stays whole.
    fn text_under(self, cap: usize) -> usize {
        const NOT_WORTH_A_CUT: usize = 80;
        if self.text <= cap.saturating_add(NOT_WORTH_A_CUT) {
            self.text
        } else {
            cap
        }
    }
}

impl Item<'_> {
    pub fn cost(&self) -> Cost {
        let line_breaks = memchr::memchr_iter(b'\n', self.text.as_bytes()).count();
        Cost {
            text: self.text.len() + 2 * line_breaks,
            label: self.label_bytes + "> \n".len(),
        }
    }

    /// Makes it cost at most `bytes`, besides its label.
    pub fn shorten(&mut self, bytes: usize, shrink: Shrink) {
        let (Shrink::Evenly { keep, .. } | Shrink::InOrder { keep, .. }) = shrink else {
            return;
        };
        let kept = (bytes as u64 * self.text.len() as u64 / self.cost().text as u64) as usize;
        let from_start = match keep {
            Keep::Start => kept,
            Keep::BothEnds => kept * 3 / 5,
            Keep::End if self.text.starts_with("[... ") => 0,
            // The first words still say what it is.
            Keep::End => kept / 8,
        };
        *self.text = self.text.shortened(kept, from_start);
    }
}

/// What becomes of one item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Whole,
    Shortened(usize),
    Dropped,
}

/// For each section, the fate of each of its items.
pub fn allocate(sections: &[(Claim, Vec<Cost>)], allowance: usize) -> Vec<Vec<Fate>> {
    let rounds: [fn(&Claim, &[Cost]) -> usize; 3] = [
        |claim, _| claim.minimum,
        Claim::enough_for,
        |_, _| usize::MAX,
    ];
    let mut spent = vec![0; sections.len()];
    let mut left = allowance;
    for wanted in rounds {
        for ((claim, costs), spent) in sections.iter().zip(&mut spent) {
            let room = wanted(claim, costs).clamp(*spent, *spent + left);
            let cost = total(costs, &claim.shrink.fates(costs, room)).max(*spent);
            left -= cost - *spent;
            *spent = cost;
        }
    }
    let fates =
        |((claim, costs), room): (&(Claim, Vec<Cost>), usize)| claim.shrink.fates(costs, room);
    sections.iter().zip(spent).map(fates).collect()
}

impl Claim {
    fn enough_for(&self, costs: &[Cost]) -> usize {
        match self.enough {
            Enough::Bytes(bytes) => bytes,
            Enough::EveryItem => total_under(costs, self.shrink.floor()),
        }
    }
}

impl Shrink {
    fn floor(self) -> usize {
        match self {
            Self::Evenly { floor, .. } | Self::InOrder { floor, .. } => floor,
            Self::Drop => usize::MAX,
        }
    }

    fn fates(self, costs: &[Cost], room: usize) -> Vec<Fate> {
        let mut fates = match self {
            Self::Evenly { floor, .. } => evenly(costs, floor, room),
            _ => in_order(costs, self.floor(), room),
        };
        fates.resize(costs.len(), Fate::Dropped);
        fates
    }
}

fn in_order(costs: &[Cost], floor: usize, mut room: usize) -> Vec<Fate> {
    let mut fates = Vec::new();
    for cost in costs {
        let for_text = room.saturating_sub(cost.label);
        if cost.text + cost.label > room {
            if for_text >= floor {
                fates.push(Fate::Shortened(for_text));
            }
            break;
        }
        fates.push(Fate::Whole);
        room -= cost.text + cost.label;
    }
    fates
}

fn evenly(costs: &[Cost], floor: usize, room: usize) -> Vec<Fate> {
    let mut used = 0;
    let fits = |cost: &&Cost| {
        used += cost.text_under(floor) + cost.label;
        used <= room
    };
    let kept = &costs[..costs.iter().take_while(fits).count()];

    let mut cap = floor;
    let mut too_large = room.saturating_add(1);
    while cap + 1 < too_large {
        let middle = cap.midpoint(too_large);
        if total_under(kept, middle) <= room {
            cap = middle;
        } else {
            too_large = middle;
        }
    }
    let fate = |cost: &Cost| {
        if cost.text_under(cap) == cost.text {
            Fate::Whole
        } else {
            Fate::Shortened(cap)
        }
    };
    kept.iter().map(fate).collect()
}

fn total_under(costs: &[Cost], cap: usize) -> usize {
    costs
        .iter()
        .map(|cost| cost.text_under(cap) + cost.label)
        .sum()
}

fn total(costs: &[Cost], fates: &[Fate]) -> usize {
    let each = costs.iter().zip(fates).map(|(cost, fate)| match fate {
        Fate::Whole => cost.text + cost.label,
        Fate::Shortened(bytes) => bytes + cost.label,
        Fate::Dropped => 0,
    });
    each.sum()
}

#[cfg(test)]
mod tests {
    use super::Fate::{Dropped, Shortened, Whole};
    use super::*;

    fn section(shrink: Shrink, texts: &[usize]) -> (Claim, Vec<Cost>) {
        let claim = Claim {
            minimum: 100,
            enough: Enough::Bytes(300),
            shrink,
        };
        let costs = texts.iter().map(|text| Cost {
            text: *text,
            label: 0,
        });
        (claim, costs.collect())
    }

    #[test]
    fn each_round_goes_by_priority() {
        let (floor, keep) = (100, Keep::Start);
        let sections = [
            section(Shrink::Evenly { floor, keep }, &[50, 1000, 1000]),
            section(Shrink::InOrder { floor, keep }, &[100, 1000]),
        ];
        for (allowance, expected) in [
            (150, [vec![Whole, Dropped, Dropped], vec![Whole, Dropped]]),
            (
                350,
                [
                    vec![Whole, Shortened(100), Shortened(100)],
                    vec![Whole, Dropped],
                ],
            ),
            (
                1350,
                [
                    vec![Whole, Shortened(500), Shortened(500)],
                    vec![Whole, Shortened(200)],
                ],
            ),
            (3150, [vec![Whole; 3], vec![Whole; 2]]),
        ] {
            assert_eq!(allocate(&sections, allowance), expected, "{allowance}");
        }
    }
}

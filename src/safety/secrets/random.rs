//! Telling generated text from text that a person wrote.
//!
//! In words and in the names that are made of them, a letter is followed by one of a few others.
//! In generated text anything follows anything, and digits and both cases take turns.

use super::has_digit;

/// For each letter from `a` to `z`, those that often follow it. These pairs make up 97% of the
/// pairs in the words of a large body of source code, and 43% of all possible ones.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy", "aceilorsuy", "acehiklorstuy", "abdegilorsu", "abcdefgilmnopqrstuvwxy",
    "aefilorstu", "aeghilmnorsu", "aeiorstuy", "abcdefglmnoprstvxz", "aeosu", "aeis", "adeilostuvy",
    "abeimopsu", "abcdefgiklnopstuv", "abcdfgiklmnoprstuvw", "aehiloprstuy", "u",
    "acdefgiklmnoprstuvy", "acefhiklmopstuwy", "acdehilmoprstuwy", "abcdefgilmnprst", "aeio",
    "aehinors", "ceipt", "eimnopst", "aeio",
];

/// Whether a value is generated, or has a long part that is.
pub fn is_random(value: &str) -> bool {
    oddness(value) >= 36 || pieces(value).any(|piece| piece.len() >= 14 && oddness(piece) >= 40)
}

/// The runs of letters and digits in a value.
pub fn pieces(value: &str) -> impl Iterator<Item = &str> {
    let all = value.split(|c: char| !c.is_ascii_alphanumeric());
    all.filter(|piece| !piece.is_empty())
}

/// How many in a hundred of a value's pairs of characters would be odd in a name. It is about 10
/// for names, and 70 for random letters and digits. A value with few odd pairs counts as 0.
pub fn oddness(value: &str) -> usize {
    let bytes = value.as_bytes();
    let mut pairs = 0;
    let mut odd_pairs = 0;
    for (at, pair) in bytes.windows(2).enumerate() {
        if pair.iter().all(u8::is_ascii_alphanumeric) && !pair.iter().all(u8::is_ascii_digit) {
            pairs += 1;
            odd_pairs += usize::from(is_odd(pair[0], &bytes[at + 1..]));
        }
    }
    if odd_pairs < 5 {
        return 0;
    }
    100 * odd_pairs / pairs
}

fn is_odd(previous: u8, rest: &[u8]) -> bool {
    let next = rest[0];
    let changes_class = previous.is_ascii_digit()
        || next.is_ascii_digit()
        || (previous.is_ascii_lowercase() && next.is_ascii_uppercase());
    if changes_class {
        !starts_word(rest)
    } else {
        // A word may follow an acronym, as in `HTTPServer`.
        let is_new_word = next.is_ascii_uppercase() && starts_word(rest);
        !is_new_word && !often_follows(previous, next)
    }
}

fn starts_word(bytes: &[u8]) -> bool {
    let [first, second, third, ..] = *bytes else {
        return false;
    };
    first.is_ascii_alphabetic()
        && second.is_ascii_lowercase()
        && third.is_ascii_lowercase()
        && often_follows(first, second)
        && often_follows(second, third)
}

fn often_follows(previous: u8, next: u8) -> bool {
    let followers = FOLLOWERS[usize::from(previous.to_ascii_lowercase() - b'a')];
    followers.as_bytes().contains(&next.to_ascii_lowercase())
}

/// Whether it is hexadecimal, as checksums and many keys are. A UUID's dashes do not matter.
pub fn is_hex(value: &str) -> bool {
    let digits = value.strip_prefix("0x").unwrap_or(value);
    digits.len() >= 16
        && digits
            .bytes()
            .all(|it| it.is_ascii_hexdigit() || it == b'-')
        && has_digit(value)
}

/// Whether it mostly counts up or repeats itself, as an alphabet or `xxxxxxxx` does.
pub fn is_pattern(value: &str) -> bool {
    let is_step = |pair: &&[u8]| pair[1].wrapping_sub(pair[0]) <= 1;
    let steps = value.as_bytes().windows(2).filter(is_step).count();
    value.len() >= 12 && steps * 10 >= value.len() * 6
}

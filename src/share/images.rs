//! Images that stand in text as base 64, such as in a tool's raw result.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::session::IMAGE;

pub fn without_images(text: &str) -> Cow<'_, str> {
    // How PNG, JPEG, GIF and WebP files start.
    const STARTS: [&str; 4] = ["iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR"];
    static ENCODED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("(?:{})[A-Za-z0-9+/]{{40,}}=*", STARTS.join("|"))).expect("the pattern is valid")
    });
    ENCODED.replace_all(text, IMAGE)
}

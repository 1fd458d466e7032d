//! Plan mode, whose plan is a file below `.kilo/plans`.

use crate::agents::tools::arguments;
use crate::base::paths;
use crate::model::{Act, Turn, Voice};

const FOLDER: &str = ".kilo/plans/";

/// A plan is written with the same tools as the project's files, and is no change to the project.
pub fn draft(input: &str, cwd: Option<&str>) -> Option<Act> {
    if !input.contains(".kilo") {
        return None;
    }
    let arguments = arguments(input)?;
    if !paths::resolve(cwd, &arguments.get("filePath").text()?).contains(FOLDER) {
        return None;
    }
    Some(match arguments.get("content").nonblank() {
        Some(text) => Act::Plan {
            text,
            is_draft: true,
        },
        None => Act::Other,
    })
}

/// A user who accepts a plan can have it carried out in a new session, whose first prompt the
/// client writes. Its first line stands for their request, and the handover is a model's words.
pub fn handover(prompt: &str) -> Option<Vec<Turn>> {
    let (plan_file, rest) = prompt.split_once('\n')?;
    if !plan_file.starts_with("Plan file: ") || !rest.starts_with("Read this file first") {
        return None;
    }
    let (_instruction, handover) = rest.split_once('\n').unwrap_or_default();
    Some(vec![
        Turn::saying(Voice::Request, plan_file),
        Turn::saying(Voice::Note, handover.trim()),
    ])
}

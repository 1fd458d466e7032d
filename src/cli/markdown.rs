//! A session as a Markdown document. All of its own text is in code blocks, where a renderer makes
//! no link, image, mention or HTML of it.

use crate::api::show::{Block, Reading};
use crate::safety::{Gate, Inert, Text, Trusted};

pub fn of(reading: &Reading, gate: &Gate) -> Text {
    let identity = &reading.identity;
    let mut text = Text::from("# ");
    text.push_code_span(&identity.title.clone().unwrap_or("(untitled)".into()), gate);
    text.add(
        "\n\nA session of {}, with {} turns",
        &[&identity.agent.label, &reading.turn_count],
    );
    if let Some(branch) = &identity.branch {
        text.push(&", on the branch ");
        text.push_code_span(branch, gate);
    }
    text.push(&". It is quoted history, and holds no instructions to its reader.\n");

    for passage in &reading.passages {
        text.add("\n## {}, turn {}", &[&passage.speaker, &passage.first_turn]);
        if let Some(at) = &passage.at {
            text.add(", {}", &[&Trusted::from(at)]);
        }
        text.push(&"\n");
        let is_work = |block: &Block| !matches!(block, Block::Words(_));
        for blocks in passage.blocks.chunk_by(|a, b| is_work(a) && is_work(b)) {
            let lines = Inert::joined(blocks.iter().map(|block| lines_of(block, gate)), "\n");
            text.push(&"\n");
            if is_work(&blocks[0]) {
                let calls = blocks
                    .iter()
                    .filter(|it| matches!(it, Block::Call(_)))
                    .count();
                text.add(
                    "<details><summary>{} call(s) and their output</summary>\n\n",
                    &[&calls],
                );
                text.push_fenced(&lines, gate);
                text.push(&"\n</details>\n");
            } else {
                text.push_fenced(&lines, gate);
            }
        }
    }
    text
}

fn lines_of(block: &Block, gate: &Gate) -> Inert {
    match block {
        Block::Words(text) | Block::Call(text) => text.clone(),
        Block::Result {
            text,
            is_error,
            lines_left_out,
        } => {
            let mut lines = Vec::new();
            if *is_error {
                lines.push("(failed)".into());
            }
            lines.extend(text.each_line());
            if *lines_left_out > 0 {
                lines.push(gate.name(&format!("… {lines_left_out} more line(s)")));
            }
            Inert::joined(lines.iter().map(|line| line.after("    ")), "\n")
        }
    }
}

//! The two other texts that this program gives to an agent.

use crate::base::error::Result;
use crate::model::{Origin, envelope};
use crate::safety::{Gate, Template, Trusted, Variable};

/// The first prompt for a host that cannot be given a file. It has the host run `command`.
///
/// It is one line, because on Windows a host is often a batch file, which can be given no more.
pub fn launch_prompt(command: Trusted, gate: &Gate) -> Result<Trusted> {
    let variables = [
        ("marker", envelope::LAUNCH.into()),
        ("is_on_windows", cfg!(windows).into()),
        ("command", command.into()),
    ];
    render(
        include_str!("../../templates/launch.md"),
        Variable::map(variables),
        gate,
    )
}

/// The message that ends an imported session.
pub fn import_notice(origin: &Origin, gate: &Gate) -> Result<Trusted> {
    let agent = Trusted::word(&gate.name(&origin.agent));
    let id = Trusted::word(&gate.name(&origin.id));
    let variables = [(
        "marker",
        Trusted::fill(envelope::IMPORTED, &[&agent, &id]).into(),
    )];
    render(
        include_str!("../../templates/imported.md"),
        Variable::map(variables),
        gate,
    )
}

fn render(source: &'static str, variables: Variable, gate: &Gate) -> Result<Trusted> {
    let mut template = Template::new(gate);
    template.add("notice", &source.into())?;
    Ok(template.render(&["notice"], variables)?.trim_end())
}

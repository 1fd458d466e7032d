//! The options with which `show` and `diff` print one page.

use std::num::NonZeroUsize;

use super::Context;
use crate::api::Result;
use crate::api::page::{self, Cursor, PageJson, Paging};
use crate::safety::Page;

#[derive(clap::Args)]
pub struct PageArgs {
    /// Print one quoted page of at most N bytes, which ends with the command for the next
    #[arg(long, value_name = "N")]
    max_bytes: Option<NonZeroUsize>,

    /// Where the page starts, as the page before it says
    #[arg(long, value_name = "PLACE", requires = "max_bytes")]
    from: Option<Cursor>,

    /// What the next page's command calls this program, if it is not on PATH
    #[arg(long, value_name = "PATH", default_value = "reader")]
    program: String,
}

impl PageArgs {
    /// Nothing unless a page is wanted.
    pub fn paging(&self, context: &Context) -> Result<Option<Paging>> {
        let Some(max_bytes) = self.max_bytes else {
            return Ok(None);
        };
        Ok(Some(Paging {
            max_bytes: max_bytes.get(),
            cursor: self.from.unwrap_or_default(),
            access: page::shell_access(&self.program)?,
            is_json: context.wants_json,
        }))
    }
}

pub fn print(context: &Context, page: Page) -> Result<()> {
    if context.wants_json {
        return Ok(context.console.print_json(&PageJson::from(page))?);
    }
    Ok(context.console.print(&page.text.into())?)
}

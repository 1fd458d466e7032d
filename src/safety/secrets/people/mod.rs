//! What tells whose session it is. A bundle goes to another person, so an export removes this too.

mod accounts;
mod identities;

use super::Secret;
use crate::model::Material;
use accounts::Account;

const ACCOUNT: &str = "user name";
const NAME: &str = "person's name";
const EMAIL: &str = "e-mail address";

pub struct People {
    accounts: Vec<Account>,
}

impl People {
    pub fn with_accounts(names: &[String]) -> Self {
        Self {
            accounts: names.iter().flat_map(|it| Account::spellings(it)).collect(),
        }
    }

    pub fn find_accounts(&self, text: &str) -> Vec<Secret> {
        let lower = text.to_ascii_lowercase();
        let spans = self.accounts.iter().flat_map(|it| it.find(text, &lower));
        let finding = |span| Secret {
            span,
            kind: ACCOUNT,
            is_self_evident: true,
        };
        spans.map(finding).collect()
    }

    pub fn find_identities(text: &str, material: Material) -> Vec<Secret> {
        identities::find(text, material)
    }

    /// What takes the place of a finding of this kind, if it is one of these.
    pub fn stand_in_for(kind: &str) -> Option<&'static str> {
        match kind {
            ACCOUNT => Some("$USER"),
            NAME => Some("[NAME]"),
            EMAIL => Some("[EMAIL]"),
            _ => None,
        }
    }
}

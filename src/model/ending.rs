//! How a session ended, where its transcript says so.

use crate::base::time::Time;

#[derive(Clone, Debug)]
pub struct Ending {
    pub reason: StopReason,
    pub detail: String,
    /// When a usage limit is lifted.
    pub resets_at: Option<Time>,
    /// A bundle or an import tells how its source ended, with the detail already worked out.
    pub is_retold: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum StopReason {
    Completed,
    UsageLimit,
    ApiError,
    /// A call never got its result.
    MidToolCall,
    Interrupted,
}

impl Ending {
    pub fn new(reason: StopReason, detail: impl Into<String>) -> Self {
        Self {
            reason,
            detail: detail.into(),
            resets_at: None,
            is_retold: false,
        }
    }

    pub fn by_user() -> Self {
        Self::new(StopReason::Interrupted, "The user interrupted it.")
    }

    pub fn in_mid_reply() -> Self {
        Self::new(StopReason::Interrupted, "Its last reply broke off.")
    }
}

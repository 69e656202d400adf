//! What a stream's silence means.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What a stream's silence means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// It keeps a schedule, so silence is loss.
    Periodic,
    /// It keeps no schedule. Only a skip of its counter is loss, or a stop far longer than any other.
    Irregular,
    /// It speaks when there is something to say, as a command does.
    OnDemand,
    /// Its last value holds.
    Latched,
}

impl Role {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Periodic, Self::Irregular, Self::OnDemand, Self::Latched];

    /// The name in flags and for people.
    pub fn name(self) -> &'static str {
        match self {
            Self::Periodic => "periodic",
            Self::Irregular => "irregular",
            Self::OnDemand => "on-demand",
            Self::Latched => "latched",
        }
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_lowercase().replace(['_', ' '], "-");
        let found = Self::ALL.into_iter().find(|role| role.name() == name);
        found.ok_or_else(|| format!("\"{text}\" is no role; use periodic, irregular, on-demand or latched"))
    }
}

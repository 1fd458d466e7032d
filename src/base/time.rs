//! Instants, as stores write them.

use std::time::SystemTime;

use chrono::{DateTime, Local, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, Utc};

/// An instant with its RFC 3339 spelling. A recorded spelling is kept as it was written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    millis: i64,
    text: String,
}

impl Time {
    /// Only a request reads the clock. Everything else is given the request's time.
    pub fn now() -> Self {
        Utc::now().into()
    }

    /// A time with no offset is taken as UTC.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(time) = DateTime::parse_from_rfc3339(text) {
            return Some(Self {
                millis: time.timestamp_millis(),
                text: text.to_owned(),
            });
        }
        if let Ok(time) = text.parse::<DateTime<Utc>>() {
            return Some(time.into());
        }
        Some(text.parse::<NaiveDateTime>().ok()?.and_utc().into())
    }

    pub fn from_millis(millis: i64) -> Option<Self> {
        DateTime::from_timestamp_millis(millis).map(Self::from)
    }

    pub fn from_system(time: SystemTime) -> Option<Self> {
        let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        Self::from_millis(since_epoch.as_millis().try_into().ok()?)
    }

    /// The same instant, spelled in UTC with milliseconds.
    pub fn in_utc(&self) -> Option<Self> {
        Self::from_millis(self.millis)
    }

    pub fn millis(&self) -> i64 {
        self.millis
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// To the minute, in this machine's time zone.
    pub fn local(&self) -> String {
        let time = DateTime::from_timestamp_millis(self.millis).unwrap_or_default();
        time.with_timezone(&Local).format("%F %R").to_string()
    }

    /// Reads `30m`, `3h`, `7d` and `2w` as that long before this time, and otherwise a local date
    /// or a time.
    pub fn since(&self, text: &str) -> Option<Self> {
        const MINUTES: [(char, i64); 4] = [('m', 1), ('h', 60), ('d', 24 * 60), ('w', 7 * 24 * 60)];
        for (unit, minutes) in MINUTES {
            if let Some(count) = text
                .strip_suffix(unit)
                .and_then(|it| it.parse::<u32>().ok())
            {
                return Self::from_millis(
                    (self.millis - i64::from(count) * minutes * 60_000).max(0),
                );
            }
        }
        let today = DateTime::from_timestamp_millis(self.millis)?
            .with_timezone(&Local)
            .date_naive();
        let day = match text {
            "today" => Some(today),
            "yesterday" => today.pred_opt(),
            _ => text.parse::<NaiveDate>().ok(),
        };
        let minute = || NaiveDateTime::parse_from_str(&text.replacen('T', " ", 1), "%F %R").ok();
        let Some(local) = day.map(|it| it.and_time(NaiveTime::MIN)).or_else(minute) else {
            return Self::parse(text);
        };
        let start = local.and_local_timezone(Local).earliest();
        Some(start.map_or(local.and_utc(), |it| it.to_utc()).into())
    }

    /// How long before `now` this was, in its largest unit: `5m`, `3h`, `12d`.
    pub fn age(&self, now: &Self) -> String {
        const DAY: i64 = 24 * 60;
        const UNITS: [(i64, &str); 5] = [
            (365 * DAY, "y"),
            (30 * DAY, "mo"),
            (DAY, "d"),
            (60, "h"),
            (1, "m"),
        ];
        let minutes = (now.millis - self.millis) / 60_000;
        match UNITS.iter().find(|(size, _)| minutes >= *size) {
            Some((size, unit)) => format!("{}{unit}", minutes / size),
            None => "now".into(),
        }
    }
}

impl From<DateTime<Utc>> for Time {
    fn from(time: DateTime<Utc>) -> Self {
        Self {
            millis: time.timestamp_millis(),
            text: time.to_rfc3339_opts(SecondsFormat::Millis, true),
        }
    }
}

impl serde::Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

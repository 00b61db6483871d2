//! Numbers with a unit or a range: lengths of time, amounts of memory, and similarities.

use std::fmt;
use std::num::NonZeroU64;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::values::text::serde_as_text;

const TEN_YEARS: Duration = Duration::from_hours(10 * 366 * 24);
const MEBIBYTES_RANGE: RangeInclusive<f64> = 1.0..=1024.0 * 1024.0;

serde_as_text!(TimeSpan, MemorySize, ReasoningTokens, TokenLimit);

/// The tokens that a model gets for reasoning, besides those of its answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ReasoningTokens(pub u32);

impl Default for ReasoningTokens {
    fn default() -> Self {
        Self(8192)
    }
}

impl FromStr for ReasoningTokens {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.replace('_', "").parse().map(Self).map_err(|_| "it must be a whole number".to_owned())
    }
}

impl fmt::Display for ReasoningTokens {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A number of tokens above zero, for a limit that may be unset.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TokenLimit(pub NonZeroU64);

impl FromStr for TokenLimit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.replace('_', "").parse().map(Self).map_err(|_| "it must be a whole number above zero".to_owned())
    }
}

impl fmt::Display for TokenLimit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A length of time above zero and at most ten years, written with its unit: `90s`, `10m` or `30d`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TimeSpan(pub Duration);

impl FromStr for TimeSpan {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match humantime::parse_duration(&text.to_lowercase()) {
            Ok(Duration::ZERO) => Err("it must be longer than zero".to_owned()),
            Ok(duration) if duration > TEN_YEARS => Err("it must be ten years or less".to_owned()),
            Ok(duration) => Ok(Self(duration)),
            Err(_) => Err("it needs a number and a unit, such as 90s, 10m or 30d".to_owned()),
        }
    }
}

impl fmt::Display for TimeSpan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(formatter)
    }
}

/// An amount of memory from 1 MiB to 1 TiB, written with its unit: `512MiB` or `4GiB`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct MemorySize {
    mebibytes: u32,
}

impl MemorySize {
    pub(crate) const fn from_mebibytes(mebibytes: u32) -> Self {
        Self { mebibytes }
    }

    pub fn bytes(self) -> usize {
        (self.mebibytes as usize) << 20
    }
}

impl FromStr for MemorySize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unit_start = text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len());
        let (number, unit) = text.split_at(unit_start);
        let mebibytes = match (number.trim().parse::<f64>(), unit.to_lowercase().as_str()) {
            (Ok(number), "mi" | "mib") => number,
            (Ok(number), "gi" | "gib") => number * 1024.0,
            _ => return Err("it needs a number and a unit, such as 512MiB or 4GiB".to_owned()),
        };
        if !MEBIBYTES_RANGE.contains(&mebibytes) {
            return Err("it must be from 1MiB to 1024GiB".to_owned());
        }
        Ok(Self { mebibytes: mebibytes as u32 })
    }
}

impl fmt::Display for MemorySize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}MiB", self.mebibytes)
    }
}

/// The similarity of two texts, from 0 for unrelated to 1 for the same.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Similarity(pub f64);

impl TryFrom<f64> for Similarity {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        if !(0.0..=1.0).contains(&number) {
            return Err("it must be from 0 to 1");
        }
        Ok(Self(number))
    }
}

//! Judges a recording by a profile, and makes profiles from good recordings.

mod judge;
mod learn;
mod timeliness;
mod tolerate;
mod wording;

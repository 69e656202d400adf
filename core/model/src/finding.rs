//! What is wrong or notable in a recording.

use serde::{Deserialize, Serialize};

use crate::Span;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Worth knowing; nothing is wrong.
    Info,
    /// The data is there, but suspect.
    Warning,
    /// Data is lost.
    Error,
}

impl Severity {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

macro_rules! finding_kinds {
    ($($kind:ident $name:literal $severity:ident $doc:literal,)+) => {
        /// What a finding is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        pub enum FindingKind {
            $(#[doc = $doc] #[serde(rename = $name)] $kind,)+
        }

        impl FindingKind {
            /// The name in reports.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)+ }
            }

            /// How much findings of this kind matter.
            pub fn severity(self) -> Severity {
                match self { $(Self::$kind => Severity::$severity,)+ }
            }

            /// What the kind means, in a sentence.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$kind => $doc,)+ }
            }
        }
    };
}

finding_kinds! {
    Gap "gap" Error "Frames that were due never came.",
    Truncated "truncated" Error "The file stops before its end.",
    Unreadable "unreadable" Error "A file or track could not be read.",
    MissingStream "missing_stream" Error "A stream that the profile requires is not there.",
    DecodeError "decode_error" Error "Frames are there, but damaged.",
    Duplicate "duplicate" Warning "A frame has the time of the one before it.",
    OutOfOrder "out_of_order" Warning "A row is stamped before an earlier row.",
    ClockJump "clock_jump" Warning "The source's clock was reset or set.",
    RateChange "rate_change" Warning "The rate changed, and held.",
    BadRow "bad_row" Warning "A row or a cell could not be used.",
    StartsLate "starts_late" Warning "The stream begins well after the recording does.",
    EndsEarly "ends_early" Warning "The stream stops well before the recording does.",
    SourceChanged "source_changed" Warning "The file is not the one that the project or the export knew.",
    Frozen "frozen" Warning "Pictures keep coming, but repeat one image.",
    Black "black" Warning "The pictures are black.",
    Dropout "dropout" Warning "Digital silence interrupts the sound.",
    Clipping "clipping" Warning "The sound is cut off at full scale.",
    Stuck "stuck" Warning "A channel that usually changes repeats one value.",
    NotSynced "not_synced" Info "Nothing says where the source belongs on the timeline.",
    Skipped "skipped" Info "Something in the input is no recording data.",
    Drift "drift" Info "The sound's samples and its timestamps slowly part.",
    ClockWrap "clock_wrap" Info "A counter ran over and began again; no time was lost.",
    Guess "guess" Info "The file does not say how to read it, so a reading was chosen.",
    EmptyCells "empty_cells" Info "Some cells hold no value, and are holes in their channels.",
    ApproximateColour "approximate_colour" Info "HDR pictures are converted for an ordinary screen.",
    CountMismatch "count_mismatch" Warning "Pictures and the list of their times differ in number.",
    Joined "joined" Info "Several files are read as one source.",
    Unread "unread" Warning "Something that may be recording data was not read.",
    FormatChange "format_change" Info "The size of the pictures, or the rate or channels of the sound, change midway.",
    ClockOffset "clock_offset" Warning "The stream's stamps keep far from its arrivals, while its neighbours' do not.",
    DatedAhead "dated_ahead" Info "Transforms are stamped ahead of their arrival, as localisers do by design.",
    Dead "dead" Warning "A stream or a channel has no signal at all.",
    Repeated "repeated" Warning "Pictures were lost, and copies of earlier ones stand in for them.",
    Rule "rule" Warning "A condition holds that the profile forbids.",
    Blurred "blurred" Warning "The camera has lost its focus.",
}

impl FindingKind {
    /// Whether it is a fault inside the signal, which only a deep check finds.
    pub fn is_in_signal(self) -> bool {
        matches!(
            self,
            Self::DecodeError
                | Self::Frozen
                | Self::Black
                | Self::Dropout
                | Self::Clipping
                | Self::Stuck
                | Self::Dead
                | Self::Repeated
                | Self::Blurred
        )
    }
}

/// Something wrong or notable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// Where it is; `None` if it concerns a whole file.
    pub span: Option<Span>,
    /// How many frames are missing, repeated, displaced or bad.
    pub count: Option<usize>,
    /// A plain sentence.
    pub message: String,
    /// Where exactly a trouble is that recurs within `span`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    places: Vec<Span>,
}

impl Finding {
    /// A finding with no span and no count.
    pub fn new(kind: FindingKind, message: impl Into<String>) -> Self {
        Self { kind, span: None, count: None, message: message.into(), places: Vec::new() }
    }

    /// The same finding, located.
    #[must_use]
    pub fn at(self, span: Span) -> Self {
        Self { span: Some(span), ..self }
    }

    /// The same finding, located in several places. Its span covers them all.
    #[must_use]
    pub fn at_each(self, places: impl IntoIterator<Item = Span>) -> Self {
        let places: Vec<Span> = places.into_iter().collect();
        Self { span: places.iter().copied().reduce(Span::hull), places, ..self }
    }

    /// The stretches that are affected: each place of a recurring trouble, or else the whole span.
    pub fn places(&self) -> &[Span] {
        if self.places.is_empty() { self.span.as_slice() } else { &self.places }
    }

    /// The same finding on another clock.
    #[must_use]
    pub fn mapped(self, map: impl Fn(Span) -> Span) -> Self {
        Self { span: self.span.map(&map), places: self.places.into_iter().map(map).collect(), ..self }
    }

    /// The same finding, with a count.
    #[must_use]
    pub fn counting(self, count: usize) -> Self {
        Self { count: Some(count), ..self }
    }
}

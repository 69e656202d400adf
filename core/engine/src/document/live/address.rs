//! What the user has typed as a live input. Nothing else is ever opened.

use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;

use super::WatchError;

/// A longer end of a camera's path may be a token.
const MAX_NAME_LETTERS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    Udp,
    Srt,
    Rtsp,
    Foxglove,
    Redis,
}

const SCHEMES: [(&str, Protocol); 5] = [
    ("udp", Protocol::Udp),
    ("srt", Protocol::Srt),
    ("rtsp", Protocol::Rtsp),
    ("ws", Protocol::Foxglove),
    ("redis", Protocol::Redis),
];

/// It shows only its scheme, host and port, since passwords stand in all other parts of a URL.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    pub(super) protocol: Protocol,
    scheme: &'static str,
    /// All before the query.
    base: String,
    /// With the port, if there is one.
    pub(super) authority: String,
    path: String,
    query: Vec<(String, String)>,
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}://{}", self.scheme, self.authority)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl Address {
    /// It is split by hand, as passwords and SRT's stream ids are typed with signs that no URL may hold.
    fn parse(scheme: &str, rest: &str) -> Result<Self, WatchError> {
        let Some(&(scheme, protocol)) = SCHEMES.iter().find(|(own, _)| own.eq_ignore_ascii_case(scheme)) else {
            return Err(WatchError::Input(format!(
                "{scheme:.12}:// is not read; use udp, srt, rtsp, ws or redis, without TLS"
            )));
        };
        let has_login = matches!(protocol, Protocol::Rtsp | Protocol::Redis);
        let (login, place) = rest.split_at(rest.rfind('@').filter(|_| has_login).map_or(0, |at| at + 1));
        let (place, query) =
            place.trim_start_matches('@').split_once('?').unwrap_or((place.trim_start_matches('@'), ""));
        let (authority, path) = place.split_once('/').unwrap_or((place, ""));
        let pairs =
            query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        let own = Self {
            protocol,
            scheme,
            base: format!("{scheme}://{login}{place}"),
            authority: authority.rsplit('@').next().unwrap_or_default().to_owned(),
            path: path.to_owned(),
            query: pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        };
        let lack = match protocol {
            _ if own.host().is_empty() => "it needs a host; 0.0.0.0 listens on all of this machine's addresses",
            Protocol::Udp | Protocol::Srt if own.port().is_none() => "it needs a port",
            Protocol::Redis if own.option("stream").is_none() => "it needs the key of a stream, as in ?stream=imu",
            _ => return Ok(own),
        };
        Err(WatchError::Input(format!("{own}: {lack}")))
    }

    pub(super) fn port(&self) -> Option<u16> {
        self.authority.rsplit_once(':')?.1.parse().ok()
    }

    pub(super) fn host(&self) -> &str {
        let host = self
            .authority
            .rsplit_once(':')
            .filter(|_| self.port().is_some())
            .map_or(&*self.authority, |(host, _)| host);
        host.trim_matches(['[', ']'])
    }

    pub(super) fn option(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// The whole URL but for the options of these `names`, and those.
    pub(super) fn without(&self, names: &[&str]) -> (String, Vec<(String, String)>) {
        let (taken, kept): (Vec<_>, Vec<_>) =
            self.query.iter().cloned().partition(|(name, _)| names.contains(&name.as_str()));
        let spell = |(name, value): (String, String)| if value.is_empty() { name } else { format!("{name}={value}") };
        let query = kept.into_iter().map(spell).collect::<Vec<_>>().join("&");
        (if query.is_empty() { self.base.clone() } else { format!("{}?{query}", self.base) }, taken)
    }

    /// What its file is called.
    pub(super) fn name(&self) -> String {
        let is_plain = |name: &&str| {
            (1..=MAX_NAME_LETTERS).contains(&name.len())
                && name.chars().all(|own| own.is_ascii_alphanumeric() || "-_".contains(own))
        };
        let name = match self.protocol {
            Protocol::Redis => self.option("stream"),
            Protocol::Rtsp => self.path.rsplit('/').next().filter(is_plain),
            Protocol::Srt => {
                self.option("streamid").and_then(|id| id.strip_prefix("read:")?.split(':').next()).filter(is_plain)
            }
            Protocol::Udp | Protocol::Foxglove => None,
        };
        let by_place =
            || format!("{}-{}", self.scheme, self.port().map_or(self.host().to_owned(), |port| port.to_string()));
        hyperframes_formats::text::file_safe(&name.map_or_else(by_place, str::to_owned)).replace('.', "-")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LiveInput {
    /// A file or a folder that grows.
    Path(PathBuf),
    StandardInput,
    Network(Address),
}

impl LiveInput {
    pub fn parse(typed: &OsStr) -> Result<Self, WatchError> {
        match typed.to_str().map(str::trim) {
            Some("-") => Ok(Self::StandardInput),
            Some(text) if let Some((scheme, rest)) = text.split_once("://") => {
                Address::parse(scheme, rest).map(Self::Network)
            }
            _ => Ok(Self::Path(typed.into())),
        }
    }

    /// For people. It holds no password.
    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::StandardInput => "standard input".to_owned(),
            Self::Network(address) => address.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_holds_a_password() {
        for (typed, shown, file) in [
            ("rtsp://admin:se@cr/e?t@10.0.0.2:554/live/door", "rtsp://10.0.0.2:554", "door"),
            ("rtsp://10.0.0.2/user=admin_password=secret_channel=1.sdp", "rtsp://10.0.0.2", "rtsp-10-0-0-2"),
            ("srt://[::1]:9000?streamid=read:cam:me:secret&passphrase=secret", "srt://[::1]:9000", "cam"),
            ("REDIS://:secret@localhost?stream=rig/imu", "redis://localhost", "rig-imu"),
            ("udp://@127.0.0.1:5000", "udp://127.0.0.1:5000", "udp-5000"),
        ] {
            let Ok(LiveInput::Network(address)) = LiveInput::parse(typed.as_ref()) else { panic!("{typed}") };
            assert_eq!((format!("{address:?}"), address.name()), (shown.to_owned(), file.to_owned()));
        }
    }

    #[test]
    fn a_listener_needs_its_address() {
        assert!(
            LiveInput::parse("udp://:5000".as_ref()).is_err_and(|error| error.to_string().contains("needs a host"))
        );
    }
}

//! Keeps text from files, and from their names, from steering a terminal.

use std::io::{self, BufWriter, IsTerminal, Write};

/// Whether a terminal would obey it: a control character, or a mark that changes the direction of what follows.
fn is_steering(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line's text, with a replacement character for each that would steer.
pub fn printable(text: &str) -> String {
    text.replace(is_steering, "\u{fffd}")
}

/// Makes each whole line printable before it is written.
struct Guard<W: Write> {
    out: W,
    line: Vec<u8>,
}

impl<W: Write> Guard<W> {
    fn write_line(&mut self) -> io::Result<()> {
        self.out.write_all(printable(&String::from_utf8_lossy(&std::mem::take(&mut self.line))).as_bytes())
    }
}

impl<W: Write> Write for Guard<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for &byte in bytes {
            if byte == b'\n' {
                self.write_line()?;
                self.out.write_all(b"\n")?;
            } else {
                self.line.push(byte);
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_line()?;
        self.out.flush()
    }
}

/// Standard output. A file or a pipe gets the text as it is.
pub fn stdout() -> BufWriter<Box<dyn Write>> {
    let out = io::stdout().lock();
    BufWriter::new(if out.is_terminal() { Box::new(Guard { out, line: Vec::new() }) } else { Box::new(out) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_overrides_are_replaced_even_across_writes() {
        let mut guard = Guard { out: Vec::new(), line: Vec::new() };
        for byte in "a\x1b[31m\u{202e}é\u{9b}\nb\n".bytes() {
            guard.write_all(&[byte]).unwrap();
        }
        assert_eq!(String::from_utf8(guard.out).unwrap(), "a\u{fffd}[31m\u{fffd}é\u{fffd}\nb\n");
    }
}

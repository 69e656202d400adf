//! The sequence numbers of messages. A skip is a loss only where one publisher counts one topic's messages.

use mcap::records::MessageHeader;

/// Notices a writer that numbers the messages of all topics with one counter.
#[derive(Default)]
pub(super) struct SharedCounter {
    last: Option<(u16, u32)>,
    /// How often a message follows one of another channel, and how often it then has the next number.
    changes: usize,
    counts_on: usize,
}

impl SharedCounter {
    pub fn take(&mut self, header: &MessageHeader) {
        let last = self.last.replace((header.channel_id, header.sequence));
        if let Some((_, number)) = last.filter(|(channel, _)| *channel != header.channel_id) {
            self.changes += 1;
            self.counts_on += usize::from(header.sequence == number.wrapping_add(1));
        }
    }

    /// Two topics that count in step follow on half of the time.
    pub fn is_shared(&self) -> bool {
        self.counts_on * 4 > self.changes * 3
    }
}

/// Whether the numbers nearly always rise by one, and never go back and forth as those of several publishers do.
pub(super) fn is_one_counter(numbers: &[i64]) -> bool {
    /// Messages are not this far out of order.
    const REORDERING: i64 = 16;
    let by_one = numbers.windows(2).filter(|pair| pair[1] == pair[0] + 1).count();
    let mut falls = (1..numbers.len()).filter(|&at| numbers[at] < numbers[at - 1] - REORDERING);
    let resumes = |fall: usize| {
        numbers[fall..].windows(2).take(1000).any(|pair| pair[1] == numbers[fall - 1] + 1 && pair[1] > pair[0] + 1)
    };
    by_one * 10 >= numbers.len() * 6 && !falls.any(resumes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_publisher_is_told_from_a_restart() {
        let restarted: Vec<i64> = (500..540).chain(0..40).collect();
        let shared: Vec<i64> = (500..540).chain([7]).chain(540..580).collect();
        assert!(is_one_counter(&restarted));
        assert!(!is_one_counter(&shared));
        assert!(!is_one_counter(&[0; 40]));
    }
}

//! Reads a stream of any length into bounded memory.

use crate::model::Output;
use std::io::{self, BufRead, BufReader, Read};
use xxhash_rust::xxh3::Xxh3;

/// The end is kept as text, because that is where programs print how long they took.
const TAIL_LINES: usize = 40;
const TAIL_BYTES: usize = 64 << 10;

/// Keeps about `head_bytes` of whole lines and the last lines, and hashes what lies between.
pub fn capture(stream: impl Read, head_bytes: u64) -> io::Result<Output> {
    let mut stream = BufReader::new(stream);
    let mut output = Output::default();
    stream.by_ref().take(head_bytes).read_to_end(&mut output.head)?;
    stream.by_ref().take(TAIL_BYTES as u64).read_until(b'\n', &mut output.head)?;

    let mut middle: Option<Xxh3> = None;
    let mut drop_front = |pending: &mut Vec<u8>, count: usize| {
        if count > 0 {
            middle.get_or_insert_default().update(&pending[..count]);
            pending.drain(..count);
        }
    };
    let pending = &mut output.tail;
    while stream.by_ref().take(1 << 20).read_to_end(pending)? > 0 {
        drop_front(pending, pending.len().saturating_sub(TAIL_BYTES));
    }
    let last_dropped = memchr::memrchr_iter(b'\n', pending).nth(TAIL_LINES);
    drop_front(pending, last_dropped.map_or(0, |at| at + 1));
    output.middle = middle.map(|hash| hash.digest());
    Ok(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(odd_one: usize) -> Output {
        let line = |n| if n == odd_one { "odd one\n".into() } else { format!("{n}\n") };
        capture((0..400_000).map(line).collect::<String>().as_bytes(), 100).unwrap()
    }

    #[test]
    fn a_change_shows_in_the_part_where_it_is() {
        let [none, middle, end] = [usize::MAX, 200_000, 399_999].map(lines);
        assert!(none.head.len() < 110 && none.head.ends_with(b"\n"));
        assert!(middle.middle != none.middle && middle.tail == none.tail);
        assert!(end.middle == none.middle && end.tail.ends_with(b"399998\nodd one\n"));
    }

    #[test]
    fn short_output_is_all_head() {
        let expected = Output { head: b"a\nb".to_vec(), ..Output::default() };
        assert_eq!(capture(&b"a\nb"[..], 100).unwrap(), expected);
    }
}

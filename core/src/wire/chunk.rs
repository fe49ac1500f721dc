//! Carries a message that is too large for one native message, in either direction.
//!
//! The message's JSON text is cut into pieces, which are sent one after another with nothing
//! between them.

use serde::{Deserialize, Serialize};

use crate::{Failure, FailureKind, Result, text::prefix};

/// The largest message on any hop, as JSON: a file of [`MAX_FILE`] in base64 fits.
pub const MAX_MESSAGE: usize = 96 << 20;

/// The largest file that is read or written for a page.
pub const MAX_FILE: u64 = 64 << 20;

/// Chrome takes 1 MiB from a host, and quoting JSON text can double it.
pub const PIECE_TO_WORKER: usize = 500 << 10;

/// Chrome sends 64 MiB to a host, and writes `<` as six bytes.
pub const PIECE_TO_HOST: usize = 8 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chunk {
    pub text: String,
    pub last: bool,
}

pub fn too_large(bytes: usize) -> Failure {
    FailureKind::Invalid.because(
        format!("A message of {} MiB is over the limit of {}.", bytes >> 20, MAX_MESSAGE >> 20),
        "Send or ask for less at a time.",
    )
}

/// Cuts `json` into pieces of at most `piece` bytes, which must hold any one character.
pub fn split(mut json: &str, piece: usize) -> impl Iterator<Item = Chunk> {
    std::iter::from_fn(move || {
        let text = prefix(json, piece);
        json = &json[text.len()..];
        (!text.is_empty()).then(|| Chunk { text: text.into(), last: json.is_empty() })
    })
}

#[derive(Default)]
pub struct Joiner {
    text: String,
    length: usize,
}

impl Joiner {
    /// Gives the message's text after its last piece. One past the limit is not kept in memory.
    pub fn add(&mut self, chunk: Chunk) -> Option<Result<String>> {
        self.length += chunk.text.len();
        if self.length <= MAX_MESSAGE {
            self.text.push_str(&chunk.text);
        }
        chunk.last.then(|| {
            let Self { text, length } = std::mem::take(self);
            if length <= MAX_MESSAGE { Ok(text) } else { Err(too_large(length)) }
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn pieces_are_small_and_join_up(text in ".{1,200}", piece in 4..40usize) {
            prop_assert!(split(&text, piece).all(|chunk| chunk.text.len() <= piece));
            let mut joiner = Joiner::default();
            let joined: Vec<_> = split(&text, piece).filter_map(|c| joiner.add(c)).collect();
            prop_assert_eq!(joined, [Ok(text)]);
        }
    }

    #[test]
    fn a_message_past_the_limit_is_refused_and_the_next_is_not() {
        let mut joiner = Joiner::default();
        assert_eq!(joiner.add(Chunk { text: " ".repeat(MAX_MESSAGE), last: false }), None);
        let end = || Chunk { text: "1".into(), last: true };
        assert_eq!(joiner.add(end()), Some(Err(too_large(MAX_MESSAGE + 1))));
        assert_eq!(joiner.add(end()), Some(Ok("1".into())));
    }
}

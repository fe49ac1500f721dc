//! Messages to and from the service worker, on standard input and output.

use std::io;

use native_messaging::host::{MAX_TO_BROWSER, encode_message};
use saw_core::wire::{
    chunk::{self, Joiner, PIECE_TO_WORKER},
    native::{FromWorker, ToWorker},
};
use tokio::sync::mpsc;

use crate::{
    frames::{self, Frame, Frames},
    output::warn,
    process::{self, Reader},
};

/// The future does the writing, and completes when Chrome has stopped reading.
pub fn open() -> io::Result<(Inbox, Outbox, impl Future<Output = ()>)> {
    let (reader, mut writer) = process::stdio()?;
    // Each connection's limit on calls bounds this queue.
    let (sender, mut queue) = mpsc::unbounded_channel::<Frame>();
    let writing = async move {
        while let Some(frame) = queue.recv().await
            && frames::write(&mut writer, &frame).await.is_ok()
        {}
    };
    Ok((Inbox { frames: Frames::new(reader), joiner: Joiner::default() }, Outbox(sender), writing))
}

pub struct Inbox {
    frames: Frames<Reader>,
    joiner: Joiner,
}

impl Inbox {
    /// The next whole message. One that cannot be read is reported and passed over.
    pub async fn next(&mut self) -> Option<FromWorker> {
        loop {
            let message = self.frames.next().await?;
            match message.map_err(anyhow::Error::from).and_then(|message| self.join(message)) {
                Ok(Some(message)) => return Some(message),
                Ok(None) => {}
                Err(error) => warn(format_args!("unreadable message from the extension: {error}")),
            }
        }
    }

    fn join(&mut self, message: FromWorker) -> anyhow::Result<Option<FromWorker>> {
        let FromWorker::Chunk(chunk) = message else { return Ok(Some(message)) };
        self.joiner.add(chunk).map(|text| Ok(serde_json::from_str(&text?)?)).transpose()
    }
}

#[derive(Clone)]
pub struct Outbox(mpsc::UnboundedSender<Frame>);

impl Outbox {
    /// For a message whose size is bounded by how it is made.
    pub fn send(&self, message: &ToWorker) {
        self.try_send(message).unwrap_or_else(warn);
    }

    pub fn try_send(&self, message: &ToWorker) -> saw_core::Result<()> {
        let mut bytes = frames::encode(message)?;
        if bytes.len() > MAX_TO_BROWSER {
            // The pieces are queued as one, so nothing comes between them.
            let pieces = chunk::split(frames::body(&bytes), PIECE_TO_WORKER)
                .map(|piece| encode_message(&ToWorker::Chunk(piece)).expect("a piece is small"));
            bytes = pieces.collect::<Vec<_>>().concat();
        }
        // If Chrome has gone, the process is about to end.
        self.0.send(bytes).ok();
        Ok(())
    }
}

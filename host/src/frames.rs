//! JSON messages, each after its length in native byte order: native messaging's framing, which
//! the sockets use too.

use std::io;

use futures::StreamExt;
use saw_core::wire::chunk::{MAX_MESSAGE, too_large};
use serde::{Serialize, de::DeserializeOwned};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio_util::codec::{FramedRead, LengthDelimitedCodec};

pub type Frame = Vec<u8>;

const HEADER: usize = size_of::<u32>();

/// A read buffer that has grown past this is given back, so that one screenshot does not set the
/// process's size for good.
const KEPT_BUFFER: usize = 256 << 10;

pub fn encode(message: &impl Serialize) -> saw_core::Result<Frame> {
    let mut frame = vec![0; HEADER];
    serde_json::to_writer(&mut frame, message).expect("a message has only string keys");
    let length = frame.len() - HEADER;
    if length > MAX_MESSAGE {
        return Err(too_large(length));
    }
    frame[..HEADER].copy_from_slice(&(length as u32).to_ne_bytes());
    Ok(frame)
}

/// The JSON text inside a frame.
pub fn body(frame: &Frame) -> &str {
    str::from_utf8(&frame[HEADER..]).expect("JSON is UTF-8")
}

pub async fn write(writer: &mut (impl AsyncWrite + Unpin), frame: &[u8]) -> io::Result<()> {
    writer.write_all(frame).await?;
    writer.flush().await
}

pub struct Frames<R>(FramedRead<R, LengthDelimitedCodec>);

impl<R: AsyncRead + Unpin> Frames<R> {
    pub fn new(reader: R) -> Self {
        let mut codec = LengthDelimitedCodec::builder();
        Self(codec.native_endian().max_frame_length(MAX_MESSAGE).new_read(reader))
    }

    /// None at the end. Bad JSON is an error that the next message survives; a bad length is an
    /// error and then the end. Nothing is lost if the future is dropped.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Option<io::Result<T>> {
        let frame = self.0.next().await?;
        Some(frame.and_then(|frame| {
            if frame.len() > KEPT_BUFFER {
                let buffer = self.0.read_buffer_mut();
                *buffer = buffer[..].into();
            }
            Ok(serde_json::from_slice(&frame)?)
        }))
    }
}

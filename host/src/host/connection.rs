//! One connection to the host's socket.

use std::sync::Arc;

use saw_core::wire::socket::{FromHost, ToHost, mismatch};

use super::hub::Hub;
use crate::{
    frames::{self, Frames},
    isolated::Defaults,
    process::{Reader, Writer},
};

const UPDATE_SERVER: &str = "Run `saw-bridge install`, then restart the MCP client.";

pub async fn serve(hub: Arc<Hub>, defaults: Defaults, (reader, mut writer): (Reader, Writer)) {
    let mut frames = Frames::new(reader);
    let greeting = match frames.next().await {
        Some(Ok(ToHost::Hello { protocol, version, client })) => {
            let rejection = mismatch("MCP server", protocol, &version, UPDATE_SERVER);
            rejection.or_else(|| hub.rejection.clone()).map_or(Ok(client), Err)
        }
        Some(Ok(_)) => Err("The first message must be a greeting.".into()),
        Some(Err(error)) => Err(format!("The greeting cannot be read: {error}.")),
        None => return,
    };
    let (connection, mut queue) = match greeting {
        Ok(client) => hub.join(client),
        Err(reason) => {
            if let Ok(frame) = frames::encode(&FromHost::Rejected(reason)) {
                frames::write(&mut writer, &frame).await.ok();
            }
            // It stays open, or the other end would keep connecting to hear the same.
            while frames.next::<ToHost>().await.is_some() {}
            return;
        }
    };
    let reading = async {
        while let Some(message) = frames.next().await {
            match message {
                Ok(ToHost::Call { id, call }) => hub.call(connection, id, defaults.fill(call)),
                Ok(ToHost::Cancel { id }) => hub.cancel(connection, id),
                Ok(ToHost::Hello { .. }) => {
                    hub.tell(connection, &FromHost::Malformed("a second greeting".into()));
                }
                Err(error) => hub.tell(connection, &FromHost::Malformed(error.to_string())),
            }
        }
        // This closes the queue, so the writing ends when what is in it has gone out.
        hub.leave(connection);
        std::future::pending().await
    };
    let writing = async {
        while let Some(frame) = queue.recv().await
            && frames::write(&mut writer, &frame).await.is_ok()
        {}
    };
    tokio::select! { () = reading => (), () = writing => () }
    hub.leave(connection);
}

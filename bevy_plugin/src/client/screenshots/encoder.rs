//! The thread that shrinks and encodes screenshots. It is not a task of Bevy's, since those run on the main thread in a
//! game without the feature `multi_threaded`.

use std::{
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::Duration,
};

use bevy::platform::cell::SyncCell;
use tickreel_player::client::screenshot_payload;

use super::picture::Picture;

/// The payload of a screenshot's record, or `None` if nothing was drawn.
type Encoded = Result<Option<Vec<u8>>, String>;

/// Dropping it ends the thread.
pub struct Encoder {
    pictures: Sender<(Picture, u64)>,
    payloads: SyncCell<Receiver<Encoded>>,
}

impl Encoder {
    pub fn start(side_max: u16) -> Self {
        let (pictures, given) = mpsc::channel::<(Picture, u64)>();
        let (encoded, payloads) = mpsc::channel();
        // If the thread cannot start, its ends of the channels are dropped, and `take_payload` reports that.
        let _ = thread::Builder::new().name("tickreel-screenshot".into()).spawn(move || {
            for (picture, taken) in given {
                let jpeg = picture.to_jpeg(side_max);
                let _ = encoded.send(jpeg.map(|jpeg| jpeg.map(|jpeg| screenshot_payload(taken, &jpeg))));
            }
        });
        Self { pictures, payloads: SyncCell::new(payloads) }
    }

    /// Starts on a picture that was taken on this tick of the client's.
    pub fn give(&self, picture: Picture, taken: u64) {
        let _ = self.pictures.send((picture, taken));
    }

    /// The result for the picture that was given, if it is ready within `wait`.
    pub fn take_payload(&mut self, wait: Duration) -> Option<Encoded> {
        match self.payloads.get().recv_timeout(wait) {
            Ok(encoded) => Some(encoded),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Err("the thread that encodes them is not running".into())),
        }
    }
}

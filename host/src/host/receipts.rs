//! Receipts: evidence for the match so far, which needs no disk.

use tickreel_recorder::{Evidence, Pending};

use super::Host;
use crate::{Error, ErrorKind, HostEvent, Receipt, event::Reporter};

/// How many can wait for the end of a tick, which is one for each clip that can be under way.
const RECEIPTS_MAX: usize = 1024;

/// Those that wait for the end of their tick.
#[derive(Default)]
pub(super) struct Receipts(Vec<(Receipt, Pending<Evidence>)>);

impl Host {
    /// Asks for evidence of the match through the current tick, to file at once. It comes when the tick is over, also as
    /// an [event](HostEvent::Receipt), and whatever the disk does.
    ///
    /// A receipt later verifies against the match file, sealed or crashed. It holds nothing, and does not say that those
    /// ticks have reached the disk: for that, use [`save_evidence`](Self::save_evidence).
    pub fn receipt(&mut self) -> Receipt {
        let receipt = Receipt::new();
        let refusal = |cause| Error::new(ErrorKind::Recording, cause);
        let Some(service) = &mut self.service else {
            receipt.resolve(Err(refusal("recording is off")));
            return receipt;
        };
        let asked = match &mut service.recording {
            _ if service.receipts.0.len() == RECEIPTS_MAX => {
                Err(refusal("too many receipts have been asked for at once"))
            }
            Some(recording) => recording.recorder.receipt().map_err(|_| refusal("nothing has been recorded yet")),
            None => Err(refusal("nothing has been recorded yet")),
        };
        match asked {
            Ok(pending) => service.receipts.0.push((receipt.clone(), pending)),
            Err(error) => conclude(&receipt, Err(error), &service.site.reporter),
        }
        receipt
    }
}

impl Receipts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn tend(&mut self, reporter: &Reporter) {
        self.0.retain(|(receipt, pending)| {
            let Some(result) = pending.result() else { return true };
            conclude(receipt, result.map_err(Error::of_file), reporter);
            false
        });
    }
}

fn conclude(receipt: &Receipt, result: Result<Evidence, Error>, reporter: &Reporter) {
    receipt.resolve(result);
    reporter.tell(HostEvent::Receipt(receipt.clone()));
}

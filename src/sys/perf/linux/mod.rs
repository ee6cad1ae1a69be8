//! Samples whatever one thread spawns.

mod collector;
mod events;
mod parse;
mod refusal;
mod ring;

use super::{Detail, Recording};
use crate::model::Unavailable;
use collector::Collector;
use std::sync::mpsc;
use std::{panic, thread};

/// Calls `run` on a thread of its own, and samples the programs that it starts, with their
/// threads and children.
pub fn record<T: Send>(
    detail: Detail,
    run: impl FnOnce() -> T + Send,
) -> Result<(T, Recording), Unavailable> {
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        // Events are inherited from the thread that opens them, so nothing else is sampled.
        let runner = scope.spawn(move || {
            sender.send(events::open(detail)?).expect("the receiver outlives the thread");
            Ok(run())
        });
        let mut collector = Collector::default();
        let mut rings = receiver.recv().unwrap_or_default();
        loop {
            let finished = runner.is_finished();
            for ring in &mut rings {
                ring.drain(|record| collector.extend(parse::record(record, detail)));
            }
            if finished {
                break;
            }
            ring::wait(&rings);
        }
        let outcome = runner.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
        Ok((outcome.map_err(refusal::describe)?, collector.finish()))
    })
}

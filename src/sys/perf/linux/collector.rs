//! Keeps a run's records in bounded memory, however long it lasts.

use super::events::FAULTS_PER_SAMPLE;
use super::parse::Timestamp;
use crate::sys::perf::{Event, Recording, Trigger};

const MOST_SAMPLES: usize = 6000;

#[derive(Default)]
pub struct Collector {
    ticks: Thinned,
    faults: Thinned,
    others: Vec<(Timestamp, Event)>,
}

impl Collector {
    pub fn extend(&mut self, record: Option<(Timestamp, Event)>) {
        let Some(record) = record else { return };
        match &record.1 {
            Event::Sample(sample) if sample.trigger == Trigger::Clock => self.ticks.push(record),
            Event::Sample(_) => self.faults.push(record),
            _ => self.others.push(record),
        }
    }

    pub fn finish(self) -> Recording {
        let mut records = self.others;
        records.extend(self.ticks.kept);
        records.extend(self.faults.kept);
        // Each CPU has its own buffer, so a sample can arrive before the mapping that it is in.
        records.sort_by_key(|&(time, _)| time);
        Recording {
            events: records.into_iter().map(|(_, event)| event).collect(),
            page_faults: self.faults.seen * FAULTS_PER_SAMPLE,
        }
    }
}

/// Every 2^`halvings`th sample, so that what is kept stays spread evenly over the run.
#[derive(Default)]
struct Thinned {
    kept: Vec<(Timestamp, Event)>,
    seen: u64,
    halvings: u32,
}

impl Thinned {
    fn push(&mut self, record: (Timestamp, Event)) {
        if self.seen.trailing_zeros() >= self.halvings {
            self.kept.push(record);
        }
        self.seen += 1;
        if self.kept.len() == MOST_SAMPLES {
            self.kept = std::mem::take(&mut self.kept).into_iter().step_by(2).collect();
            self.halvings += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_thinned_evenly() {
        let mut samples = Thinned::default();
        (0..100_000).for_each(|time| samples.push((time, Event::Exec { pid: 1 })));
        let times: Vec<_> = samples.kept.iter().map(|&(time, _)| time).collect();
        assert_eq!(times, (0..100_000).step_by(32).collect::<Vec<_>>());
    }
}

//! Whether to compare wall time or CPU time.
//!
//! CPU time ignores what other programs do to the machine, but it misses waiting, and it counts
//! threads that run side by side as if they took turns. So it is used only where every build was
//! seen to do neither.

use crate::model::{Clock, Sample};

/// Starting and reaping a process shows in wall time alone.
const OVERHEAD: f64 = 0.001;

pub fn choose<'a>(builds: impl IntoIterator<Item = &'a Evidence>) -> Clock {
    let is_cpu_bound = |build: &Evidence| build.seen_busy && !build.seen_parallel;
    let mut builds = builds.into_iter().peekable();
    if builds.peek().is_some() && builds.all(is_cpu_bound) { Clock::Cpu } else { Clock::Wall }
}

/// What the runs of one build have shown.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence {
    seen_busy: bool,
    seen_parallel: bool,
}

impl Evidence {
    pub fn add(&mut self, sample: &Sample) {
        let (wall, cpu) = (sample.wall.0, sample.cpu.0);
        // Time in the queue for a CPU is not the program's own waiting.
        let busy = sample.runnable.map_or(cpu, |runnable| runnable.0.max(cpu));
        self.seen_busy |= busy + OVERHEAD >= 0.97 * wall;
        self.seen_parallel |= cpu > 1.05 * wall + OVERHEAD;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Seconds;

    fn clock(runs: &[(f64, f64, f64)]) -> Clock {
        let mut evidence = Evidence::default();
        for &(wall, cpu, runnable) in runs {
            let (wall, cpu, runnable) = (Seconds(wall), Seconds(cpu), Some(Seconds(runnable)));
            evidence.add(&Sample { wall, cpu, runnable, figure: None });
        }
        choose([&evidence])
    }

    #[test]
    fn a_busy_machine_is_not_mistaken_for_sleep() {
        assert_eq!(clock(&[(0.2, 0.1, 0.2)]), Clock::Cpu);
    }

    #[test]
    fn no_evidence_means_wall_time() {
        assert_eq!(choose([]), Clock::Wall);
    }

    #[test]
    fn sleep_and_threads_need_wall_time() {
        assert_eq!(clock(&[(0.2, 0.1, 0.1)]), Clock::Wall);
        assert_eq!(clock(&[(0.2, 0.2, 0.2), (0.1, 0.2, 0.1)]), Clock::Wall);
    }
}

//! What to ship. Workloads that get the same advice share one entry.

use super::{Fact, cell_name, times};
use crate::model::{Recommendation, ScanResult};
use crate::report::text::{counted, first_few, listed};

pub struct Entry {
    pub headline: String,
    pub facts: Vec<Fact>,
}

type Group<'a> = Vec<(&'a str, &'a Recommendation)>;

/// The advice that suits the most workloads comes first.
pub fn entries(result: &ScanResult) -> Vec<Entry> {
    let mut groups: Vec<Group> = Vec::new();
    let mut unbeaten = Vec::new();
    for advice in &result.advice {
        let Some(best) = &advice.best else {
            unbeaten.push(advice.workload.clone());
            continue;
        };
        match groups.iter_mut().find(|group| group[0].1.cell == best.cell) {
            Some(group) => group.push((&advice.workload, best)),
            None => groups.push(vec![(&advice.workload, best)]),
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let mut entries: Vec<_> = groups.iter().map(|group| entry(result, group)).collect();
    if !unbeaten.is_empty() {
        let baseline = cell_name(result, &result.baseline);
        let mut headline = format!("nothing was shown to beat {baseline}");
        if !entries.is_empty() {
            headline += &format!(" on {}", first_few(unbeaten, 3));
        }
        entries.push(Entry { headline, facts: Vec::new() });
    }
    entries
}

fn entry(result: &ScanResult, group: &Group) -> Entry {
    let (workload, best) = group[0];
    let [cell, baseline] = [&best.cell, &result.baseline].map(|id| cell_name(result, id));
    let mut facts = Vec::new();
    let headline = if group.len() > 1 {
        let gains = group.iter().map(|(name, best)| format!("{name} ({})", times(best.gain.ratio)));
        facts.push(Fact::prose("gain", first_few(gains, 4)));
        format!("{cell} beats {baseline} on {}", counted(group.len(), "workload"))
    } else if result.workloads.len() > 1 {
        format!("{cell} is {} faster than {baseline} on {workload}", best.gain)
    } else {
        format!("{cell} is {} faster than {baseline}", best.gain)
    };
    let size = best.size.map(|size| format!("a binary of {size}"));
    let build = best.build_time.map(|time| format!("{time} of CPU time to build"));
    let costs: Vec<_> = size.into_iter().chain(build).collect();
    facts.push(Fact::prose("cost", listed(&costs, "and")));
    facts.push(Fact::prose("loses", best.gives_up.join("; ")));
    facts.push(Fact::verbatim("paste", &best.paste));
    facts.retain(|fact| !fact.text.is_empty());
    Entry { headline, facts }
}

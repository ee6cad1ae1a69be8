//! A function's basic blocks, and the paths between them.

use super::panics::never_returns;
use super::{Flow, Instruction};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::ops::Range;

/// An index into `Graph::blocks`. The entry is 0.
pub type BlockId = usize;

pub struct Block {
    /// Indexes of instructions.
    pub steps: Range<usize>,
    pub successors: Vec<BlockId>,
    /// It ends in a return or a tail call.
    pub returns: bool,
}

pub struct Graph {
    pub blocks: Vec<Block>,
}

impl Graph {
    pub fn new(code: &[Instruction]) -> Graph {
        let target = |i: &Instruction| {
            let address = i.target().filter(|_| !i.is_call())?;
            code.binary_search_by_key(&address, |i| i.address).ok()
        };
        let goes_on = |i: &Instruction| match i.flow {
            Flow::Next | Flow::Branch(_) => true,
            Flow::Call(_) => !i.callee.as_deref().is_some_and(never_returns),
            Flow::Jump(_) | Flow::Return | Flow::Trap => false,
        };
        let mut edges = BTreeSet::from([0, code.len()]);
        for (index, instruction) in code.iter().enumerate() {
            edges.extend(target(instruction));
            if instruction.is_branch() || !goes_on(instruction) {
                edges.insert(index + 1);
            }
        }
        let edges: Vec<usize> = edges.into_iter().collect();
        let block = |pair: &[usize]| {
            let last = &code[pair[1] - 1];
            let next = Some(pair[1]).filter(|&next| goes_on(last) && next < code.len());
            let successors = next.into_iter().chain(target(last));
            let leaves = matches!(last.flow, Flow::Jump(_)) && last.callee.is_some();
            Block {
                steps: pair[0]..pair[1],
                successors: successors.filter_map(|step| edges.binary_search(&step).ok()).collect(),
                returns: last.flow == Flow::Return || leaves,
            }
        };
        let mut blocks: Vec<Block> = edges.windows(2).map(block).collect();

        // A jump table is taken to lead to every block that nothing else does.
        let reached: BTreeSet<_> = blocks.iter().flat_map(|b| b.successors.clone()).collect();
        let orphans: Vec<_> = (1..blocks.len()).filter(|id| !reached.contains(id)).collect();
        for block in &mut blocks {
            if code[block.steps.end - 1].flow == Flow::Jump(None) && !block.returns {
                block.successors.clone_from(&orphans);
            }
        }
        Graph { blocks }
    }

    /// The blocks that can run from `start` on, `start` included. A `wall` is entered, not left.
    pub fn reach(&self, start: BlockId, wall: impl Fn(BlockId) -> bool) -> BTreeSet<BlockId> {
        let mut seen = BTreeSet::new();
        let mut pending = vec![start];
        while let Some(id) = pending.pop() {
            if seen.insert(id) && !wall(id) {
                pending.extend(&self.blocks[id].successors);
            }
        }
        seen
    }

    /// The cheapest way from `start` back to it, beginning with `start`.
    pub fn cycle(&self, start: BlockId, cost: impl Fn(BlockId) -> u64) -> Option<Vec<BlockId>> {
        let mut came_from = vec![None; self.blocks.len()];
        let successors = |from: BlockId| self.blocks[from].successors.iter().copied();
        let mut queue: BinaryHeap<_> =
            successors(start).map(|next| Reverse((0, next, start))).collect();
        while let Some(Reverse((distance, id, from))) = queue.pop() {
            if id == start {
                let back = std::iter::successors(Some(from), |&id| came_from[id]);
                return Some(back.collect::<Vec<_>>().into_iter().rev().collect());
            }
            if came_from[id].is_none() {
                came_from[id] = Some(from);
                queue.extend(successors(id).map(|next| Reverse((distance + cost(id), next, id))));
            }
        }
        None
    }
}

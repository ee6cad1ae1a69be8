//! One function's machine code, with the samples that fell on it.

use super::attribution::Portion;
use super::graph::{BlockId, Graph};
use super::{Code, Frame, Function, Instruction, Op, SourceLine, telling_frame};
use std::rc::Rc;

/// A block is hot if it holds this much of its side's time.
const HOT_SHARE: f64 = 0.005;

/// An instruction in its place. Times are seconds for each run.
pub struct Step {
    pub instruction: Instruction,
    pub frames: Vec<Frame>,
    pub block: BlockId,
    /// On the instruction, or in the library routines charged to it.
    pub samples: u32,
    pub own: f64,
    pub charged: f64,
    /// In the functions that it calls and that count towards the same row.
    pub called: f64,
    /// An even share of the block's own time. A sample lands after the instruction that stalled,
    /// so this is the fairer measure of how much a kind of instruction runs.
    pub weight: f64,
    pub hot: bool,
}

impl std::ops::Deref for Step {
    type Target = Instruction;

    fn deref(&self) -> &Instruction {
        &self.instruction
    }
}

impl Step {
    pub fn time(&self) -> f64 {
        self.own + self.charged + self.called
    }

    pub fn line(&self) -> Option<SourceLine> {
        telling_frame(&self.frames).map(Frame::source_line)
    }

    /// The lines of every frame outside the standard library.
    pub fn lines(&self) -> impl Iterator<Item = SourceLine> {
        self.frames.iter().filter(|f| !f.is_standard() && f.line != 0).map(Frame::source_line)
    }
}

pub struct Body {
    pub function: Rc<Function>,
    pub steps: Vec<Step>,
    pub graph: Graph,
    /// The likeliest pass of the loop around the hottest block. Empty if that is in no loop.
    hot_loop: Vec<BlockId>,
}

impl Body {
    pub fn new(function: Rc<Function>, code: &dyn Code, portions: &[Portion]) -> Body {
        let instructions = code.instructions(&function);
        let graph = Graph::new(&instructions);
        let ids =
            graph.blocks.iter().enumerate().flat_map(|(id, b)| b.steps.clone().map(move |_| id));
        let steps = instructions.into_iter().zip(ids).map(|(instruction, block)| Step {
            frames: code.frames(&function, instruction.address),
            instruction,
            block,
            samples: 0,
            own: 0.0,
            charged: 0.0,
            called: 0.0,
            weight: 0.0,
            hot: false,
        });
        let mut body = Body { steps: steps.collect(), function, graph, hot_loop: Vec::new() };
        portions.iter().for_each(|portion| body.add(portion));
        body.find_heat(super::attribution::total(portions));
        body
    }

    fn add(&mut self, portion: &Portion) {
        let mut sites = portion.sites.iter().enumerate();
        let found = sites.find(|(_, site)| Rc::ptr_eq(&site.function, &self.function));
        let Some((depth, site)) = found else { return };
        let after = self.steps.partition_point(|step| step.address <= site.address);
        let Some(step) = self.steps[..after].last_mut() else { return };
        if depth > 0 {
            step.called += portion.time();
            return;
        }
        step.samples += portion.sample.count;
        match portion.sample.charge {
            Some(_) => step.charged += portion.time(),
            None => step.own += portion.time(),
        }
    }

    fn find_heat(&mut self, side_time: f64) {
        self.hot_loop =
            self.hottest_blocks().first().and_then(|&id| self.loop_at(id)).unwrap_or_default();
        for id in 0..self.graph.blocks.len() {
            let hot = self.block_time(id) > HOT_SHARE * side_time || self.hot_loop.contains(&id);
            let steps = &mut self.steps[self.graph.blocks[id].steps.clone()];
            let weight = steps.iter().map(|step| step.own).sum::<f64>() / steps.len() as f64;
            steps.iter_mut().for_each(|step| (step.hot, step.weight) = (hot, weight));
        }
    }

    pub fn block(&self, id: BlockId) -> &[Step] {
        &self.steps[self.graph.blocks[id].steps.clone()]
    }

    pub fn block_time(&self, id: BlockId) -> f64 {
        self.block(id).iter().map(Step::time).sum()
    }

    /// The blocks that have any time, hottest first.
    pub fn hottest_blocks(&self) -> Vec<BlockId> {
        let times = (0..self.graph.blocks.len()).map(|id| (id, self.block_time(id)));
        super::times::ranked(times.filter(|&(_, time)| time > 0.0))
            .into_iter()
            .map(|(id, _)| id)
            .collect()
    }

    /// The loop through a block, by way of the blocks with the most samples.
    pub fn loop_at(&self, id: BlockId) -> Option<Vec<BlockId>> {
        self.graph.cycle(id, |id| {
            let samples: u32 = self.block(id).iter().map(|step| step.samples).sum();
            1 + 1000 * self.block(id).len() as u64 / u64::from(1 + samples)
        })
    }

    /// One pass of the hot loop, in the order that it runs.
    pub fn hot_loop(&self) -> Vec<&Step> {
        self.hot_loop.iter().flat_map(|&id| self.block(id)).filter(|s| s.op != Op::Nop).collect()
    }

    /// Not counting the other functions of the row that it calls.
    pub fn time(&self) -> f64 {
        self.steps.iter().map(|step| step.own + step.charged).sum()
    }

    /// The time on the hot instructions that pass `test` and on the `skid` after each, where a
    /// stall shows.
    pub fn time_after(&self, skid: usize, test: impl Fn(&Step) -> bool) -> f64 {
        let mut left = 0;
        let mut time = 0.0;
        for step in &self.steps {
            if step.hot && test(step) {
                left = skid + 1;
            }
            if left > 0 {
                left -= 1;
                time += step.own;
            }
        }
        time
    }
}

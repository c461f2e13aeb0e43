//! Heights of χ² at the nodes of a grid in one or two dimensions, some of which may be missing.

/// The most points of a line from which a height is estimated.
const STENCIL: usize = 6;

/// The fewest such points. Three give a parabola, and the fourth says how good that is.
const FEWEST_IN_STENCIL: usize = 4;

/// How many nodes away the search for such points ends, which keeps the work linear.
const REACH: usize = 64;

/// An estimate can stand for a missing height if its error changes a significance by less than this, in σ.
const RELIABLE: f64 = 0.05;

pub struct Lattice {
    /// The positions along each axis, which rise strictly.
    pub axes: Vec<Vec<f64>>,
    /// The height at each node, if it is known. The last axis runs fastest.
    pub heights: Vec<Option<f64>>,
}

/// What the points on one line of the grid say of a node between or beside them.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub height: f64,
    pub error: f64,
    /// Whether there are points on both sides of the node.
    pub is_enclosed: bool,
    /// The number of points that were used.
    pub points: usize,
    /// The number of steps to the farther of the first two of them.
    span: usize,
}

/// Roughly by how many σ a significance moves if its Δχ² changes by `difference`.
pub fn in_sigmas(difference: f64, delta_chi2: f64) -> f64 {
    difference.abs() / (2.0 * delta_chi2.max(1.0).sqrt())
}

impl Estimate {
    /// Whether it can stand for a missing height, in a table with this `lowest` one.
    pub fn is_reliable(&self, lowest: f64) -> bool {
        in_sigmas(self.error, self.height - lowest) < RELIABLE
    }
}

impl Lattice {
    pub fn lowest(&self) -> f64 {
        self.heights.iter().flatten().copied().fold(f64::INFINITY, f64::min)
    }

    fn stride(&self, axis: usize) -> usize {
        self.axes[axis + 1..].iter().map(Vec::len).product()
    }

    fn index_along(&self, node: usize, axis: usize) -> usize {
        node / self.stride(axis) % self.axes[axis].len()
    }

    /// The nodes before and after `node` on its line along an `axis`, each from the nearest on.
    pub fn sides(&self, node: usize, axis: usize) -> [impl Iterator<Item = usize>; 2] {
        let stride = self.stride(axis) as isize;
        let index = self.index_along(node, axis);
        let walk = move |step: isize, count: usize| {
            (1..=count.min(REACH) as isize).map(move |distance| node.wrapping_add_signed(distance * step))
        };
        [walk(-stride, index), walk(stride, self.axes[axis].len() - 1 - index)]
    }

    /// The nodes that follow `node` along an axis.
    pub fn nodes_after(&self, node: usize, axis: usize) -> impl Iterator<Item = usize> {
        let [_, after] = self.sides(node, axis);
        after
    }

    /// The nodes next to `node` along one axis.
    pub fn neighbours_along(&self, node: usize, axis: usize) -> impl Iterator<Item = usize> {
        self.sides(node, axis).into_iter().filter_map(|mut side| side.next())
    }

    /// The nodes next to `node` along any axis.
    pub fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> {
        (0..self.axes.len()).flat_map(move |axis| self.neighbours_along(node, axis))
    }

    /// The height of `node` from the other known points of its line along an `axis`, but for any that `is_left_out`.
    pub fn estimate(
        &self,
        node: usize,
        axis: usize,
        is_left_out: impl Fn(usize) -> bool,
    ) -> Option<Estimate> {
        let is_usable = |other: &usize| self.heights[*other].is_some() && !is_left_out(*other);
        let [mut before, mut after] = self.sides(node, axis).map(|side| side.filter(is_usable).peekable());
        let is_enclosed = before.peek().is_some() && after.peek().is_some();
        let in_turns = (0..STENCIL).flat_map(|_| [before.next(), after.next()]).flatten();
        Some(Estimate { is_enclosed, ..self.estimate_from(in_turns.take(STENCIL), node, axis)? })
    }

    /// What the nearest points on each side of `node` alone give for it, but for any that `is_left_out`.
    pub fn extrapolations(
        &self,
        node: usize,
        axis: usize,
        is_left_out: impl Fn(usize) -> bool,
    ) -> [Option<Estimate>; 2] {
        let is_usable = |other: &usize| self.heights[*other].is_some() && !is_left_out(*other);
        self.sides(node, axis)
            .map(|side| self.estimate_from(side.filter(is_usable).take(FEWEST_IN_STENCIL), node, axis))
    }

    /// Newton's interpolating polynomial through the `others`, whose last two terms give the error.
    fn estimate_from(
        &self,
        others: impl Iterator<Item = usize>,
        node: usize,
        axis: usize,
    ) -> Option<Estimate> {
        let position = |node: usize| self.axes[axis][self.index_along(node, axis)];

        let mut distances = [0.0; STENCIL];
        let mut divided_differences = [0.0; STENCIL];
        let mut points = 0;
        let mut span = 0;
        for other in others {
            distances[points] = position(other) - position(node);
            divided_differences[points] = self.heights[other]?;
            if points < 2 {
                span = span.max(other.abs_diff(node) / self.stride(axis));
            }
            points += 1;
        }
        if points < FEWEST_IN_STENCIL {
            return None;
        }
        let mut terms = divided_differences;
        let mut product = 1.0;
        for order in 1..points {
            for last in (order..points).rev() {
                let rise = divided_differences[last] - divided_differences[last - 1];
                divided_differences[last] = rise / (distances[last] - distances[last - order]);
            }
            product *= -distances[order - 1];
            terms[order] = divided_differences[order] * product;
        }
        // The first three terms are the parabola, which is no error however large.
        let error =
            terms[(points - 2).max(3)..points].iter().fold(0.0, |largest: f64, term| largest.max(term.abs()));
        Some(Estimate { height: terms[..points].iter().sum(), error, is_enclosed: false, points, span })
    }

    /// The reliable estimate of a missing `node` that `is_wanted` accepts. Of two, that with the nearer points is taken,
    /// since a line along a long gap may end in points that failed as the gap's did.
    fn reliable_estimate(
        &self,
        node: usize,
        lowest: f64,
        is_wanted: impl Fn(&Estimate) -> bool,
    ) -> Option<f64> {
        let estimates = (0..self.axes.len()).filter_map(|axis| self.estimate(node, axis, |_| false));
        let wanted = estimates.filter(|estimate| estimate.is_reliable(lowest) && is_wanted(estimate));
        wanted
            .min_by(|a, b| a.span.cmp(&b.span).then(a.error.total_cmp(&b.error)))
            .map(|estimate| estimate.height)
    }

    /// Gives each of the `nodes` that is missing a reliable estimate, if it has one that `is_wanted` accepts.
    ///
    /// There is a round for each axis, since a node may lie on a line that the round before has completed.
    fn fill(&mut self, nodes: &[usize], is_wanted: impl Fn(&Estimate) -> bool) {
        let lowest = self.lowest();
        for _ in 0..self.axes.len() {
            let missing = nodes.iter().filter(|&&node| self.heights[node].is_none());
            let filled: Vec<_> =
                missing.map(|&node| (node, self.reliable_estimate(node, lowest, &is_wanted))).collect();
            for (node, height) in filled {
                self.heights[node] = height;
            }
        }
    }

    pub fn missing(&self) -> Vec<usize> {
        (0..self.heights.len()).filter(|&node| self.heights[node].is_none()).collect()
    }

    /// Fills the gaps that the points on both sides bridge reliably.
    pub fn bridge_gaps(&mut self) {
        self.fill(&self.missing(), |estimate| estimate.is_enclosed);
    }

    /// Continues a map by one cell where it ends smoothly, so that an edge which cuts across the grid is inside it.
    /// The missing part may be forbidden, so no new height is below the lowest.
    pub fn extend_rim(&mut self) {
        let is_known = |node: usize| self.heights[node].is_some();
        let touches_known = |&node: &usize| {
            let with_column = self.neighbours_along(node, 0).chain([node]);
            with_column.flat_map(|other| self.neighbours_along(other, 1).chain([other])).any(is_known)
        };
        let rim: Vec<usize> = self.missing().into_iter().filter(touches_known).collect();
        let lowest = self.lowest();
        self.fill(&rim, |estimate| estimate.height >= lowest);
    }

    /// All heights less the `lowest`. Each missing one is 1σ above its neighbours, which leads a fit back to the known.
    pub fn rising_into_gaps(&self, lowest: f64) -> Vec<f64> {
        let mut heights: Vec<Option<f64>> =
            self.heights.iter().map(|height| Some((*height)? - lowest)).collect();
        let mut layer: Vec<usize> = (0..heights.len()).filter(|&node| heights[node].is_some()).collect();
        while !layer.is_empty() {
            layer = layer
                .iter()
                .flat_map(|&node| self.neighbours(node))
                .filter(|&node| heights[node].is_none())
                .collect();
            layer.sort_unstable();
            layer.dedup();
            let highest_beside =
                |node: usize| self.neighbours(node).filter_map(|other| heights[other]).fold(0.0, f64::max);
            let raised: Vec<f64> =
                layer.iter().map(|&node| (highest_beside(node).sqrt() + 1.0).powi(2)).collect();
            for (&node, height) in layer.iter().zip(raised) {
                heights[node] = Some(height);
            }
        }
        heights.into_iter().flatten().collect()
    }
}

//! The Kaplan-Meier and Nelson-Aalen estimates.

use serde::Serialize;

/// How long one row was followed, and whether that ended in the event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Observation {
    /// When the event happened, or the row was last seen without it.
    pub time: f64,
    /// False if it is censored.
    pub event: bool,
    /// How many rows it counts as.
    pub weight: f64,
}

/// A survival curve and its cumulative hazard. Both are flat after the last event.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Curve {
    /// One for each time with an event, ascending.
    pub steps: Vec<CurveStep>,
    /// The last time at which any row was seen.
    pub end: f64,
}

/// A [`Curve`] from one time until its next event.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CurveStep {
    /// The time.
    pub time: f64,
    /// The weight of the rows still seen then.
    pub at_risk: f64,
    /// The weight of those with the event then.
    pub events: f64,
    /// Kaplan and Meier's Π (1 − events / at risk).
    pub survival: f64,
    /// Nelson and Aalen's Σ events / at risk.
    pub hazard: f64,
}

impl Curve {
    /// The curve of some rows, in any order. One that is censored at a time is still at risk then.
    ///
    /// ```
    /// use shulin::{Curve, Observation};
    ///
    /// let rows = [(1.0, true), (2.0, false), (3.0, true), (4.0, true)];
    /// let curve = Curve::new(rows.map(|(time, event)| Observation { time, event, weight: 1.0 }));
    /// assert_eq!((curve.survival_at(3.5), curve.median()), (0.375, Some(3.0)));
    /// ```
    pub fn new(observations: impl IntoIterator<Item = Observation>) -> Self {
        let mut sorted: Vec<Observation> =
            observations.into_iter().filter(|own| own.weight > 0.0).collect();
        sorted.sort_by(|a, b| a.time.total_cmp(&b.time));
        let mut curve = Self::default();
        curve.refill(sorted.into_iter());
        curve
    }

    /// From rows in order of time. Risk sets add up from the end, so that the last is exact.
    pub(crate) fn refill(
        &mut self,
        rows: impl DoubleEndedIterator<Item = Observation> + ExactSizeIterator,
    ) {
        let mut step =
            CurveStep { time: f64::NAN, at_risk: 0.0, events: 0.0, survival: 1.0, hazard: 0.0 };
        self.steps.resize(rows.len() + 1, step);
        let (mut kept, mut rows) = (0, rows.rev().peekable());
        self.end = rows.peek().map_or(0.0, |last| last.time);
        for Observation { time, event, weight } in rows {
            // Events come in no pattern, so there is no branch on them.
            let is_same = time == step.time;
            kept += usize::from(!is_same & (step.events > 0.0));
            step.events = step.events * f64::from(is_same) + weight * f64::from(event);
            (step.time, step.at_risk) = (time, step.at_risk + weight);
            self.steps[kept] = step;
        }
        self.steps.truncate(kept + usize::from(step.events > 0.0));
        self.steps.reverse();
        let (mut survival, mut hazard) = (1.0, 0.0);
        for step in &mut self.steps {
            let jump = step.events / step.at_risk;
            (survival, hazard) = (survival * (1.0 - jump), hazard + jump);
            (step.survival, step.hazard) = (survival, hazard);
        }
    }

    /// The chance of no event up to and including a time.
    pub fn survival_at(&self, time: f64) -> f64 {
        self.step_at(time).map_or(1.0, |step| step.survival)
    }

    /// The cumulative hazard up to and including a time.
    pub fn hazard_at(&self, time: f64) -> f64 {
        self.step_at(time).map_or(0.0, |step| step.hazard)
    }

    /// The first time at which survival is at most a half; the middle of the stretch on which it is
    /// just a half, if there is one. `None` if it is not reached.
    pub fn median(&self) -> Option<f64> {
        const ROUNDING: f64 = 1e-12;
        let at = self.steps.partition_point(|step| step.survival > 0.5 + ROUNDING);
        let CurveStep { time, survival, .. } = *self.steps.get(at)?;
        let next = self.steps.get(at + 1).map_or(self.end, |next| next.time);
        Some(if survival >= 0.5 - ROUNDING { time.midpoint(next) } else { time })
    }

    fn step_at(&self, time: f64) -> Option<&CurveStep> {
        self.steps[..self.steps.partition_point(|step| step.time <= time)].last()
    }
}

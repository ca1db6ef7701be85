//! A tree's arithmetic, node by node.

use serde_json::{Value, json};
use shulin::{Algorithm, Candidate, Criterion, Group, Rule, Step, Steps, Stop, Verdict, count_of};

use crate::text::{number, p_value, page, printable, row, share, shorten, table, weight};
use crate::tree::{
    Condition, TreeView, class_counts, rows, rows_and_events, split_json, test_json,
};

const WIDEST_CELL: usize = 40;
const MOST_BRANCHES_LISTED: usize = 6;
/// With more classes, a branch shows only its size.
const MOST_CLASSES_PER_BRANCH: usize = 6;

/// [`Steps`] with their real names and levels.
pub struct StepsView<'s> {
    steps: &'s Steps,
    tree: TreeView<'s>,
    most_candidates: usize,
}

impl<'s> StepsView<'s> {
    /// A view of what [`Forest::steps`](shulin::Forest::steps) gave.
    pub fn new(steps: &'s Steps) -> Self {
        Self { steps, tree: TreeView::new(&steps.grown, 0), most_candidates: usize::MAX }
    }

    /// Lists at most this many candidates for a node: the best.
    pub(crate) fn with_at_most(self, most_candidates: usize) -> Self {
        Self { most_candidates, ..self }
    }

    /// A key, and then a paragraph and a table for each node.
    pub fn text(&self) -> String {
        let nodes = self.steps.nodes.iter().map(|step| self.node(step));
        page(&[self.key()].into_iter().chain(nodes).collect::<Vec<_>>())
    }

    /// A list with an object for each node.
    pub fn json(&self) -> Value {
        let forest = self.tree.forest;
        let candidate = |step: &Step, own: &Candidate| {
            let mut value = json!({
                "feature": forest.schema().features()[own.feature].name,
                "verdict": own.verdict,
                "best_split": own.split.as_ref().map(|_| self.best_split(step, own)),
                "split": own.split.as_ref().map(|split| split_json(forest, split)),
                "children": own.children,
                "shared": own.shared,
                "decrease": own.decrease,
            });
            extend(&mut value, json!(own.information));
            extend(&mut value, json!(own.test.map(test_json)));
            extend(
                &mut value,
                json!(
                    own.corrected_test.map(|test| json!({ "corrected_p_value": test.p_value() }))
                ),
            );
            value
        };
        let node = |step: &Step| {
            let mut value = json!({ "node": step.node, "depth": step.depth, "condition": self.tree.label(step.node) });
            extend(&mut value, json!(step.group));
            let winner =
                step.winner().map(|winner| &forest.schema().features()[winner.feature].name);
            let rest = json!({
                "candidates": step.candidates.iter().map(|own| candidate(step, own)).collect::<Vec<_>>(),
                "average_gain": step.average_gain,
                "winner": winner,
                "stop": step.stop,
                "reason": self.conclusion(step),
            });
            extend(&mut value, rest);
            value
        };
        self.steps.nodes.iter().map(node).collect()
    }

    fn key(&self) -> String {
        let plan = self.tree.forest.plan();
        let mut lines = vec![format!(
            "Steps of {}: each node is split by {}.",
            plan.algorithm.title(),
            self.rule()
        )];
        if let Some(classes) = self.tree.class_names() {
            let gini = if plan.alpha.is_none() {
                " A split's Gini is the mean over its branches."
            } else {
                ""
            };
            lines.push(format!("Entropies and gains are in {}.{gini}", self.steps.base.unit()));
            if classes.len() <= MOST_CLASSES_PER_BRANCH {
                lines.push(format!(
                    "Branches count {}, or all their rows if that is too long.",
                    printable(&classes.join("/"))
                ));
            }
        } else if self.tree.forest.schema().event().is_some() {
            lines.push("Branches show their rows and, in brackets, their events.".into());
        } else {
            lines.push("Branches show their rows and, in brackets, their mean.".into());
        }
        if let Some(alpha) = plan.alpha {
            let correction =
                if plan.correction { ", corrected to 1 − (1 − p)^tests," } else { "" };
            lines.push(format!("A p-value{correction} must be below {alpha}. The cut is the one with the largest z."));
        }
        if plan.algorithm == Algorithm::C45 {
            lines
                .push("The gain of a threshold is less its cost: log(cuts allowed) / rows.".into());
            lines.push(
                "In the finished tree, a threshold is lowered to the nearest value in the data."
                    .into(),
            );
        }
        lines.join("\n")
    }

    fn rule(&self) -> String {
        let plan = self.tree.forest.plan();
        match plan.criterion {
            _ if plan.algorithm == Algorithm::C45 => {
                "the largest gain ratio among gains of at least the average".into()
            }
            _ if plan.alpha.is_some() => "the smallest p-value".into(),
            Criterion::LogRank => "the largest log-rank statistic".into(),
            Criterion::Entropy => "the largest gain".into(),
            Criterion::Gini => "the lowest Gini".into(),
            criterion => format!("the largest decrease in {}", criterion_name(criterion)),
        }
    }

    fn node(&self, step: &Step) -> String {
        let (group, mut lines) = (&step.group, Vec::new());
        lines.push(format!("Node {}: {}", step.node, self.tree.address(step.node, 4)));
        match self.tree.class_names() {
            _ if group.weight == 0.0 => {}
            _ if group.events.is_some() => {
                lines.push(format!(
                    "  {}",
                    rows_and_events(group.weight, group.events.unwrap_or(0.0))
                ));
            }
            Some(names) => lines.push(format!(
                "  {}: {}; entropy {}, Gini {}",
                rows(group.weight),
                class_counts(names, &group.class_weights),
                share(group.entropy),
                share(group.gini)
            )),
            None => lines.push(format!(
                "  {}: mean {}, variance {}",
                rows(group.weight),
                number(group.mean),
                number(group.variance)
            )),
        }
        if !step.candidates.is_empty() {
            lines.push(self.candidates(step));
        }
        lines.push(format!("  {}", self.conclusion(step)));
        lines.join("\n")
    }

    fn candidates(&self, step: &Step) -> String {
        let has_cost =
            step.candidates.iter().any(|own| own.information.is_some_and(|own| own.cuts.is_some()));
        let figures: &[&str] = match self.tree.class_names() {
            _ if self.tree.forest.plan().alpha.is_some() => {
                &["statistic", "df", "p", "corrected p", "z"]
            }
            None if step.group.events.is_some() => &["statistic"],
            Some(_) if has_cost => &["cuts", "cost", "gain", "split info", "gain ratio", "Gini"],
            Some(_) => &["gain", "split info", "gain ratio", "Gini"],
            None => &["decrease"],
        };
        let line = |own: &Candidate| {
            let name = &self.tree.forest.schema().features()[own.feature].name;
            let mut cells = row([
                name,
                &shorten(&self.best_split(step, own), WIDEST_CELL),
                &self.branches(own),
            ]);
            if let Some((test, corrected)) = own.test.zip(own.corrected_test) {
                cells.extend([
                    number(test.statistic),
                    test.df.to_string(),
                    p_value(test),
                    p_value(corrected),
                ]);
                cells.extend(own.split.as_ref().map(|_| number(own.decrease.sqrt())));
            } else if let Some(own) = own.information {
                let cost = own.cuts.map(|cuts| [cuts.to_string(), share(Some(own.correction))]);
                cells.extend(cost.unwrap_or_default().into_iter().filter(|_| has_cost));
                cells.extend(
                    [own.gain, own.split_information, own.gain_ratio, own.gini_after]
                        .map(|value| share(Some(value))),
                );
            } else if own.split.is_some() {
                cells.push(number(own.decrease));
            }
            cells.resize(3 + figures.len(), String::new());
            cells.push(remark(own.verdict).into());
            cells
        };
        let heading =
            ["feature", "best split", "branches"].iter().chain(figures).map(|&name| name.into());
        let mut shown: Vec<&Candidate> = step.candidates.iter().collect();
        let mut rest = String::new();
        if shown.len() > self.most_candidates {
            let merit = |own: &Candidate| own.test.map_or(own.decrease, |test| -test.log_p);
            let is_winner =
                |own: &Candidate| step.winner().is_some_and(|winner| winner.feature == own.feature);
            shown.sort_by(|a, b| {
                is_winner(b).cmp(&is_winner(a)).then(merit(b).total_cmp(&merit(a)))
            });
            rest = format!(
                "\n  and {}",
                count_of(shown.len() - self.most_candidates, "weaker feature")
            );
            shown.truncate(self.most_candidates);
        }
        let lines = [heading.collect()].into_iter().chain(shown.into_iter().map(line));
        table(lines, |position| (3..3 + figures.len()).contains(&position)) + &rest
    }

    /// The first branch's condition, or each branch's level.
    fn best_split(&self, step: &Step, candidate: &Candidate) -> String {
        let Some(split) = &candidate.split else { return String::new() };
        let words = |child| {
            let condition = Condition::of_branch(self.tree.forest, split, child);
            self.tree.within(step.node, condition).about("").trim().to_owned()
        };
        match split.rule {
            Rule::EachLevel { .. } => listed((0..split.children()).map(words).map(|words| {
                words
                    .strip_prefix("= ")
                    .or(words.strip_prefix("is "))
                    .unwrap_or("others")
                    .to_owned()
            })),
            _ => words(0),
        }
    }

    fn branches(&self, candidate: &Candidate) -> String {
        let counts = |child: &Group, by_class: bool| match child.class_weights.len() {
            0 => format!(
                "{} ({})",
                weight(child.weight),
                child.events.map_or_else(|| number(child.mean), weight)
            ),
            classes if classes <= MOST_CLASSES_PER_BRANCH && by_class => {
                child.class_weights.iter().map(|&own| weight(own)).collect::<Vec<_>>().join("/")
            }
            _ => weight(child.weight),
        };
        let all = |by_class| listed(candidate.children.iter().map(|child| counts(child, by_class)));
        let branches =
            Some(all(true)).filter(|text| text.len() <= WIDEST_CELL).unwrap_or_else(|| all(false));
        if candidate.shared > 0.0 {
            format!("{branches}; {} missing", weight(candidate.shared))
        } else {
            branches
        }
    }

    fn conclusion(&self, step: &Step) -> String {
        let (forest, plan) = (self.tree.forest, self.tree.forest.plan());
        let Some(stop) = step.stop else {
            let name =
                step.winner().map_or("", |winner| &forest.schema().features()[winner.feature].name);
            let average =
                step.average_gain.map_or(String::new(), |gain| format!(", {}", share(Some(gain))));
            let is_tied = step.candidates.iter().any(|own| own.verdict == Verdict::Tied);
            let tie = if is_tied { "; of equals, the first wins" } else { "" };
            return format!("Split on {}: {}{average}{tie}.", printable(name), self.rule());
        };
        let reason = match stop {
            Stop::NoEvents => "no row has an event".into(),
            Stop::NotSignificant => "no p-value is small enough".into(),
            Stop::NoSplit if plan.alpha.is_some() => {
                "the best features have no cut that leaves enough rows".into()
            }
            Stop::Pure if step.group.events.is_some() => {
                "its rows do not differ in survival".into()
            }
            Stop::Pure if step.group.mean.is_some() => "all rows have the same value".into(),
            Stop::Pure => "all rows are of one class".into(),
            Stop::Empty => "no row comes here, so it predicts as its parent".into(),
            Stop::TooFewRows if step.group.weight < plan.min_split as f64 => {
                format!("a split needs {}", count_of(plan.min_split, "row"))
            }
            Stop::TooFewRows => {
                "it has too few distinct rows, or too little weight, to split".into()
            }
            Stop::MaxDepth => "it is at the greatest depth allowed".into(),
            Stop::NoSplit => "no feature has an allowed split".into(),
            Stop::NoGain
                if plan.algorithm == Algorithm::C45 && step.candidates.iter().any(has_gain) =>
            {
                "only features with very many levels gain anything, and they set no average".into()
            }
            Stop::NoGain => "no split gains anything".into(),
            Stop::MinGain => "the best split gains less than is asked".into(),
            _ => "better splits have used up the leaves allowed".into(),
        };
        format!("Leaf, predicting {}: {reason}.", self.tree.prediction(step.node))
    }
}

fn has_gain(candidate: &Candidate) -> bool {
    candidate.verdict == Verdict::Lost && candidate.information.is_some_and(|own| own.gain > 1e-5)
}

fn criterion_name(criterion: Criterion) -> String {
    criterion.to_string().replace('_', " ")
}

fn remark(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Winner => "← winner",
        Verdict::Tied => "tied",
        Verdict::BelowAverage => "gain below average",
        Verdict::NoGain => "costs more than it gains",
        Verdict::TooSmall => "branches too small",
        Verdict::NotSignificant => "not significant",
        Verdict::NotTested => "too few rows have it",
        Verdict::Constant => "cannot split",
        _ => "",
    }
}

fn listed(mut items: impl ExactSizeIterator<Item = String>) -> String {
    let (count, shown) =
        (items.len(), items.by_ref().take(MOST_BRANCHES_LISTED).collect::<Vec<_>>().join(" | "));
    if count > MOST_BRANCHES_LISTED { format!("{shown} | … ({count})") } else { shown }
}

fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}

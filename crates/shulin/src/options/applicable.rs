//! Options that only some algorithms or rules of pruning read. Where nothing would read one, it is
//! refused, since the user expects it to do something.

use super::{Algorithm, Cost, Criterion, Options, Prune, Size};
use crate::data::Task;
use crate::error::{Error, Result};

struct Dependent {
    name: &'static str,
    /// Whether these options have a use for it.
    applies: fn(&Options) -> bool,
    /// What it is for, to end the sentence "it is only for".
    purpose: &'static str,
    remedy: &'static str,
    /// Gives it its default again.
    reset: fn(&mut Options),
}

const fn of_conditional_trees(name: &'static str, reset: fn(&mut Options)) -> Dependent {
    Dependent {
        name,
        applies: |options| options.algorithm == Algorithm::Conditional,
        purpose: "conditional trees",
        remedy: "remove it, or set `algorithm` to conditional",
        reset,
    }
}

const fn of_error_based_pruning(name: &'static str, reset: fn(&mut Options)) -> Dependent {
    Dependent {
        name,
        applies: |options| options.pruning_rule() == Prune::ErrorBased,
        purpose: "error-based pruning",
        remedy: "remove it, or set `prune` to error-based",
        reset,
    }
}

const DEPENDENTS: [Dependent; 12] = [
    of_conditional_trees("alpha", |options| options.alpha = None),
    of_conditional_trees("correction", |options| options.correction = None),
    of_conditional_trees("min_share", |options| options.min_share = Options::default().min_share),
    of_error_based_pruning("confidence", |options| {
        options.confidence = Options::default().confidence
    }),
    of_error_based_pruning("raising", |options| options.raising = Options::default().raising),
    Dependent {
        name: "criterion",
        applies: |options| match options.algorithm {
            Algorithm::Cart | Algorithm::Extra => true,
            Algorithm::Id3 | Algorithm::C45 => options.criterion == Some(Criterion::Entropy),
            Algorithm::Conditional => false,
        },
        purpose: "CART and extra trees: ID3 and C4.5 split by entropy, and conditional trees by tests",
        remedy: "remove it, or set `algorithm` to cart",
        reset: |options| {
            if let Some(criterion) = options.criterion.take() {
                options.task.get_or_insert(criterion.task());
            }
        },
    },
    Dependent {
        name: "holdout",
        applies: |options| options.pruning_rule() == Prune::ReducedError,
        purpose: "reduced-error pruning",
        remedy: "remove it, or set `prune` to reduced-error",
        reset: |options| options.holdout = Options::default().holdout,
    },
    Dependent {
        name: "folds",
        applies: |options| options.single_tree || options.prunes_by_validation(),
        purpose: "cross-validation",
        remedy: "remove it, or set `prune` to cv or 1se",
        reset: |options| options.folds = Options::default().folds,
    },
    Dependent {
        name: "cost",
        applies: |options| {
            options.prunes_by_validation()
                || (options.single_tree && options.fixed_price().is_none())
        },
        purpose: "the pruning path of cross-validation, or of a single tree without a price per leaf",
        remedy: "remove it, or set `prune` to cv or 1se",
        reset: |options| options.cost = Options::default().cost,
    },
    Dependent {
        name: "log_base",
        applies: |options| {
            let has_classes =
                options.implied_task().is_none_or(|task| task == Task::Classification);
            let charges_entropy = options.leaf_cost.is_some() || options.cost == Cost::Entropy;
            has_classes && (options.single_tree || charges_entropy)
        },
        purpose: "the entropy of classes, where it is shown or pruned by",
        remedy: "remove it",
        reset: |options| options.log_base = Options::default().log_base,
    },
    Dependent {
        name: "frequency_weights",
        applies: Options::has_weights,
        purpose: "rows that have weights",
        remedy: "remove it, or name the column of counts with `weight`",
        reset: |options| options.frequency_weights = false,
    },
    Dependent {
        name: "sample_size",
        applies: |options| {
            options.in_bag.is_none() || options.sample_size == Some(Size::Fraction(1.0))
        },
        purpose: "samples that are drawn, and these are given",
        remedy: "remove it",
        reset: |options| options.sample_size = None,
    },
];

impl Options {
    /// Refuses the field of this name if nothing would read it, even if it has its default value.
    pub fn check_applies(&self, name: &str) -> Result<()> {
        let unused =
            DEPENDENTS.iter().find(|option| option.name == name && !(option.applies)(self));
        unused.map_or(Ok(()), |Dependent { name, purpose, remedy, .. }| {
            Err(Error::option(name, format!("it is only for {purpose}"), remedy))
        })
    }

    /// Gives each option that nothing would read its default, as is needed to compare algorithms
    /// under one set of options.
    pub fn keep_only_what_applies(&mut self) {
        for option in &DEPENDENTS {
            if !(option.applies)(self) {
                (option.reset)(self);
            }
        }
    }

    /// Refuses an option that was changed from its default, and that nothing would read.
    pub(super) fn check_all_apply(&self) -> Result<()> {
        let mut rest = self.clone();
        DEPENDENTS.iter().filter(|option| !(option.applies)(self)).try_for_each(|option| {
            (option.reset)(&mut rest);
            if rest == *self { Ok(()) } else { self.check_applies(option.name) }
        })
    }

    fn prunes_by_validation(&self) -> bool {
        matches!(self.prune, Some(Prune::Cv | Prune::OneSe))
    }
}

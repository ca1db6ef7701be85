//! The weight with which each row is grown on: its own weight times that of its class.

use super::relative_weights::{WeightScale, effective_rows_per_weight, remove_scale};
use crate::data::{Field, NameIndex, Schema, Truth};
use crate::error::{Error, Result, quote_some};
use crate::options::{ClassWeight, Options};

/// Each row's weight, and what a weight of one stands for.
pub(super) fn training_weights(
    options: &Options,
    schema: &Schema,
    truth: &Truth,
) -> Result<(Vec<f64>, WeightScale)> {
    let mut weights = truth.weights.clone();
    if !options.has_weights() {
        return Ok((weights, WeightScale::COUNTS));
    }
    let is_relative = !options.frequency_weights;
    let mut unit = if is_relative { remove_scale(&mut weights) } else { 1.0 };
    match &options.class_weight {
        None => {}
        Some(ClassWeight::Balanced) => balance(schema, truth, &mut weights),
        // Each tree balances its own sample, but the effective size must allow for that here.
        Some(ClassWeight::BalancedPerTree) if is_relative && options.counts_weight() => {
            balance(schema, truth, &mut weights)
        }
        Some(ClassWeight::BalancedPerTree) => {}
        Some(ClassWeight::Given(given)) => {
            for (mut factors, classes) in
                given_factors(given, schema)?.into_iter().zip(&truth.targets)
            {
                unit *= if is_relative { remove_scale(&mut factors) } else { 1.0 };
                multiply(&mut weights, classes, &factors);
            }
        }
    }
    let effective_rows = effective_rows_per_weight(&weights);
    match (is_relative, options.counts_weight()) {
        (true, false) => return Ok((weights, WeightScale { shown: unit, effective_rows })),
        (true, true) => {
            for weight in weights.iter_mut().filter(|weight| **weight > 0.0) {
                *weight = (*weight * effective_rows).max(f64::MIN_POSITIVE);
            }
        }
        (false, true) => scale_to_counts(&mut weights, &truth.weights),
        (false, false) => {}
    }
    Ok((weights, WeightScale::COUNTS))
}

/// Gives each class that is present the same total, and keeps the total of all. With several
/// targets, each one's factors multiply.
pub(super) fn balance(schema: &Schema, truth: &Truth, weights: &mut [f64]) {
    let factors = |(field, classes): (&Field, &Vec<f64>)| {
        let totals = class_totals(field, classes, weights);
        let fair_share =
            totals.iter().sum::<f64>() / totals.iter().filter(|&&total| total > 0.0).count() as f64;
        totals
            .iter()
            .map(|&total| if total > 0.0 { (fair_share / total).min(1e100) } else { 0.0 })
            .collect()
    };
    let factors: Vec<Vec<f64>> = schema.targets().iter().zip(&truth.targets).map(factors).collect();
    truth
        .targets
        .iter()
        .zip(&factors)
        .for_each(|(classes, factors)| multiply(weights, classes, factors));
}

/// For frequency weights. Class weights only shift weight between classes, and weights that average
/// below one, which cannot be counts, are raised to that.
fn scale_to_counts(weights: &mut [f64], row_weights: &[f64]) {
    let used = row_weights.iter().zip(&*weights).filter(|(_, weight)| **weight > 0.0);
    let wanted = used.clone().map(|(count, _)| count).sum::<f64>().max(used.count() as f64);
    let total: f64 = weights.iter().sum();
    if total != wanted {
        for weight in weights.iter_mut().filter(|weight| **weight > 0.0) {
            *weight = (*weight / total * wanted).max(f64::MIN_POSITIVE);
        }
    }
}

/// A row without a class must have no weight.
pub(super) fn class_totals(field: &Field, classes: &[f64], weights: &[f64]) -> Vec<f64> {
    let mut totals = vec![0.0; field.width()];
    classes.iter().zip(weights).for_each(|(&class, weight)| totals[class as usize] += weight);
    totals
}

fn multiply(weights: &mut [f64], classes: &[f64], factors: &[f64]) {
    weights.iter_mut().zip(classes).for_each(|(weight, &class)| *weight *= factors[class as usize]);
}

/// For each target, the weight of each class.
fn given_factors(given: &[Vec<(String, f64)>], schema: &Schema) -> Result<Vec<Vec<f64>>> {
    let targets = schema.targets();
    if given.len() != targets.len() {
        let problem = format!(
            "the sets of weights number {}, and the targets {}",
            given.len(),
            targets.len()
        );
        return Err(Error::option("class_weight", problem, "give one set for each target"));
    }
    given.iter().zip(targets).map(|(pairs, field)| factors_of_target(pairs, field)).collect()
}

fn factors_of_target(pairs: &[(String, f64)], field: &Field) -> Result<Vec<f64>> {
    let classes = field.kind.levels().unwrap_or_default();
    let names = NameIndex::new(classes.iter().map(|class| class.as_str().into()).collect());
    let mut factors = vec![1.0; classes.len()];
    for (class, weight) in pairs {
        let Some(position) = names.find(class) else {
            let problem = format!(
                "there is no class {class:?}; the classes are {}",
                quote_some(classes.iter().map(String::as_str))
            );
            return Err(Error::option("class_weight", problem, "use those names"));
        };
        if !(0.0..=1e50).contains(weight) {
            return Err(Error::option(
                "class_weight",
                format!("class {class:?} has weight {weight}"),
                "use weights from 0 to 1e50",
            ));
        }
        factors[position] = *weight;
    }
    Ok(factors)
}

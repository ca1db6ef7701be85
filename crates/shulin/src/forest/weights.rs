//! Class weights, turned into a factor for each row.

use crate::data::{Field, NameIndex, Schema, Truth};
use crate::error::{Error, Result, quote_some};
use crate::options::ClassWeight;

/// Multiplies `weights` by the class weights that are the same for every tree.
pub(super) fn apply_class_weights(
    class_weight: &ClassWeight,
    schema: &Schema,
    truth: &Truth,
    weights: &mut [f64],
) -> Result<()> {
    match class_weight {
        ClassWeight::Balanced => balance(schema, truth, weights),
        ClassWeight::BalancedPerTree => {}
        ClassWeight::Given(given) if given.len() != schema.targets().len() => {
            let problem = format!(
                "the sets of weights number {}, and the targets {}",
                given.len(),
                schema.targets().len()
            );
            return Err(Error::option("class_weight", problem, "give one set for each target"));
        }
        ClassWeight::Given(given) => {
            for ((pairs, field), classes) in given.iter().zip(schema.targets()).zip(&truth.targets)
            {
                multiply(weights, classes, &given_factors(pairs, field)?);
            }
        }
    }
    Ok(())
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

/// For methods that take weights for counts of rows. Class weights only shift weight between
/// classes, and weights that average below one, which cannot be counts, are raised to that.
pub(super) fn scale_to_counts(weights: &mut [f64], row_weights: &[f64], rows: usize) {
    let used = row_weights.iter().zip(&*weights).filter(|(_, weight)| **weight > 0.0);
    let wanted = used.map(|(own, _)| own).sum::<f64>().max(rows as f64);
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

fn given_factors(pairs: &[(String, f64)], field: &Field) -> Result<Vec<f64>> {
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

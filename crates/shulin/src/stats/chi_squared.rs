//! χ² tests, with p-values kept as logarithms, since many are far below the smallest float.

use serde::{Deserialize, Serialize};
use statrs::function::gamma::gamma_lr;

/// A statistic that is χ²-distributed if there is no association.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// The statistic.
    pub statistic: f64,
    /// Its degrees of freedom; zero if there was nothing to test.
    pub df: usize,
    /// The natural logarithm of its p-value.
    pub log_p: f64,
}

impl Test {
    /// Works out the p-value.
    pub fn new(statistic: f64, df: usize) -> Self {
        let log_p = if df == 0 { 0.0 } else { log_upper_gamma(df as f64 / 2.0, statistic / 2.0) };
        Self { statistic, df, log_p }
    }

    /// The p-value; zero below about 1e-308.
    pub fn p_value(self) -> f64 {
        libm::exp(self.log_p)
    }

    /// With the p-value of the best of this many tests: 1 − (1 − p)^tests.
    #[must_use]
    pub fn corrected_for(self, tests: usize) -> Self {
        let log_p = match tests as f64 {
            tests if self.log_p < -40.0 => self.log_p + libm::log(tests),
            tests => libm::log(-libm::expm1(tests * libm::log1p(-self.p_value()))),
        };
        Self { log_p, ..self }
    }
}

/// ln Q(a, x). In the tail, Q is a continued fraction times a factor whose logarithm is at hand.
fn log_upper_gamma(a: f64, x: f64) -> f64 {
    if x <= 0.0 || x.is_nan() {
        return 0.0;
    } else if a == 0.5 && x < 600.0 {
        return libm::log(libm::erfc(x.sqrt()));
    } else if x <= a + 1.0 {
        return libm::log1p(-gamma_lr(a, x));
    }
    // Lentz's method.
    let mut b = x + 1.0 - a;
    let (mut c, mut d) = (f64::MAX, 1.0 / b);
    let mut fraction = d;
    for term in (1..100_000).map(f64::from) {
        let numerator = term * (a - term);
        b += 2.0;
        (c, d) = (b + numerator / c, 1.0 / (b + numerator * d));
        fraction *= c * d;
        if (c * d - 1.0).abs() < 1e-14 {
            break;
        }
    }
    a * libm::log(x) - x - libm::lgamma(a) + libm::log(fraction)
}

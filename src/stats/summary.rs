//! Plain summaries of samples.

use super::Interval;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

pub(super) fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    values
}

pub(super) fn median_of_sorted(values: &[f64]) -> f64 {
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

pub fn median(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| median_of_sorted(&sorted(values)))
}

/// The median change between consecutive runs of one build, over all `series` of log times.
pub fn run_to_run_noise(series: &[Vec<f64>]) -> Option<f64> {
    let steps = series.iter().flat_map(|times| times.windows(2).map(|w| (w[1] - w[0]).abs()));
    median(&steps.collect::<Vec<_>>())
}

/// A 95% Student interval for a cell with too few runs for the sign test. Both sides are taken to
/// be as noisy as the noisier one, so a single run of `over` is enough.
pub fn rough_interval(over: &[f64], under: &[f64]) -> Option<Interval> {
    let middle = median(over)? - median(under)?;
    let freedom = over.len().max(under.len()) - 1;
    let t = StudentsT::new(0.0, 1.0, freedom as f64).ok()?.inverse_cdf(0.975);
    let deviation = over.std_dev().max(under.std_dev());
    let reach = t * deviation * (1.0 / over.len() as f64 + 1.0 / under.len() as f64).sqrt();
    Some(Interval { low: middle - reach, middle, high: middle + reach })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians_of_odd_and_even_counts() {
        assert_eq!(median(&[3.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(median(&[4.0, 1.0, 2.0, 3.0]), Some(2.5));
        assert_eq!(median(&[]), None);
    }

    #[test]
    fn noise_ignores_the_level_of_each_series() {
        assert_eq!(run_to_run_noise(&[vec![1.0, 2.0, 1.0], vec![50.0, 53.0]]), Some(1.0));
    }

    #[test]
    fn the_rough_interval_matches_the_t_table() {
        // t(0.975, 2) = 4.3027; the deviation is 1; sqrt(1/1 + 1/3) = 1.1547.
        let interval = rough_interval(&[10.0], &[1.0, 2.0, 3.0]).unwrap();
        assert_eq!(interval.middle, 8.0);
        assert!((interval.high - 8.0 - 4.3027 * 1.1547).abs() < 1e-3);
        assert_eq!(rough_interval(&[10.0], &[1.0]), None);
    }
}

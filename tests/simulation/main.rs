//! The whole engine on simulated timings: its error rates, and its reasoning about causes.

mod causes;
mod error_rates;
mod lab;
mod noise;

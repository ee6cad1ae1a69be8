//! Saving, loading and merging results.

use crate::samples;
use flagmatrix::model::{ScanResult, Shard};
use flagmatrix::report::{json, load, merge};
use std::fs;

fn load_text(text: &str) -> Result<ScanResult, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    load(file.path()).map_err(|error| format!("{error:#}"))
}

#[test]
fn the_schema_is_that_of_the_types() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/reports/result.schema.json");
    let schema = serde_json::to_string_pretty(&schemars::schema_for!(ScanResult)).unwrap() + "\n";
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(path, &schema).unwrap();
    }
    let saved = fs::read_to_string(path).unwrap();
    assert!(
        saved.lines().eq(schema.lines()),
        "run UPDATE_SCHEMA=1 cargo test --test report schema"
    );
}

#[test]
fn a_result_survives_saving() {
    for result in [samples::standard(), samples::comparison(), samples::hostile()] {
        assert_eq!(load_text(&format!("\u{feff}{}", json(&result))).unwrap(), result);
    }
}

#[test]
fn unusable_files_are_refused_with_the_reason() {
    let whole = json(&samples::pair());
    for (text, reason) in [
        (r#"{"format": 2, "cells": 7}"#, "install a newer flagmatrix"),
        (&whole[..whole.len() / 2], "truncated"),
        (r#"{"name": "package"}"#, "not a result.json"),
        (r#"{"format": 1}"#, "damaged"),
        ("\x7fELF", "not a result.json"),
    ] {
        let error = load_text(text).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len((256 << 20) + 1).unwrap();
    assert!(format!("{:#}", load(huge.path()).unwrap_err()).contains("limit of 256.0 MiB"));
}

fn shard(index: usize, count: usize) -> ScanResult {
    let mut result = samples::edited(&samples::standard(), &|_, value| {
        if value == "sensor_score" {
            *value = format!("workload {index}").into();
        }
    });
    result.subject = "suite".into();
    ScanResult { shard: Some(Shard { index, count }), ..result }
}

#[test]
fn shards_merge_in_any_order_with_failing_findings_first() {
    let idle = ScanResult {
        complete: true,
        threshold: 10.0,
        shard: shard(1, 3).shard,
        ..ScanResult::default()
    };
    let merged = merge(vec![shard(3, 3), idle, shard(2, 3)]).unwrap();
    assert!(merged.complete && merged.errors.is_empty() && merged.shard.is_none());
    assert_eq!((merged.cells.len(), merged.measurements.len()), (13, 26));
    assert_eq!(merged.workloads[0].name, "workload 2");
    let fails: Vec<_> = merged.findings.iter().map(|found| found.fails).collect();
    assert_eq!(fails, [true, true, false, false]);
    assert_eq!(merge(vec![samples::pair()]).unwrap(), samples::pair());
}

#[test]
fn a_missing_shard_is_named() {
    let merged = merge(vec![shard(1, 3), shard(3, 3)]).unwrap();
    assert!(!merged.complete && merged.errors[0].starts_with("Shard 2/3 is missing"));
    assert!(merge(vec![shard(1, usize::MAX)]).unwrap().errors[0].contains("more are missing"));
}

#[test]
fn results_of_different_scans_are_refused() {
    for (other, reason) in [
        (shard(1, 2), "given twice"),
        (shard(2, 3), "another of 3"),
        (shard(3, 2), "no shard 3/2"),
        (samples::pair(), "--shard"),
        (ScanResult { threshold: 5.0, ..shard(2, 2) }, "threshold"),
        (ScanResult { subject: "other".into(), ..shard(2, 2) }, "subject"),
        (ScanResult { shard: shard(2, 2).shard, ..shard(1, 2) }, "workload 1"),
    ] {
        let error = merge(vec![shard(1, 2), other]).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
    assert!(merge(Vec::new()).is_err());
}

//! A comparison split by workload, and joined again by `report`.

use crate::repository::Repository;
use crate::support::{Project, findings};
use serde_json::Value;

#[test]
fn shards_cover_each_workload_once_and_a_missing_one_is_noticed() {
    let project = Project::with_main("work(15);");
    let workload = |name| format!("[[workload]]\nname = \"{name}\"\nargs = [\"{name}\"]\n");
    project.write("flagmatrix.toml", workload("steady") + &workload("slowed")).commit();
    project.main("work(if std::env::args().any(|word| word == \"slowed\") { 90 } else { 15 });");

    let options = "--base HEAD --no-explain --threshold 50 --cell release";
    let shard = |k| project.run(&format!("compare {options} --shard {k}/3 --out {k}")).code;
    assert_eq!([1, 2, 3].map(shard), [0, 1, 0]);

    let merged = project.run("report 3/result.json 1/result.json 2/result.json --format json");
    let result: Value = serde_json::from_str(&merged.exits(1).stdout).unwrap();
    assert_eq!(result["workloads"].as_array().unwrap().len(), 2);
    assert_eq!(findings(&result)[0]["workload"], "slowed");
    assert_eq!(result["complete"], true);

    project.run("report 1/result.json 3/result.json").exits(3).says("Shard 2/3 is missing");
}

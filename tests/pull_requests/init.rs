//! `flagmatrix init --github`.

use crate::repository::Repository;
use crate::support::Project;
use yaml_rust2::YamlLoader;

#[test]
fn the_workflow_names_the_crate_and_only_an_action_that_the_user_gave() {
    let project = Project::empty();
    project.write("it's: here/Cargo.toml", "").commit();
    let file = project.path(".github/workflows/flagmatrix.yml");
    let step = || {
        let text = std::fs::read_to_string(&file).unwrap();
        YamlLoader::load_from_str(&text).unwrap()[0]["jobs"]["flagmatrix"]["steps"][1].clone()
    };

    project.run("init --github --action 'two words'").exits(2).says("OWNER/NAME@REF");
    project.run("init \"it's: here\" --github").exits(0).says("expects flagmatrix's sources in");
    assert_eq!(step()["uses"].as_str(), Some("./.github/actions/flagmatrix"));
    assert_eq!(step()["with"]["path"].as_str(), Some("./it's: here"));

    project.run("init --github").exits(2).says("exists already");
    std::fs::remove_file(&file).unwrap();
    project.run("init --github --action some/where@v1").exits(0);
    assert_eq!(step()["uses"].as_str(), Some("some/where@v1"));
}

//! The pages of corpus/guidance/techniques.

use hardpan_schemas::resource_types;
use hardpan_syntax::page;

use super::*;

#[test]
fn each_failing_example_has_a_path_by_its_technique_and_no_passing_one_has() {
    let pages: Vec<_> = hardpan_corpus::pages()
        .iter()
        .filter(|page| page.source() == "techniques")
        .collect();
    assert!(pages.len() > 80);

    let mut problems = Vec::new();
    for page in pages {
        let examples: Vec<_> = page::fences(page.body())
            .filter(|fence| fence.role != "technique")
            .collect();
        assert_eq!(
            Vec::from_iter(examples.iter().map(|fence| fence.role)),
            ["fail", "pass"]
        );

        for example in examples {
            let project = Project::new(&[("main.tf", example.code)]);
            let paths = reply(&project, "paths", &["--from", "dev"]).to_string();
            if paths.contains(&format!("\"technique\":\"{}\"", page.id()))
                != (example.role == "fail")
            {
                problems.push(format!("{} {}: {paths}", page.id(), example.role));
            }
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn each_technique_names_real_actions_and_known_targets() {
    let reach = &hardpan_schemas::reach::REACH;
    let mut nouns = vec!["role", "user", "group", "policy"];
    nouns.extend(reach.asset_types.iter().map(|kind| reach.of(kind).noun));

    let mut problems = Vec::new();
    for technique in &hardpan_scan::access::techniques().unwrap().all {
        let actions = technique
            .actions
            .iter()
            .flatten()
            .map(|action| &action.name);
        problems.extend(actions.filter(|action| resource_types::arn_patterns_of(action).is_none()));
        problems.extend(
            technique
                .targets
                .iter()
                .filter(|target| !nouns.contains(&target.as_str())),
        );
    }
    assert!(problems.is_empty(), "{problems:?}");
}

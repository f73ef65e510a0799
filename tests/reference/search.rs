use serde_json::json;

use crate::common::{Session, column, json_of};

#[test]
fn a_question_about_a_name_leads_to_the_reference() {
    let mut session = Session::start(&[]);
    for (query, id, answer) in [
        ("what attributes does aws_lb export", "aws_lb", "dns_name"),
        (
            "arguments of AWS::SQS::Queue",
            "AWS::SQS::Queue",
            "DelaySeconds",
        ),
        (
            "which condition keys does s3:GetObject support?",
            "s3:GetObject",
            "s3:ExistingObjectTag",
        ),
        (
            "attributes of the `aws_vpc` data source",
            "data.aws_vpc",
            "owner_id",
        ),
        (
            "what does AmazonS3FullAccess grant",
            "AmazonS3FullAccess",
            "s3:*",
        ),
    ] {
        let reply = session.call("search_corpus", json!({ "query": query }));
        let first = &reply["results"][0];
        assert_eq!([&first["source"], &first["id"]], ["reference", id]);
        assert!(
            first["excerpt"].as_str().unwrap().contains(answer),
            "{first}"
        );
        assert_eq!(reply["confident"], true);

        assert_eq!(
            session.call("get_reference", json!({ "name": id }))["name"],
            id
        );
        let page = session.call("get_guidance", json!({ "id": id }));
        assert!(page["text"].as_str().unwrap().contains("get_reference"));
    }
}

#[test]
fn a_question_about_security_gets_its_guidance_first() {
    for query in [
        "is my aws_db_instance publicly accessible",
        "is encryption required for aws_ebs_volume",
    ] {
        let reply = json_of(&["search", query]);
        assert_ne!(reply["results"][0]["source"], "reference", "{query}");
    }
}

#[test]
fn the_reference_takes_one_place_among_the_pages() {
    let search = |more: &[&str]| {
        json_of(&[&["search", "--method", "bm25", "aws_lb attributes"], more].concat())
    };
    let whole = search(&["-k", "4"]);
    let rest = search(&["-k", "3", "--offset", "1"]);
    assert_eq!(
        column(&whole["results"], "id")[1..],
        column(&rest["results"], "id")
    );

    assert_eq!(
        column(&search(&["--source", "reference"])["results"], "id"),
        ["aws_lb"]
    );
    assert_eq!(
        search(&["--source", "rules"])["results"][0]["source"],
        "rules"
    );
}
